"""Detection of intermediate and error columns, which are not scored although they may have the observed scale."""

import numpy as np

from regxl.cells.formula_dependencies import find_reachable
from regxl.core.cases import Floats
from regxl.inference import lexicon
from regxl.inference.profile import Profile
from regxl.inference.roles.evidence import Evidence
from regxl.inference.roles.scale import Scale

_ERROR_REASON = "an error of a model"
_MAX_COMPARED_ROWS = 40
_MIN_COMPARED_ROWS = 4
"""In fewer rows, a column may equal a model's error by chance."""
_ROUNDING_TOLERANCE = 0.01


def find_working_columns(evidence: Evidence, observed: Profile) -> dict[int, str]:
    """Map each measure that its formula or heading shows not to be a model to the reason."""
    derived_indexes = evidence.find_derived_columns(observed.index)
    models = evidence.find_paired_columns(observed) | set(evidence.layout_models)
    forecasts = models | {column.index for column in evidence.measures if _is_forecast_heading(column.heading)}
    inputs = find_formula_inputs(evidence, forecasts)
    reasons = {}
    for column in evidence.measures:
        reason = _get_reason_from_heading(evidence, column, observed)
        # A forecast that reads its own observed value is kept, so that the leak check reports it.
        if not reason and column.index not in forecasts:
            if column.index in derived_indexes:
                reason = (
                    f"a working column: {evidence.formulas[column.index].cell} reads its own or a later observed value"
                )
            elif column.index in inputs and not evidence.is_named_model(column):
                reason = "a working column of a model"
        if reason and column is not observed and column.index not in models:
            reasons[column.index] = reason
    return reasons


def _is_forecast_heading(heading: str) -> bool:
    return lexicon.is_prediction(heading) and not (lexicon.is_error(heading) or lexicon.is_component(heading))


def find_formula_inputs(evidence: Evidence, indexes: set[int]) -> set[int]:
    """Return the columns that the formulas of `indexes` read, directly or through other columns."""

    def get_inputs(index: int) -> set[int]:
        formula = evidence.formulas.get(index)
        return {reference.column for reference in formula.references} if formula else set()

    return find_reachable((column for index in indexes for column in get_inputs(index)), get_inputs)


def _get_reason_from_heading(evidence: Evidence, column: Profile, observed: Profile) -> str:
    """Return the reason why `column` is not a model of `observed`, or "" if there is none."""
    # `SARIMAX + RF residual` has an error heading too, but has the scale of the observed values.
    is_error_by_heading = (
        lexicon.is_error(column.heading) and evidence.compare_scale(column, observed) is not Scale.SAME
    )
    if is_error_by_heading or column.index in evidence.error_pairs:
        return _ERROR_REASON
    if lexicon.is_cumulative(column.heading) and not lexicon.is_cumulative(observed.heading):
        return "a running total"
    if column.index in evidence.rate_columns or evidence.rate_columns.get(observed.index) == column.index:
        return "the same values as another column, times or over the exposure"
    if lexicon.is_bound(column.heading) and column.index not in evidence.quantiles:
        return "a bound of no stated width"
    if evidence.is_named_model(column):
        return "a prediction of another outcome" if _is_prediction_of_other_outcome(evidence, column, observed) else ""
    if lexicon.rate_observed_heading(column.heading) is lexicon.ObservedEvidence.STRONG:
        return "another outcome"
    return ""


def _is_prediction_of_other_outcome(evidence: Evidence, model: Profile, observed: Profile) -> bool:
    """Return whether `model` predicts another measure, such as `away_actual` if `home_actual` is observed."""
    stem = lexicon.get_heading_stem(model.heading)
    if stem == lexicon.get_heading_stem(observed.heading):
        return False
    outcomes = [
        column for column in evidence.measures if column is not observed and not evidence.is_named_model(column)
    ]
    return any(
        lexicon.get_heading_stem(column.heading) == stem and (stem or lexicon.is_observed(column.heading))
        for column in outcomes
    )


def find_error_columns(evidence: Evidence, observed: Profile, columns: list[Profile]) -> dict[int, str]:
    """Map each of `columns` that is not named as a model and holds another column's errors to the reason."""
    paired_indexes = evidence.find_paired_columns(observed)
    unnamed_columns = [
        column for column in columns if not (evidence.is_named_model(column) or column.index in paired_indexes)
    ]
    models = [column for column in columns if column not in unnamed_columns or evidence.compare_scale(column, observed)]
    sources = find_error_sources(unnamed_columns, models, observed)
    # A signed error and its model are each other's error. Then only a heading can tell them apart.
    return {
        column.index: _ERROR_REASON
        for column, model in sources.items()
        if sources.get(model) is not column or lexicon.is_error(column.heading)
    }


def find_error_sources(columns: list[Profile], models: list[Profile], observed: Profile) -> dict[Profile, Profile]:
    """Map each of `columns` that holds the signed, absolute, squared or relative errors of a model to that model."""
    rows = np.flatnonzero(np.isfinite(observed.numbers))[-_MAX_COMPARED_ROWS:]
    values = np.abs([column.numbers[rows] for column in columns])
    sources: dict[Profile, Profile] = {}
    for model in models if columns else ():
        for errors in _list_errors(observed.numbers[rows], model.numbers[rows]):
            is_usable = np.isfinite(errors)
            if np.count_nonzero(errors[is_usable]) < _MIN_COMPARED_ROWS:
                continue
            max_differences = np.abs(values[:, is_usable] - errors[is_usable]).max(axis=1)
            matches = np.flatnonzero(
                max_differences <= _ROUNDING_TOLERANCE * np.median(errors[is_usable & (errors > 0)])
            )
            sources |= {columns[position]: model for position in matches.tolist() if columns[position] is not model}
    return sources


def _list_errors(observed: Floats, predicted: Floats) -> list[Floats]:
    errors = np.abs(observed - predicted)
    return [errors, errors**2, errors / np.abs(observed), 100 * errors / np.abs(observed)]
