"""The exposure basis: which columns are amounts or counts, to be divided by the exposure before they are scored."""

from dataclasses import replace

import numpy as np

from regxl.cells.table import Table
from regxl.cells.values import read_columns
from regxl.core.cases import Floats
from regxl.core.exposure_basis import (
    DECISIVE_LOG_ODDS,
    AmountBasis,
    compute_basis_log_odds,
    compute_proportionality_log_odds,
    infer_exposure_unit,
)
from regxl.errors import InputError
from regxl.inference import lexicon
from regxl.inference.ambiguity import Ambiguity
from regxl.options import NONE, SIDES, Role
from regxl.schema import ColumnSchema

_HEADING_LOG_ODDS = 3.0
"""The log odds that a heading such as `Claim count` adds for amounts, or `Pure premium` for rates."""
_SIDE_NAMES = {sides: name for name, sides in SIDES.items()}


def infer_amounts(
    table: Table, columns: ColumnSchema, amounts: str, rate_columns: dict[int, int] | None = None
) -> tuple[ColumnSchema, list[Ambiguity]]:
    """Return `columns` with the exposure and the columns to divide by it, and the ambiguities.

    `amounts` is the option of that name. `rate_columns` maps each column of amounts to its equivalent column of
    rates."""
    columns = _assign_exposure(table, columns, amounts)
    if not columns[Role.EXPOSURE]:
        return columns, []
    observed, models = columns[Role.OBSERVED], columns[Role.MODEL]
    if amounts not in ("", "observed") or columns.has_signed_errors:
        return _mark_divided_columns(columns, SIDES[amounts or NONE]), []
    # A model's quantiles are represented by its point forecast, or else by the middle quantile.
    representatives = _find_representative_columns(columns)
    point_models = list(dict.fromkeys(representatives.values()))
    exposure, values, *predicted = _read_usable_rows(table, [*columns[Role.EXPOSURE], *observed, *point_models])
    if amounts:
        return replace(
            columns, amount_columns=observed, exposure_unit=infer_exposure_unit(values, predicted, exposure)
        ), []
    if (exposure == 1).all():
        return columns, []
    # Some tables hold one model as rates and another as amounts.
    proportionality_odds = dict(
        zip(point_models, (compute_proportionality_log_odds(numbers, exposure) for numbers in predicted), strict=True)
    )
    is_mixed = (
        min(proportionality_odds.values()) < -DECISIVE_LOG_ODDS
        and max(proportionality_odds.values()) > DECISIVE_LOG_ODDS
    )
    amount_models = tuple(index for index in models if is_mixed and proportionality_odds[representatives[index]] > 0)
    predicted = [
        numbers / exposure if index in amount_models else numbers
        for index, numbers in zip(point_models, predicted, strict=True)
    ]
    log_odds = compute_basis_log_odds(values, predicted, exposure)
    likely_sides = _select_likely_sides(
        log_odds, table.headings[observed[0]], observed[0], rate_columns or {}, np.ptp(exposure) == 0
    )
    columns = _mark_divided_columns(columns, likely_sides[0], amount_models)
    if likely_sides[0] == SIDES["observed"]:
        columns = replace(columns, exposure_unit=infer_exposure_unit(values, predicted, exposure))
    if len(likely_sides) == 1:
        return columns, []
    exposure_name = table.describe_columns(columns[Role.EXPOSURE])
    reason = f"The numbers do not show whether the values beside {exposure_name} are amounts or rates."
    return columns, [Ambiguity("amounts", tuple({"amounts": (_SIDE_NAMES[sides],)} for sides in likely_sides), reason)]


def _assign_exposure(table: Table, columns: ColumnSchema, amounts: str) -> ColumnSchema:
    """Return `columns` with one column as both EXPOSURE and WEIGHTS. With `amounts`, the weights can be the exposure.

    Raise InputError if `amounts` has no exposure, or if the exposure and the weights differ."""
    exposure = columns[Role.EXPOSURE]
    if not exposure and amounts not in ("", NONE):
        exposure = columns[Role.WEIGHTS]
        if not exposure:
            raise InputError(
                f'amounts="{amounts}" requires an exposure, and there is none. Name its column with exposure.'
            )
    if not exposure:
        return columns
    if columns[Role.WEIGHTS] not in ((), exposure):
        raise InputError(
            f"exposure is {table.describe_columns(exposure)} and weights is "
            f"{table.describe_columns(columns[Role.WEIGHTS])}, but the exposure is the weights. Omit one."
        )
    return columns.with_role(Role.EXPOSURE, exposure).with_role(Role.WEIGHTS, exposure)


def _mark_divided_columns(
    columns: ColumnSchema, sides: AmountBasis, amount_models: tuple[int, ...] = ()
) -> ColumnSchema:
    observed = columns[Role.OBSERVED] if sides[0] else ()
    return replace(columns, amount_columns=(*observed, *(columns[Role.MODEL] if sides[1] else amount_models)))


def _find_representative_columns(columns: ColumnSchema) -> dict[int, int]:
    representatives = {index: index for index in columns[Role.MODEL]}
    for quantile_set in columns.quantile_sets:
        indexes = [index for _, index in sorted(quantile_set.columns_by_level.items())]
        point = quantile_set.point_column
        representatives |= dict.fromkeys(indexes, indexes[len(indexes) // 2] if point is None else point)
    return representatives


def _read_usable_rows(table: Table, indexes: list[int]) -> list[Floats]:
    """Return the columns' numbers in the cases that have all of them. The first column is the exposure."""
    columns = [values.numbers for values in read_columns(table.columns[index] for index in indexes)[0]]
    is_usable = np.logical_and.reduce([table.build_case_mask(), columns[0] > 0, *map(np.isfinite, columns[1:])])
    return [numbers[is_usable] for numbers in columns]


def _select_likely_sides(
    log_odds: dict[AmountBasis, float], heading: str, observed: int, rate_columns: dict[int, int], is_constant: bool
) -> list[AmountBasis]:
    """Return the choices of amounts that are not decisively less likely than the best one, in descending likelihood."""
    heading_log_odds = _HEADING_LOG_ODDS * (lexicon.is_amount(heading) - lexicon.is_rate(heading))
    log_odds = {sides: value + heading_log_odds * sides[0] for sides, value in log_odds.items()}
    if observed in rate_columns or observed in rate_columns.values():
        log_odds = {sides: value for sides, value in log_odds.items() if sides[0] == (observed in rate_columns)}
    if is_constant:
        # Dividing both sides by one number changes only the units.
        log_odds.pop(SIDES["both"], None)
    threshold = max(log_odds.values()) - DECISIVE_LOG_ODDS
    return sorted((sides for sides in log_odds if log_odds[sides] > threshold), key=log_odds.__getitem__, reverse=True)
