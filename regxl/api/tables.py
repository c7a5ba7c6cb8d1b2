"""`regxl.compare_table`, which loads files or DataFrames and compares their models."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from regxl.analysis.findings import Findings
from regxl.analysis.resolution import resolve_options
from regxl.api.inputs import build_table_from_frame, get_shared_index
from regxl.api.result import Result
from regxl.confirmation import ConfirmationRequest, load_or_confirm
from regxl.dataset.sources import FileSource, FrameSource, Source
from regxl.errors import InputError
from regxl.options import OPTIONS, YES, Keywords, LoadOptions, Role, format_options, merge_keywords, read_options
from regxl.render.proposals import describe_proposal
from regxl.schema import Join


def compare_table(source: Any, **options: Any) -> Result:
    """Compare the models in a DataFrame, a file, or a list or dict of them, in whatever layout they have.

    The keywords are the command's options. If the schema needs confirmation, InputError lists the keywords.

    >>> import pandas as pd
    >>> long = pd.DataFrame({"id": [1, 2, 1, 2], "model": list("AABB"), "y": [5, 9, 5, 9], "yhat": [6, 8, 5, 5]})
    >>> compare_table(long).scores.loc["MAE"].to_dict()
    {'A': 1.0, 'B': 2.0}
    """
    load_options, analysis_options = read_options(options)
    if load_options.history is not None:
        load_options = replace(load_options, history=build_sources(load_options.history)[0])
    outcome = load_or_confirm(build_sources(source), load_options)
    if isinstance(outcome, ConfirmationRequest):
        raise _build_confirmation_error(outcome, load_options)
    is_by_position = any(
        isinstance(operation, Join) and not operation.keys for operation in outcome.schema.layout.list_operations()
    )
    if is_by_position and Role.KEY not in load_options.roles:
        get_shared_index(frame for _, frame in _list_named_tables(source))
    return Result(Findings(outcome.dataset, resolve_options(outcome.dataset, analysis_options)))


def _build_confirmation_error(request: ConfirmationRequest, options: LoadOptions) -> InputError:
    lines = [" ".join(request.reasons)]
    for proposal in request.proposals:
        merged_keywords = merge_keywords(format_options(options), proposal.keywords)
        proposed_keywords = {name: merged_keywords[name] for name in proposal.keywords}
        lines.append(f"{describe_proposal(proposal)}: {_format_keywords(proposed_keywords)}")
    return InputError("\n  ".join(lines))


def _format_keywords(keywords: Keywords) -> str:
    """Return `keywords` as the keyword arguments of a Python call."""
    return ", ".join(f"{name}={_convert_to_argument(name, texts)!r}" for name, texts in keywords.items())


def _convert_to_argument(name: str, texts: tuple[str, ...]) -> bool | str | list[str]:
    """Return the `texts` of the option `name` as a Python value: a bool for a flag, or else one text or a list."""
    if not OPTIONS[name].metavar:
        return texts == (YES,)
    return texts[0] if len(texts) == 1 else list(texts)


def _list_named_tables(source: Any) -> list[tuple[str, Any]]:
    """Return a (name, table) pair for each table of `source`. The name is its key in a dict, or else ""."""
    if isinstance(source, dict):
        return [(str(name), table) for name, table in source.items()]
    return [("", table) for table in (source if isinstance(source, list | tuple) else [source])]


def build_sources(source: Any) -> list[Source]:
    """Return a Source for each file or frame of `source`. Raise InputError for anything else."""
    tables = _list_named_tables(source)
    if not tables:
        raise InputError(f"{source!r} has no table. Pass at least one DataFrame or path.")
    for name, table in tables:
        if name and isinstance(table, str | PathLike):
            raise InputError(f'A dict must hold DataFrames, but "{name}" is the path "{table}". Pass paths as a list.')
    return [
        FileSource(Path(table))
        if isinstance(table, str | PathLike)
        else FrameSource(build_table_from_frame(table), name)
        for name, table in tables
    ]
