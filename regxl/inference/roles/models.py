"""Inference of the model columns. A column's accuracy never determines whether it is scored."""

from dataclasses import dataclass

import numpy as np

from regxl.errors import InputError
from regxl.inference import lexicon
from regxl.inference.ambiguity import Ambiguity
from regxl.inference.profile import ColumnType, Profile
from regxl.inference.roles.evidence import Evidence
from regxl.inference.roles.scale import Scale
from regxl.inference.roles.working import (
    find_error_columns,
    find_error_sources,
    find_formula_inputs,
    find_working_columns,
)
from regxl.options import Keywords, Role
from regxl.schema import UnusedReason

_FLAG_LEVEL_COUNT = 2


@dataclass(frozen=True)
class ModelChoice:
    models: list[Profile]
    unused: dict[int, str]
    """The reason for each measure that is neither a model nor a factor."""
    ambiguities: list[Ambiguity]


def infer_models(evidence: Evidence, observed: Profile, weight_candidates: list[Profile]) -> ModelChoice:
    """Return the models of `observed`, excluding `weight_candidates`. Raise InputError if no column can be a model."""
    unused = find_working_columns(evidence, observed)
    columns = [
        column
        for column in evidence.measures
        if column is not observed and column not in weight_candidates and column.index not in unused
    ]
    unused |= find_error_columns(evidence, observed, columns)
    scales = {column: evidence.compare_scale(column, observed) for column in columns if column.index not in unused}
    named_models = _find_named_models(evidence, observed, scales)
    if Role.MODEL in evidence.user_roles:
        unused |= {column.index: UnusedReason.NOT_CHOSEN for column in named_models}
        return ModelChoice([evidence.profiles[index] for index in evidence.user_roles[Role.MODEL]], unused, [])
    if named_models and (evidence.tool.other_numbers in ("ignored", "settings") or evidence.layout_models):
        scales = {
            column: scale
            for column, scale in scales.items()
            if column in named_models or column.heading in evidence.table.pivot_labels
        }

    accepted_models = [column for column in named_models if scales[column] or _is_declared(evidence, observed, column)]
    if _has_only_models(evidence, observed, named_models, scales):
        accepted_models = [column for column in scales if scales[column] or column in accepted_models]
    ambiguous_columns = [
        column for column in scales if column not in accepted_models and (scales[column] or column in named_models)
    ]
    if not (accepted_models or ambiguous_columns):
        ambiguous_columns = (
            list(scales) or [evidence.profiles[index] for index in unused if index in evidence.formulas][:1]
        )
    if not (accepted_models or ambiguous_columns):
        raise _build_no_model_error(evidence, observed)
    if not ambiguous_columns:
        return ModelChoice(accepted_models, unused, [])
    choices = _list_model_choices(evidence, observed, accepted_models, ambiguous_columns)
    return ModelChoice(choices[0], unused, [_build_ambiguity(evidence, observed, choices, ambiguous_columns)])


def _find_named_models(evidence: Evidence, observed: Profile, scales: dict[Profile, Scale]) -> list[Profile]:
    """Return the columns that a formula, the layout, a known tool or a heading names as models."""
    paired_indexes = evidence.find_paired_columns(observed)
    # A forecast that is only an input to the forecast whose errors are computed may be an intermediate result.
    input_indexes = find_formula_inputs(evidence, paired_indexes)
    has_explicit_prediction = bool(paired_indexes) or any(lexicon.is_prediction(column.heading) for column in scales)

    def is_named(column: Profile) -> bool:
        if _is_declared(evidence, observed, column):
            return True
        if column.index in input_indexes or any(_is_helper_copy(column, other) for other in scales):
            return False
        if scales[column] and _is_formula_forecast(evidence, column, observed):
            return not has_explicit_prediction or lexicon.is_model_name(column.heading)
        return evidence.is_named_model(column)

    return list(filter(is_named, scales))


