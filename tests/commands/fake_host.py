"""A fake spreadsheet host that holds each sheet as rows of values."""

import io
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from unittest import mock

from xlsxwriter import Workbook

from regxl import commands
from regxl.cells.addresses import Reference
from regxl.cells.area import Area
from regxl.cells.metadata import SheetMetadata
from regxl.commands import rendering
from regxl.core.metrics import MAE
from regxl.render.sheet import output
from regxl.render.sheet.context import SETTINGS, HostAdditions
from regxl.render.sheet.setup_panel import draw_setup_sheet
from tests.render.sheet_reader import SheetReader, load_workbook_cells


class FakeHost:
    """`hidden_runs` (first and last row numbers) and `formulas` (by row and column) apply to every sheet.

    Drawing a report takes most of a command's time, so a comparison is a PanelSheet unless `draws_reports` is set."""

    def __init__(self, hidden_runs=(), draws_reports=False, **sheets):
        self.draws_reports = draws_reports
        self.sheets = sheets
        self.hidden_runs = hidden_runs
        self.formulas = {}
        self.added_sheets = {}
        self.defined_names = {}

    @classmethod
    def from_file(cls, path, hidden_runs=(), draws_reports=False):
        workbook = load_workbook_cells(path, data_only=True)
        host = cls(
            hidden_runs, draws_reports, **{sheet.title: [list(row) for row in sheet.values] for sheet in workbook}
        )
        for sheet in workbook:
            host.defined_names[sheet.title] = {
                name: f"={definition.attr_text}" for name, definition in sheet.defined_names.items()
            }
        return host

    def read_sheet(self, name):
        metadata = SheetMetadata(self.formulas, hidden_runs=list(self.hidden_runs))
        return replace(Area.from_rows((self.sheets | self.added_sheets)[name], 1, 1, name), metadata=metadata)

    def propose_request(self, sheet_name=None, row=2, column=2):
        areas = sorted(map(self.read_sheet, self.sheets), key=lambda area: area.sheet != sheet_name)
        proposal = commands.propose_request(areas[:1], row, column)
        return proposal if proposal.is_settled else commands.propose_request(areas, row, column)

    def compare_models(self, *selection):
        """Return the comparison sheet of a table that needs no confirmation."""
        proposal = self.propose_request(*selection)
        assert proposal.request and not proposal.needs_setup, proposal.note
        return self.render_request(proposal.request)

    def compare_ranges(self, observed, models, weights=""):
        """Return the comparison sheet or the Setup sheet for picked ranges."""
        return self.render_request(commands.build_range_request(observed, models, weights))

    def render_setup(self, *selection):
        """Return the Setup sheet of a table that needs confirmation."""
        proposal = self.propose_request(*selection)
        assert proposal.needs_setup, proposal.note
        sheet = self.render_request(proposal.request)
        assert sheet.is_setup
        return sheet

    def render_request(self, request):
        """Return the comparison sheet or the Setup sheet."""
        references = commands.list_required_ranges(request, [*self.sheets, *self.added_sheets])
        areas = [self.read_sheet(name) for name in {reference.sheet for reference in references}]
        with mock.patch.object(rendering, "write_report", return_value=[HostAdditions()]) as write_report:
            if self.draws_reports:
                write_report.side_effect = output.write_report
            rendered = commands.render_request(request, areas, list(self.sheets))
        if write_report.called and not self.draws_reports:
            _, reports = write_report.call_args.args
            sheet = PanelSheet(self, rendered, *reports[rendered.sheet_name])
        else:
            sheet = AddedSheet(self, rendered)
        commands.delete_temporary_file(rendered.path)
        assert not Path(rendered.path).parent.exists()
        return sheet

    def refresh(self, sheet_name):
        return self.render_request(commands.load_request(self.read_sheet(sheet_name), self.defined_names[sheet_name]))


class AddedSheet(SheetReader):
    """A rendered sheet, as the host holds it after copying it in."""

    def __init__(self, host, rendered):
        super().__init__(rendered.path)
        self.host = host
        self.rendered = rendered
        self.defined_names = dict(rendered.defined_names)

    @property
    def is_setup(self):
        return self.rendered.sheet_name.startswith("Setup")

    @property
    def ambiguous_entries(self):
        """The heading or the setting key of each entry that is marked as ambiguous."""
        setting_cells = {key: self.get_cell(f"regxl_set_{key}") for key in SETTINGS}
        return {label for label, cell in [*self.role_cells.items(), *setting_cells.items()] if cell.font.bold}

    @property
    def mae(self):
        assert not self.is_setup, self.text
        return read_maes(self)

    def get_cell(self, name):
        reference = Reference.parse(self.defined_names[name])
        return self.sheet.cell(reference.top, reference.left)

    def get_setting(self, key):
        return (self.get_cell(f"regxl_set_{key}").value or "").strip()

    @property
    def role_cells(self):
        cells = [self.get_cell(name) for name in self.defined_names if name.startswith("regxl_role_")]
        return {cell.offset(column=-1).value: cell for cell in cells}

    @property
    def roles(self):
        return {heading: cell.value for heading, cell in self.role_cells.items()}

    def move_source_cells(self, *replacements):
        """Apply each (old, new) text replacement to the names on the sheet Data, as a host does after an insertion."""
        for old_text, new_text in replacements:
            for name, formula in self.defined_names.items():
                if "Data" in formula:
                    self.defined_names[name] = formula.replace(old_text, new_text)

    def load_request(self, roles=None, **settings):
        """Return the request after editing `roles` (by heading) and `settings` (by key)."""
        edits = {self.get_cell(f"regxl_set_{key}"): value for key, value in settings.items()}
        edits |= {self.role_cells[heading]: role for heading, role in (roles or {}).items()}
        rows = [list(row) for row in self.sheet.values]
        for cell, value in edits.items():
            rows[cell.row - 1][cell.column - 1] = value
        self.host.added_sheets[self.rendered.sheet_name] = rows
        cells = Area.from_rows(rows, 1, 1, self.rendered.sheet_name).crop(commands.get_state_range(self.defined_names))
        return commands.load_request(cells, self.defined_names)

    def refresh(self, roles=None, **settings):
        return self.host.render_request(self.load_request(roles, **settings))


class PanelSheet(AddedSheet):
    """A comparison sheet that has its Findings in place of a report. Its Setup panel is drawn on first use."""

    def __init__(self, host, rendered, findings, context):
        self.host = host
        self.rendered = rendered
        self.findings = findings
        self._controls = context.controls

    @cached_property
    def _panel(self):
        """The worksheet, and the names that it defines."""
        file = io.BytesIO()
        with Workbook(file, {"in_memory": True}) as workbook:
            additions = draw_setup_sheet(
                workbook, self.rendered.sheet_name, self.findings.dataset, self._controls, [], ""
            )
        return load_workbook_cells(file).active, additions.names

    @property
    def sheet(self):
        return self._panel[0]

    @cached_property
    def defined_names(self):
        return dict(self.rendered.defined_names + self._panel[1])

    @property
    def rows(self):
        raise AssertionError("A PanelSheet has no report to read. Pass draws_reports=True to FakeHost.")

    @property
    def mae(self):
        return self.findings.get_ranking(MAE).scores


def read_maes(sheet):
    """Return each model's MAE in the score table of `sheet`, a SheetReader."""
    scores = sheet.read_frame("Model", "MAE", "MaxAE", under="The scores").MAE
    return {model: score for model, score in scores.items() if not model.startswith("Always")}
