"""Resolves the analysis options that name something: the model in use, the baseline and the previous sheet."""

from contextlib import suppress
from dataclasses import replace
from os import PathLike

from regxl.analysis.previous_sheets import load_previous_file
from regxl.analysis.snapshot import Snapshot
from regxl.cells.table import normalize_header
from regxl.dataset.dataset import Dataset
from regxl.errors import InputError
from regxl.inference import lexicon
from regxl.options import NONE, AnalysisOptions


def resolve_options(dataset: Dataset, options: AnalysisOptions) -> AnalysisOptions:
    """Return `options` with `current` and `baseline` as the names of models, and `previous` as Snapshots.

    A model may be given as a heading in any case, a column's letter or "none". Otherwise a heading can propose it.
    Raise InputError if `previous` is a file without a comparison sheet."""
    names = dataset.cases.names if len(dataset.cases.names) > 1 else ()
    current = _resolve_model_name(dataset, options.current, "the current model")
    baseline = _resolve_model_name(dataset, options.baseline, "the baseline")
    proposals = {}
    if not options.current:
        current = proposals["current"] = lexicon.find_current_model(names)
    if not options.baseline:
        baseline = proposals["baseline"] = lexicon.find_naive_model(names)
    inferred = frozenset(option for option, name in proposals.items() if name)
    return replace(
        options, current=current, baseline=baseline, inferred=inferred, previous=_load_previous(options.previous)
    )


def _load_previous(previous: object) -> dict[str, Snapshot] | None:
    if previous is None:
        return None
    if isinstance(previous, dict) and all(isinstance(snapshot, Snapshot) for snapshot in previous.values()):
        return previous
    if not isinstance(previous, str | PathLike):
        raise InputError(f"previous must be the path of a report, not {type(previous).__name__}. Pass a str or a Path.")
    return None if str(previous).casefold() == NONE else load_previous_file(previous)


def _resolve_model_name(dataset: Dataset, text: str, purpose: str) -> str:
    """Return the model that `text` names, "" for "none", or `text` itself if it names no model."""
    names = dataset.cases.names
    if not text or text in names:
        return text
    name = {normalize_header(name): name for name in names}.get(normalize_header(text))
    if name or text.strip().casefold() == NONE:
        return name or ""
    with suppress(ValueError):
        return names[dataset.model_columns.index(dataset.table.find_column(text, purpose))]
    return text
