"""The Compare models, Refresh and Export copy commands, for any spreadsheet host.

The host only reads cells and copies a sheet in. It gets a request from `propose_request`, `build_range_request` or
`load_request`, reads the sheets of `list_required_ranges`, and calls `render_request`. That renders a comparison
sheet or, if the schema needs confirmation, a sheet that holds only the Setup panel."""

from regxl.commands.export_copy import export_snapshot, reserve_snapshot, suggest_export_path
from regxl.commands.proposal import RequestProposal, propose_request
from regxl.commands.rendering import (
    RenderedSheet,
    create_temporary_path,
    delete_temporary_file,
    render_examples,
    render_request,
)
from regxl.commands.requests import build_range_request, list_required_ranges
from regxl.commands.state_loader import get_state_range, load_request

__all__ = [
    "RenderedSheet",
    "RequestProposal",
    "build_range_request",
    "create_temporary_path",
    "delete_temporary_file",
    "export_snapshot",
    "get_state_range",
    "list_required_ranges",
    "load_request",
    "propose_request",
    "render_examples",
    "render_request",
    "reserve_snapshot",
    "suggest_export_path",
]
