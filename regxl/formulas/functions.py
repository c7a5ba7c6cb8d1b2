"""The function behind each formula. Arguments are as `read_argument` returns them, with None for an omitted one.

Each function raises InputError for invalid input, which `evaluate` converts to an error value."""

from regxl.lazy_imports import PACKAGE_MODULES

__lazy_modules__ = PACKAGE_MODULES

import textwrap
from dataclasses import replace

from regxl.analysis.calculation_steps import compute_calculation_steps
from regxl.analysis.drivers import DEFAULT_DRIVER_COUNT, find_drivers
from regxl.analysis.experience import MAX_LISTED_LEVELS, build_experience_table
from regxl.analysis.findings import Findings
from regxl.analysis.lift import DEFAULT_BIN_COUNT, compute_double_lift, compute_lift
from regxl.analysis.murphy import compute_murphy_table
from regxl.analysis.segments import find_segments
from regxl.analysis.top_errors import find_top_errors
from regxl.cells.table import Table
from regxl.cells.values import read_positive_integer
from regxl.checks import run_checks
from regxl.core.absolute_errors import find_crossovers
from regxl.core.decomposition import Decomposer
from regxl.core.dislocation import compute_dislocation
from regxl.core.losses import Losses
from regxl.core.metric import Metric
from regxl.core.metric_names import parse_metric, parse_metrics
from regxl.core.metrics import RMSE
from regxl.core.quantiles import COVERAGE
from regxl.core.scores import Scorer
from regxl.core.top_errors import DEFAULT_TOP_COUNT
from regxl.dataset.build import build_dataset
from regxl.dataset.dataset import Dataset
from regxl.dataset.notes import CellNote
from regxl.dataset.validation import RowValidation
from regxl.errors import ErrorValue, InputError
from regxl.formulas import intervals
from regxl.formulas.datasets import compute_scalar_score, read_model_headings
from regxl.formulas.history import build_history_table, compute_history_scales
from regxl.formulas.pairing import Range, RangesByRole, split_into_lines
from regxl.formulas.ranges import build_formula_table
from regxl.formulas.summary_cells import exclude_summaries
from regxl.inference.swapped import add_swap_remark
from regxl.limits import MAX_SPILLED_ROWS, MAX_TEXT_LENGTH
from regxl.options import AnalysisOptions, Role
from regxl.render import diagnosis_tables, explanation, tables
from regxl.render.rank import build_rank_table
from regxl.render.review_tables import build_dislocation_table, build_top_errors_table
from regxl.render.sentences.verdicts import describe_pair_verdict
from regxl.render.tables import Rows, append_exclusion_row
from regxl.schema import ColumnSchema, UnusedReason

OptionalRange = Range | None

_MAX_TOP_COUNT = 10_000
"""Each listed group costs a pass over the cases."""
_MAX_DRIVER_COUNT = MAX_SPILLED_ROWS - 2
"""The table also has a header, and a row on the excluded cases."""


def compute_score(metric: Metric, obs: Range, pred: OptionalRange, weights: OptionalRange = None) -> float:
    return compute_scalar_score(*_read_arguments(obs, pred, weights, split_models=False, strict=True), metric)


def compute_parametric_score(
    metric: Metric, obs: Range, pred: OptionalRange, parameter: float, weights: OptionalRange
) -> float:
    """Return the score of a `metric` that takes a `parameter`, such as the power of a deviance."""
    return compute_score(metric.bind_parameter(parameter), obs, pred, weights)


def compute_scaled_score(
    metric: Metric, obs: Range, pred: OptionalRange, history: Range, season: float | None, weights: OptionalRange
) -> float:
    """Return MASE or RMSSE, scaled by the naive forecast's error in `history` at lag `season`."""
    history_table = build_history_table(history)
    notes = exclude_summaries([history_table], [0], is_block=False)
    _raise_first_note(notes.ambiguous + notes.pasted)
    scales = compute_history_scales(history_table, read_positive_integer(season, "season", 1))
    return compute_scalar_score(*_read_arguments(obs, pred, weights, split_models=False, strict=True), metric, scales)


def compute_quantile_score(metric: Metric, obs: Range, quantiles: Range, levels: str, weights: OptionalRange) -> float:
    quantile_levels = intervals.read_levels(levels)
    table, columns = _read_arguments(obs, quantiles, weights, split_models=len(quantile_levels) > 1, strict=True)
    cases = build_dataset(table, columns, strict=True).cases
    return Scorer(intervals.assign_levels(cases, quantile_levels)).get_score(metric, 0)


