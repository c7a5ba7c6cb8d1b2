"""The tables of REG_AVE, REG_DECOMPOSE and REG_SEGMENTS. Each starts with a header row."""

from collections.abc import Mapping

from regxl.analysis.experience import Experience
from regxl.analysis.remedies import Decomposition
from regxl.analysis.segments import SegmentSearch
from regxl.cells.python_values import Cell
from regxl.cells.text import format_count
from regxl.errors import ErrorValue
from regxl.render.formatting import capitalize_first_letter
from regxl.render.tables import Rows, replace_nan


def build_experience_table(experience: Experience) -> Rows:
    rows: Rows = [["Model", "Level", "Weight", "Observed", "Predicted", "A/E", "Lower 95%", "Upper 95%"]]
    for model, estimates in experience.models.items():
        ratios = map(replace_nan, estimates.ratio)
        lower = [replace_nan(bound, ErrorValue.NA) for bound in estimates.lower]
        upper = [replace_nan(bound, ErrorValue.NA) for bound in estimates.upper]
        columns = experience.levels, experience.weight, experience.observed, estimates.predicted, ratios, lower, upper
        rows += [[model, *row] for row in zip(*columns, strict=True)]
    return rows


def build_decomposition_table(
    decompositions: Mapping[str, Decomposition], score_errors: Mapping[str, Exception]
) -> Rows:
    """Return a row for each of `decompositions`, which must not be empty, then for each of `score_errors`."""
    metric = next(iter(decompositions.values())).metric
    rows: Rows = [["Model", metric, "Miscalibration", "Discrimination", "Uncertainty"]]
    rows += [
        [model, terms.score, terms.miscalibration, terms.discrimination, terms.uncertainty]
        for model, terms in decompositions.items()
    ]
    return rows + [[f"No {metric} for {model}", str(error)] for model, error in score_errors.items()]


def build_segments_table(search: SegmentSearch) -> Rows:
    header: list[Cell] = ["Factor", "Level", "Finding", "Model", "Cases", "Observed", "Predicted", "A/E", "Error ratio"]
    header += [search.metric, f"Leader's {search.metric}", "Adjusted p"]
    rows = [header]
    for segment in search.segments:
        means = segment.observed, segment.predicted, segment.actual_to_expected, segment.error_ratio
        figures = (
            segment.cases,
            *("" if mean is None else mean for mean in means),
            segment.score,
            segment.leader_score,
            segment.p_value,
        )
        rows.append([segment.factor, segment.level, segment.finding.value, segment.model, *figures])
    if not search.segments:
        factors = format_count(len(search.searched), "factor")
        rows.append(["Nothing stands out", f"No segment is beyond chance in {factors}."])
    rows += [
        [f"Not searched in full: {heading}", f"{capitalize_first_letter(reason)}."]
        for heading, reason in search.skipped.items()
    ]
    return rows