def _is_helper_copy(column: Profile, forecast: Profile) -> bool:
    """Return whether `forecast` is a copy of `column` under a prediction heading, as `MA3 forecast` may be of `MA3`."""
    if lexicon.is_prediction(column.heading) or not lexicon.is_prediction(forecast.heading):
        return False
    return bool((column.numbers == forecast.numbers)[~np.isnan(forecast.numbers)].all())


def _is_declared(evidence: Evidence, observed: Profile, column: Profile) -> bool:
    """Return whether an error formula, the layout or a known tool identifies `column` as a model, at any scale."""
    if column.index in (*evidence.find_paired_columns(observed), *evidence.layout_models):
        return True
    has_known_quantiles = bool(evidence.layout_models or evidence.tool.name)
    return column.heading in evidence.tool.models or (has_known_quantiles and column.index in evidence.quantiles)


def _is_formula_forecast(evidence: Evidence, column: Profile, observed: Profile) -> bool:
    """Return whether the formula of `column` forecasts from earlier `observed` values, or from a fit to them."""
    formula = evidence.formulas.get(column.index)
    if formula is None or column.index in evidence.find_derived_columns(observed.index):
        return False
    return observed.index in formula.fitted_columns | {reference.column for reference in formula.references}


def _has_only_models(
    evidence: Evidence, observed: Profile, named_models: list[Profile], scales: dict[Profile, Scale]
) -> bool:
    """Return whether every measure has the scale of `observed` and may be a model, and none is named a prediction."""
    unnamed_columns = [column for column in scales if column not in named_models]
    if evidence.tool.other_numbers == "models":
        return all(scales[column] for column in unnamed_columns)
    if evidence.error_pairs or any(lexicon.is_prediction(column.heading) for column in named_models):
        return False
    required_scale = Scale.SAME if len(scales) > 1 else Scale.NEAR
    if not all(scales[column] >= required_scale and _may_be_model(column, observed) for column in unnamed_columns):
        return False
    # Inputs usually have the decimals of the observed values, and a program's predictions have different decimals.
    has_observed_decimals = any(column.decimals == observed.decimals > 0 for column in unnamed_columns)
    has_mixed_decimals = any(column.decimals and abs(column.decimals - observed.decimals) > 1 for column in scales)
    return not (has_observed_decimals and has_mixed_decimals) and not find_error_sources(
        unnamed_columns, list(scales), observed
    )


def _may_be_model(column: Profile, observed: Profile) -> bool:
    """Return False if `column` is a flag, is mostly blank, or has a heading that names another role."""
    is_flag = column.is_integer and column.level_count == _FLAG_LEVEL_COUNT and column.has_repeats
    is_sparse = 2 * np.count_nonzero(np.isfinite(column.numbers + observed.numbers)) < len(observed.values)
    has_other_heading = any(
        predicate(column.heading)
        for predicate in (lexicon.is_error, lexicon.is_component, lexicon.is_input, lexicon.is_observed)
    )
    return not (is_flag or is_sparse or has_other_heading)


def _list_model_choices(
    evidence: Evidence, observed: Profile, accepted_models: list[Profile], ambiguous_columns: list[Profile]
) -> list[list[Profile]]:
    """Return the sets of models to propose, the most likely first.

    Predictions are usually written together, so adjacency and equal decimals determine the order."""
    scales = {column: evidence.compare_scale(column, observed) for column in accepted_models + ambiguous_columns}
    same_scale_columns = [
        column
        for column in ambiguous_columns
        if scales[column] is max(scales.values()) and _may_be_model(column, observed)
    ]
    same_scale_columns = [
        column for column in same_scale_columns if not any(_is_helper_copy(column, model) for model in accepted_models)
    ]
    anchors = accepted_models or [
        max(same_scale_columns or ambiguous_columns, key=lambda column: (column.decimals, column.index))
    ]
    decimals = {anchor.decimals for anchor in anchors}
    same_decimals_columns = [column for column in same_scale_columns if column.decimals in decimals]
    adjacent_indexes = {column.index for column in anchors}
    for step in (1, -1):
        for column in same_decimals_columns[::step]:
            if column.index - step in adjacent_indexes:
                adjacent_indexes.add(column.index)
    adjacent_columns = [column for column in same_decimals_columns if column.index in adjacent_indexes]
    # Decimals that differ from those of the observed values are stronger evidence than position.
    likely_models = adjacent_columns if observed.decimals in decimals else same_decimals_columns
    similar_columns = [column for column in ambiguous_columns if scales[column] and column.decimals in decimals]
    choices = [
        anchors + likely_models,
        anchors + similar_columns,
        anchors,
        accepted_models + same_scale_columns,
        accepted_models + ambiguous_columns,
    ]
    distinct_choices = dict.fromkeys(frozenset(choice) for choice in choices if choice)
    return [sorted(choice, key=lambda column: column.index) for choice in distinct_choices]