def compute_coverage(obs: Range, lower: Range, upper: Range, weights: OptionalRange) -> float:
    cases = intervals.assign_bounds(_load_model_pair(obs, lower, upper, weights, strict=True).cases)
    return Scorer(cases).get_score(COVERAGE.bind_parameter(intervals.BOUNDS_WIDTH), 0)


def tabulate_scores(obs: Range, preds: OptionalRange, weights: OptionalRange, metrics: str | None) -> Rows:
    options = AnalysisOptions(metrics=tuple(parse_metrics(metrics or "")))
    return tables.build_score_table(Findings(_load_models(obs, preds, weights), options))


def tabulate_cell_notes(obs: Range, preds: OptionalRange, weights: OptionalRange) -> Rows:
    table, columns, notes = build_formula_table(_map_arguments(obs, preds, weights), split_models=True)
    return tables.build_check_table(
        RowValidation(table, columns), notes.ambiguous + notes.pasted, _list_warnings(table, columns)
    )


def _list_warnings(table: Table, columns: ColumnSchema) -> Rows:
    """Return the rows of REG_CHECK for the data checks; none where the ranges cannot be scored."""
    try:
        dataset = build_dataset(table, columns)
    except InputError:
        return []
    rows: Rows = []
    for result in run_checks(dataset):
        first_line, *other_lines = _wrap_text(result.message)
        rows.append([result.cell, "warning", first_line])
        rows += [["", "", line] for line in other_lines]
    return rows


def tabulate_explanation(
    obs: Range,
    preds: OptionalRange,
    weights: OptionalRange,
    units: str | None,
    metric: str | None,
    cluster: OptionalRange,
    horizon: float | None,
) -> Rows:
    priority = parse_metric(metric) if metric else None
    options = AnalysisOptions(priority=priority, units=units or "", horizon=_read_horizon(horizon))
    sentences = explanation.build_explanation(Findings(_load_models(obs, preds, weights, cluster=cluster), options))
    return [[line] for sentence in sentences for line in _wrap_text(sentence)]


def tabulate_steps(obs: Range, pred: OptionalRange, weights: OptionalRange) -> Rows:
    dataset = _load_models(obs, pred, weights, split_models=False)
    return tables.build_steps_table(dataset, compute_calculation_steps(Scorer(dataset.cases)))


def compute_crossover(obs: OptionalRange, a: Range, b: Range, weights: OptionalRange) -> float:
    """Return the lowest power at which `a` and `b` tie. Raise InputError (`#N/A`) if there is none."""
    powers = find_crossovers(Scorer(_load_model_pair(obs, a, b, weights, strict=True).cases), 0, 1)
    if not powers:
        raise InputError(
            "a and b have no crossover power, since MAE and RMSE do not rank them in opposite orders.", ErrorValue.NA
        )
    return powers[0]


def count_flip_cases(obs: OptionalRange, a: Range, b: Range, weights: OptionalRange, metric: str | None) -> int:
    """Return the fewest cases whose removal ends the lead. Raise InputError (`#N/A`) if no removal does."""
    scorer = Scorer(_load_model_pair(obs, a, b, weights, strict=True).cases)
    case_count = Losses(scorer, _read_metric(metric)).count_cases_to_flip(0, 1)
    if case_count is None:
        raise InputError(
            "No removal of cases reverses a and b, since the leader is better on every case.", ErrorValue.NA
        )
    return case_count


def tabulate_drivers(
    obs: OptionalRange, a: Range, b: Range, weights: OptionalRange, metric: str | None, top: float | None
) -> Rows:
    dataset = _load_model_pair(obs, a, b, weights)
    top_count = read_positive_integer(top, "top", DEFAULT_DRIVER_COUNT, _MAX_DRIVER_COUNT)
    drivers = find_drivers(Scorer(dataset.cases), _read_metric(metric), 0, 1, top_count)
    return append_exclusion_row(tables.build_drivers_table(dataset.cases.origin.noun, drivers), dataset)


def tabulate_paired_test(
    obs: OptionalRange,
    a: Range,
    b: Range,
    weights: OptionalRange,
    metric: str | None,
    cluster: OptionalRange,
    horizon: float | None,
) -> Rows:
    options = AnalysisOptions(horizon=_read_horizon(horizon))
    parsed_metric = _read_metric(metric)
    findings = Findings(_load_model_pair(obs, a, b, weights, cluster=cluster), options)
    paired_test = findings.run_paired_test(parsed_metric, 0, 1)
    verdict = _wrap_text(describe_pair_verdict(findings, findings.get_ranking(parsed_metric), paired_test))[0]
    return append_exclusion_row(tables.build_test_table(paired_test, verdict), findings.dataset)


