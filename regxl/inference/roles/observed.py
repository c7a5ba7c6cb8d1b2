"""Inference of the column that holds the observed values."""

from collections import Counter

import numpy as np

from regxl.errors import InputError
from regxl.inference import lexicon
from regxl.inference.ambiguity import Ambiguity
from regxl.inference.lexicon import ObservedEvidence
from regxl.inference.profile import ColumnType, Profile
from regxl.inference.roles.evidence import Evidence
from regxl.inference.roles.scale import Scale
from regxl.options import YES, Keywords, Role

_MAX_CANDIDATES = 6
_MIN_CORRELATION = 0.3
"""A candidate whose correlation with the predictions is at most this is proposed last."""


def infer_observed(evidence: Evidence) -> tuple[Profile, list[Ambiguity]]:
    """Return the observed column, by the strongest evidence that names any. Raise InputError if there is none."""
    _check_not_empty(evidence)
    candidates = list_observed_candidates(evidence)
    if not candidates:
        raise InputError(
            f"No column holds observed values. Name one with the option observed. "
            f"{evidence.table.describe_all_columns()}"
        )
    named_columns = _find_named_columns(evidence)
    if len(named_columns) == 1:
        return named_columns[0], []
    candidates = candidates[:_MAX_CANDIDATES]
    keywords: list[Keywords] = [{"observed": evidence.format_names([column])} for column in candidates]
    if named_columns:
        reason = f"More than one column could be observed: {evidence.describe_columns(named_columns)}."
    else:
        reason = (
            "No formula or heading says which column is observed. "
            f"It may be {evidence.describe_columns(candidates[:3])}."
        )
        if all(column.values.min(initial=0) < 0 for column in evidence.measures):
            are_errors = not any(map(evidence.is_named_model, evidence.measures))
            keywords.insert(0 if are_errors else 2, {"errors": (YES,)})
    return candidates[0], [Ambiguity("observed", tuple(keywords), reason, (candidates[0].heading,))]


def list_observed_candidates(evidence: Evidence) -> list[Profile]:
    """Return the columns that could be observed, the likeliest first."""
    named_columns = _find_named_columns(evidence)
    unnamed_columns = _find_unnamed_measures(evidence) or evidence.measures
    predictions = _find_predictions(evidence)

    def compute_rank(column: Profile) -> tuple[float, ...]:
        heading_evidence = lexicon.rate_observed_heading(column.heading)
        if not predictions:
            return heading_evidence, -column.decimals
        scale = max(evidence.compare_scale(prediction, column) for prediction in predictions)
        correlation = max(_compute_correlation(prediction, column) for prediction in predictions)
        has_fewer_decimals = column.decimals < predictions[0].decimals
        return (
            scale > Scale.OFF,
            correlation > _MIN_CORRELATION,
            heading_evidence,
            scale,
            has_fewer_decimals,
            correlation,
        )

    return (
        named_columns
        if len(named_columns) == 1
        else sorted(named_columns or unnamed_columns, key=compute_rank, reverse=True)
    )


def _check_not_empty(evidence: Evidence) -> None:
    headed_columns = [column for column in evidence.profiles if _has_heading(column, ObservedEvidence.STRONG)]
    if (
        headed_columns
        and Role.OBSERVED not in evidence.user_roles
        and all(column.type is ColumnType.EMPTY for column in headed_columns)
    ):
        raise InputError(
            f"{evidence.describe_columns(headed_columns)} is empty, so there is nothing to score against. "
            "Fill it in, or name another column with the option observed."
        )


def _find_named_columns(evidence: Evidence) -> list[Profile]:
    """Return the user's observed column, or else the columns from the first rule that finds any."""
    if Role.OBSERVED in evidence.user_roles:
        return [evidence.profiles[index] for index in evidence.user_roles[Role.OBSERVED]]
    rules = (
        _find_observed_by_formulas,
        _find_observed_by_tool,
        _find_observed_by_heading,
        _find_observed_by_forecast_input,
        _find_observed_by_stem,
        _find_observed_by_elimination,
    )
    for rule in rules:
        if columns := _drop_redundant_amounts(evidence, rule(evidence)):
            return columns
    return []


def _drop_redundant_amounts(evidence: Evidence, columns: list[Profile]) -> list[Profile]:
    """Return `columns` without each column of amounts whose equivalent column of rates is also among them."""
    indexes = {column.index for column in columns}
    return [column for column in columns if evidence.rate_columns.get(column.index) not in indexes]


def _has_heading(column: Profile, strength: ObservedEvidence) -> bool:
    return lexicon.rate_observed_heading(column.heading) >= strength


def _find_predictions(evidence: Evidence) -> list[Profile]:
    user_models = [evidence.profiles[index] for index in evidence.user_roles.get(Role.MODEL, ())]
    return user_models or [column for column in evidence.measures if evidence.is_named_model(column)]


