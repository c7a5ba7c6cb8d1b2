"""The tables of REG_TOPERRORS and REG_DISLOCATION. Each starts with a header row."""

from collections.abc import Sequence

from regxl.analysis.review_findings import DislocationBand
from regxl.analysis.top_errors import TopError
from regxl.cells.python_values import Cell
from regxl.render.tables import Rows, replace_nan


def build_top_errors_table(top_errors: Sequence[TopError], model_names: Sequence[str]) -> Rows:
    """Return a row for each of `top_errors`, which belong to `model_names[0]`.

    With several models, a last column names the best one."""
    header: list[Cell] = ["Group", "Observed", "Absolute error", "Share", "Bias"]
    rows: Rows = [
        [entry.group, entry.observed, entry.absolute_error, entry.share, replace_nan(entry.bias)]
        for entry in top_errors
    ]
    if len(model_names) > 1:
        header[2] = f"{model_names[0]} error"
        header.append("Best model")
        for row, entry in zip(rows, top_errors, strict=True):
            row.append(entry.best_model)
    return [header, *(rows or [["No errors", f"{model_names[0]} matches every observed value."]])]


def build_dislocation_table(bands: Sequence[DislocationBand]) -> Rows:
    """Return a row for each of `bands`. An unbounded edge, and the ratios of a band without cases, are blank."""
    rows: Rows = [["Change", "Lower", "Upper", "Cases", "Case share", "Weight share", "A/E current", "A/E proposed"]]
    for band in bands:
        edges = ["" if edge is None else edge for edge in (band.lower, band.upper)]
        ratios = [
            replace_nan(ratio) if band.case_count else ""
            for ratio in (band.actual_to_expected, band.challenger_actual_to_expected)
        ]
        rows.append([format_band(band), *edges, band.case_count, band.case_share, band.weight_share, *ratios])
    return rows


def format_band(band: DislocationBand) -> str:
    """Return a label such as `−10% to −5%` or `Above +50%`."""
    if band.lower is None:
        label = f"Below {band.upper:+.0%}"
    elif band.upper is None:
        label = f"Above {band.lower:+.0%}"
    else:
        label = f"{band.lower:+.0%} to {band.upper:+.0%}"
    return label.replace("-", "−")