def _build_ambiguity(
    evidence: Evidence, observed: Profile, choices: list[list[Profile]], ambiguous_columns: list[Profile]
) -> Ambiguity:
    candidates: list[Keywords] = [
        {"observed": evidence.format_names([observed]), "model": evidence.format_names(models)} for models in choices
    ]
    on_scale = [column for column in ambiguous_columns if evidence.compare_scale(column, observed)]
    off_scale = [column for column in ambiguous_columns if column not in on_scale]
    reasons = []
    if on_scale:
        reasons.append(
            f"On the observed scale, and so either a model or an input: {evidence.describe_columns(on_scale)}."
        )
    if off_scale:
        reasons.append(f"Not on the observed scale, and so perhaps no model: {evidence.describe_columns(off_scale)}.")
    return Ambiguity(
        "model", tuple(candidates), " ".join(reasons), tuple(column.heading for column in ambiguous_columns)
    )


def _build_no_model_error(evidence: Evidence, observed: Profile) -> InputError:
    empty_columns = [column for column in evidence.profiles if column.type is ColumnType.EMPTY and column.heading]
    detail = (
        f"These are empty: {evidence.describe_columns(empty_columns)}."
        if empty_columns
        else evidence.table.describe_all_columns()
    )
    return InputError(
        f"No column holds predictions of {evidence.describe_columns([observed])}. "
        f"Add one, or name it with the option model. {detail}"
    )


def infer_error_columns(evidence: Evidence, weight_candidates: list[Profile]) -> ModelChoice:
    """Return the columns of signed errors, for the option `errors`. Raise InputError if there are none."""
    if Role.MODEL in evidence.user_roles:
        return ModelChoice([evidence.profiles[index] for index in evidence.user_roles[Role.MODEL]], {}, [])
    columns = [column for column in evidence.measures if column not in weight_candidates]
    signed_columns = [column for column in columns if column.values.min(initial=0) < 0]
    error_columns = [column for column in signed_columns or columns if lexicon.is_error(column.heading)]
    if not error_columns and (
        observed_columns := [column for column in columns if lexicon.is_observed(column.heading)]
    ):
        raise InputError(
            f"{evidence.describe_columns(observed_columns)} looks observed, and the option errors takes only errors. "
            "Omit errors, or name the error columns with the option model."
        )
    if not columns:
        raise InputError(
            f"No column holds signed errors. Name one with the option model. {evidence.table.describe_all_columns()}"
        )
    if error_columns or len(signed_columns) in (0, len(columns)):
        return ModelChoice(error_columns or columns, {}, [])
    unsigned_columns = [column for column in columns if column not in signed_columns]
    candidates = ({"model": evidence.format_names(signed_columns)}, {"model": evidence.format_names(columns)})
    reason = f"{evidence.describe_columns(unsigned_columns)} is never negative, so it may not hold signed errors."
    return ModelChoice(
        signed_columns,
        {},
        [Ambiguity("model", candidates, reason, tuple(column.heading for column in unsigned_columns))],
    )