def tabulate_ranking(
    obs: Range,
    preds: OptionalRange,
    weights: OptionalRange,
    metric: str | None,
    cluster: OptionalRange,
    time: OptionalRange,
) -> Rows:
    findings = Findings(_load_models(obs, preds, weights, cluster=cluster, time=time))
    ranking = findings.get_ranking(_read_metric(metric))
    return append_exclusion_row(build_rank_table(findings, ranking), findings.dataset)


def tabulate_group_scores(
    obs: Range, preds: OptionalRange, groups: Range, weights: OptionalRange, metric: str | None
) -> Rows:
    findings = Findings(_load_models(obs, preds, weights, group=groups))
    comparison = findings.score_by_group(_read_metric(metric))
    return append_exclusion_row(tables.build_group_table(findings, comparison), findings.dataset)


def tabulate_top_errors(obs: Range, pred: Range, groups: Range, weights: OptionalRange, top: float | None) -> Rows:
    dataset = _load_models(obs, pred, weights, group=groups)
    cases = dataset.cases
    top_count = read_positive_integer(top, "top", DEFAULT_TOP_COUNT, _MAX_TOP_COUNT)
    if cases.groups is None or len(cases.groups) == 1:
        raise InputError("groups has only one label, so there is nothing to rank. Give a label for each case.")
    top_errors = find_top_errors(dataset, 0, cases.weights_or_ones, top_count)
    return append_exclusion_row(build_top_errors_table(top_errors, cases.names), dataset)


def tabulate_dislocation(obs: Range, current: Range, proposed: Range, weights: OptionalRange) -> Rows:
    dataset = _load_model_pair(obs, current, proposed, weights)
    return append_exclusion_row(build_dislocation_table(compute_dislocation(dataset.cases, 0, 1)), dataset)


def tabulate_lift(obs: Range, preds: Range, weights: OptionalRange, bins: float | None) -> Rows:
    dataset = _load_models(obs, preds, weights)
    bin_count = read_positive_integer(bins, "bins", DEFAULT_BIN_COUNT)
    lifts = (compute_lift(dataset.cases, model, bin_count) for model in dataset.cases.model_indexes)
    return append_exclusion_row(tables.build_lift_table(lifts), dataset)


def tabulate_double_lift(obs: Range, a: Range, b: Range, weights: OptionalRange, bins: float | None) -> Rows:
    dataset = _load_model_pair(obs, a, b, weights)
    bin_count = read_positive_integer(bins, "bins", DEFAULT_BIN_COUNT)
    double_lift = compute_double_lift(dataset.cases, 0, 1, bin_count)
    return append_exclusion_row(tables.build_double_lift_table(double_lift), dataset)


def tabulate_murphy(obs: Range, preds: Range, weights: OptionalRange) -> Rows:
    dataset = _load_models(obs, preds, weights)
    return append_exclusion_row(tables.build_murphy_table(*compute_murphy_table(dataset.cases)), dataset)


def tabulate_experience(
    obs: Range, preds: Range, factor: Range, weights: OptionalRange, bins: float | None, cluster: OptionalRange
) -> Rows:
    dataset = _load_models_and_factors(obs, preds, [factor], weights, cluster=cluster)
    cases = dataset.cases
    bin_count = None if bins is None else read_positive_integer(bins, "bins", 1, MAX_SPILLED_ROWS)
    *_, (heading, column) = dataset.factors.items()
    experience = build_experience_table(cases, heading, column, cases.model_indexes, bin_count, MAX_LISTED_LEVELS)
    return append_exclusion_row(diagnosis_tables.build_experience_table(experience), dataset)


def tabulate_decomposition(obs: Range, preds: Range, weights: OptionalRange, metric: str | None) -> Rows:
    findings = Findings(_load_models(obs, preds, weights))
    parsed_metric = _read_metric(metric)
    decompositions = Decomposer(findings.scorer, parsed_metric).decompose_models(findings.cases.model_indexes)
    rows = diagnosis_tables.build_decomposition_table(decompositions, findings.get_ranking(parsed_metric).score_errors)
    return append_exclusion_row(rows, findings.dataset)


def tabulate_segments(
    obs: Range,
    preds: Range,
    factors: Range,
    weights: OptionalRange,
    metric: str | None,
    cluster: OptionalRange,
    time: OptionalRange,
) -> Rows:
    dataset = _load_models_and_factors(obs, preds, split_into_lines(factors, obs), weights, cluster=cluster, time=time)
    segments = find_segments(Scorer(dataset.cases), _read_metric(metric), dataset.factors)
    return append_exclusion_row(diagnosis_tables.build_segments_table(segments), dataset)