def _find_unnamed_measures(evidence: Evidence) -> list[Profile]:
    """Return the measures that nothing shows to be a prediction or an error."""
    predicates = (lexicon.is_error, lexicon.is_bound, lexicon.is_weak_model_name)
    columns = [column for column in evidence.measures if not any(predicate(column.heading) for predicate in predicates)]
    return [
        column for column in columns if not evidence.is_named_model(column) and column.index not in evidence.error_pairs
    ]


def _find_observed_by_formulas(evidence: Evidence) -> list[Profile]:
    """Return the observed operands of error formulas, ranked by heading, absence of a formula, and use count."""
    pair_counts = Counter(index for pair in set(map(frozenset, evidence.error_pairs.values())) for index in pair)
    divisors = {evidence.formulas[index].divisor for index in evidence.error_pairs}
    measures = {column.index: column for column in evidence.measures}

    def compute_rank(index: int) -> tuple[int, ...]:
        column = evidence.profiles[index]
        heading_evidence = lexicon.rate_observed_heading(column.heading)
        is_data = index in measures and not evidence.is_named_model(column)
        has_no_formula = index not in evidence.formulas
        return (
            is_data,
            heading_evidence >= ObservedEvidence.WEAK,
            has_no_formula,
            pair_counts[index],
            index in divisors,
            heading_evidence,
        )

    best_indexes = set()
    for pair in evidence.error_pairs.values():
        best_rank = max(map(compute_rank, pair))
        best_indexes |= {index for index in pair if compute_rank(index) == best_rank and best_rank[0]}
    # A column that is computed from another, as deseasonalised demand is, is an intermediate result.
    derived_indexes = {index for source in best_indexes for index in evidence.find_derived_columns(source)}
    columns = [measures[index] for index in sorted(best_indexes - derived_indexes or best_indexes)]
    # An error between two other columns does not outrank a heading such as Actual.
    headed_columns = _find_observed_by_heading(evidence)
    return headed_columns if headed_columns and not set(headed_columns) & set(columns) else columns


def _find_observed_by_tool(evidence: Evidence) -> list[Profile]:
    return [column for column in evidence.measures if column.heading and column.heading == evidence.tool.observed]


def _find_observed_by_heading(evidence: Evidence) -> list[Profile]:
    columns = [column for column in evidence.measures if _has_heading(column, ObservedEvidence.STRONG)]
    derived_indexes = {index for column in columns for index in evidence.find_derived_columns(column.index)}
    return [column for column in columns if column.index not in derived_indexes] or columns


def _find_observed_by_forecast_input(evidence: Evidence) -> list[Profile]:
    """Return the columns of constants whose earlier values a forecast's formula reads, and that have its scale."""
    inputs = set()
    for model in _find_predictions(evidence):
        if formula := evidence.formulas.get(model.index):
            lagged_indexes = {reference.column for reference in formula.references if reference.first_offset < 0}
            sources = [evidence.profiles[index] for index in lagged_indexes | formula.fitted_columns]
            inputs |= {column for column in sources if evidence.compare_scale(model, column) is Scale.SAME}
    return [
        column
        for column in _find_unnamed_measures(evidence)
        if column in inputs and column.index not in evidence.formulas
    ]


def _find_observed_by_stem(evidence: Evidence) -> list[Profile]:
    """Return the measures whose heading is the stem of a prediction's, such as `price` for `predicted_price`."""
    stems = {lexicon.get_heading_stem(column.heading) for column in _find_predictions(evidence)} - {frozenset()}
    return [column for column in _find_unnamed_measures(evidence) if lexicon.get_heading_stem(column.heading) in stems]


def _find_observed_by_elimination(evidence: Evidence) -> list[Profile]:
    """Return the only candidate on the models' scale. It may have a weak heading, such as `y` or `Sales`, or none."""
    predictions, columns = _find_predictions(evidence), _find_unnamed_measures(evidence)
    if predictions:
        columns = [
            column
            for column in columns
            if any(evidence.compare_scale(prediction, column) for prediction in predictions)
        ]
    columns = _drop_redundant_amounts(evidence, columns)
    is_fitted = all(
        lexicon.is_fitted(prediction.heading) or prediction.heading in evidence.tool.models
        for prediction in predictions
    )
    is_fitted = is_fitted or bool(evidence.layout_models or evidence.user_roles.get(Role.MODEL))
    if predictions and is_fitted and len(columns) == 1:
        return columns
    headed_columns = [column for column in columns if _has_heading(column, ObservedEvidence.QUANTITY)]
    if len(headed_columns) != 1 or not (predictions or _has_heading(headed_columns[0], ObservedEvidence.WEAK)):
        return []
    has_explicit_prediction = any(lexicon.is_prediction(column.heading) for column in predictions)
    alternatives = [
        column
        for column in columns
        if column.index not in evidence.formulas and not lexicon.is_component(column.heading)
    ]
    return [] if has_explicit_prediction and set(alternatives) - set(headed_columns) else headed_columns


def _compute_correlation(first: Profile, second: Profile) -> float:
    is_usable = np.isfinite(first.numbers + second.numbers)
    if np.count_nonzero(is_usable) <= 1:
        return 0.0
    return float(np.nan_to_num(np.corrcoef(first.numbers[is_usable], second.numbers[is_usable])[0, 1]))
