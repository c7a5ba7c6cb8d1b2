"""Describe a proposed schema in one sentence."""

from regxl.cells.text import format_count
from regxl.confirmation import Proposal
from regxl.dataset.dataset import Dataset
from regxl.options import NONE, OPTIONS, Role
from regxl.render.formatting import format_list, shorten_text

_PHRASES = {
    "sheet": "read {}",
    "model_column": "the labels of {} name the models",
    "quantile_column": "{} holds quantile levels",
    "key": "match the rows by {}",
    "sum_to": "sum the rows to {}",
    "only": "use only the rows where {}",
    "leave_out": "leave out the row {}",
    "keep": "score the row {} as a case",
    "time": "{} holds the periods",
    "cluster": "{} names the series",
    "missing_value": "{} stands for a missing value",
    "ignore_check": "ignore the check {}",
    "visible": "visible rows only: {}",
}
_PHRASES_BY_VALUE = {
    ("model_column", NONE): "every row is a case of its own",
    ("key", NONE): "pair the rows by position",
    ("weights", NONE): "every case counts once",
    ("time", NONE): "the test ignores the periods",
    ("cluster", NONE): "the test ignores the series",
    ("amounts", NONE): "the observed values and the predictions are rates",
    ("amounts", "observed"): "the observed values are amounts or counts, and the predictions are rates",
    ("amounts", "predicted"): "the observed values are rates, and the predictions are amounts or counts",
    ("amounts", "both"): "the observed values and the predictions are amounts or counts",
}
_SUMMARIZED_OPTIONS = ("observed", "model", "errors", "weights", "exposure")
_MAX_LISTED_ITEMS = 8


def summarize_dataset(dataset: Dataset) -> str:
    """Return text such as `Score A and B against Actual, weighted by Weight`."""
    table, schema = dataset.table, dataset.column_schema

    def format_column(role: Role) -> str:
        return shorten_text(table.headings[schema[role][0]]) or table.describe_column(schema[role][0])

    models = format_list(map(shorten_text, dataset.cases.names), _MAX_LISTED_ITEMS)
    reference = "as signed errors" if schema.has_signed_errors else f"against {format_column(Role.OBSERVED)}"
    text = f"Score {models} {reference}"
    if schema[Role.EXPOSURE]:
        return f"{text}, with the exposure {format_column(Role.EXPOSURE)}"
    return f"{text}, weighted by {format_column(Role.WEIGHTS)}" if schema[Role.WEIGHTS] else text


def describe_proposal(proposal: Proposal) -> str:
    """Return a summary of the proposed dataset, followed by a phrase for each of `proposal.keywords`."""
    dataset = proposal.data.dataset
    phrases = [f"{summarize_dataset(dataset)}, on {format_count(len(dataset.cases), 'case')}"]
    for name, values in proposal.keywords.items():
        if (name, values[0]) in _PHRASES_BY_VALUE:
            phrases.append(_PHRASES_BY_VALUE[name, values[0]])
        elif name not in _SUMMARIZED_OPTIONS:
            template = _PHRASES.get(name, f"{OPTIONS[name].label}: {{}}")
            phrases.append(template.format(format_list(values, _MAX_LISTED_ITEMS)))
    return "; ".join(phrases)