def _load_models_and_factors(
    obs: Range, preds: Range, factors: list[Range], weights: OptionalRange, **labels: OptionalRange
) -> Dataset:
    """Return a Dataset with `factors`. They are paired with the cases as groups are, but a blank excludes no row."""
    ranges = _group_ranges_by_role([preds], observed=obs, weights=weights, **labels) | {Role.GROUP: tuple(factors)}
    table, columns = _read_ranges(ranges, split_models=True)
    for number, index in enumerate(columns[Role.GROUP], 1):
        heading = table.headings[index] or f"Factor {number}"
        table.headings[index] = f"{heading} ({number})" if heading in table.headings[:index] else heading
    unused_reasons: dict[int, str] = dict.fromkeys(columns[Role.GROUP], UnusedReason.FACTOR)
    columns = replace(columns.with_role(Role.GROUP, ()), unused_reasons=unused_reasons)
    return build_dataset(table, read_model_headings(table, columns))


def _load_models(
    obs: Range, preds: OptionalRange, weights: OptionalRange, split_models: bool = True, **labels: OptionalRange
) -> Dataset:
    """Return a Dataset of the models in `preds`. The keywords of `labels` are the names of roles."""
    table, columns = _read_arguments(obs, preds, weights, split_models, strict=False, **labels)
    return build_dataset(table, read_model_headings(table, columns))


def _read_arguments(
    obs: Range, preds: OptionalRange, weights: OptionalRange, split_models: bool, strict: bool, **labels: OptionalRange
) -> tuple[Table, ColumnSchema]:
    """Return the table and its roles for a formula that takes observed values and predictions, or signed errors."""
    return _read_ranges(_map_arguments(obs, preds, weights, **labels), split_models, strict)


def _map_arguments(obs: Range, preds: OptionalRange, weights: OptionalRange, **labels: OptionalRange) -> RangesByRole:
    """Return the ranges by role. Without `preds`, `obs` holds signed errors."""
    if preds is None:
        return _group_ranges_by_role([obs], weights=weights, **labels)
    return _group_ranges_by_role([preds], observed=obs, weights=weights, **labels)


def _read_ranges(ranges: RangesByRole, split_models: bool, strict: bool = False) -> tuple[Table, ColumnSchema]:
    """Return the table and its roles. Raise InputError for an ambiguous summary, and if `strict` for a pasted one."""
    table, columns, notes = build_formula_table(ranges, split_models)
    blocking_notes = notes.ambiguous + notes.pasted if strict else notes.ambiguous
    if blocking_notes:
        # An error value in the data takes precedence, as it does in Excel.
        RowValidation(table, columns).check_cells(strict=False)
    _raise_first_note(blocking_notes)
    return table, columns


def _raise_first_note(notes: list[CellNote]) -> None:
    """Raise InputError with the first of `notes`, if there are any."""
    if notes:
        raise InputError(f"{notes[0].address} {notes[0].reason}")


def _load_model_pair(
    obs: OptionalRange, a: Range, b: Range, weights: OptionalRange, strict: bool = False, **labels: OptionalRange
) -> Dataset:
    """Return a Dataset of the models `a` and `b`, which hold signed errors if `obs` is None."""
    ranges = _group_ranges_by_role([a, b], observed=obs, weights=weights, **labels)
    table, columns = _read_ranges(ranges, split_models=False, strict=strict)
    return build_dataset(table, add_swap_remark(table, columns), strict)


def _group_ranges_by_role(models: list[Range], **other_ranges: OptionalRange) -> RangesByRole:
    """Return the ranges by role, omitting those that are None. The keywords of `other_ranges` are role names."""
    ranges = {Role[name.upper()]: (areas,) for name, areas in other_ranges.items() if areas is not None}
    return {Role.MODEL: tuple(models), **ranges}


def _read_horizon(horizon: float | None) -> int | None:
    return None if horizon is None else read_positive_integer(horizon, "horizon", 1)


def _read_metric(name: str | None) -> Metric:
    return parse_metric(name) if name else RMSE


def _wrap_text(text: str) -> list[str]:
    """Return `text` as lines of at most MAX_TEXT_LENGTH characters, broken at the end of a sentence where possible."""
    if len(text) <= MAX_TEXT_LENGTH:
        return [text]
    end = max(text.rfind(". ", 0, MAX_TEXT_LENGTH), text.rfind("; ", 0, MAX_TEXT_LENGTH))
    if end <= 0:
        return textwrap.wrap(text, MAX_TEXT_LENGTH)
    return [text[: end + 1], *_wrap_text(text[end + 2 :])]
