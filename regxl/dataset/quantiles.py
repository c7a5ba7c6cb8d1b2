"""Folds columns of quantiles into the models that they belong to."""

from dataclasses import dataclass, replace

from regxl.cells.text import format_list
from regxl.core.cases import Cases, Floats
from regxl.core.quantiles import get_shared_levels
from regxl.errors import ErrorValue, InputError
from regxl.limits import MAX_LEVELS
from regxl.options import Role
from regxl.schema import ColumnSchema, QuantileSet

UNNAMED_MODEL = "Quantile forecast"
MEDIAN_LEVEL = 0.5


@dataclass(frozen=True)
class FoldedCases:
    cases: Cases
    model_columns: tuple[int, ...]
    """For each model, the column of its point forecast, or else of its lowest quantile."""
    remarks: tuple[str, ...] = ()


def format_level(level: float) -> str:
    """Return `q2.5` for 0.025."""
    return f"q{100 * level:.7f}".rstrip("0").rstrip(".")


def check_level_count(level_count: int) -> None:
    """Raise InputError if `level_count` exceeds MAX_LEVELS."""
    if level_count > MAX_LEVELS:
        raise InputError(
            f"A model has {level_count:,} quantile levels, and the limit is {MAX_LEVELS}. Use fewer levels.",
            ErrorValue.NUM,
        )


def fold_quantiles(cases: Cases, columns: ColumnSchema) -> FoldedCases:
    """Return `cases`, which has a model for each column, with one model for each set of quantiles."""
    if not columns.quantile_sets:
        return FoldedCases(cases, columns[Role.MODEL])
    values = dict(zip(columns[Role.MODEL], cases.predicted, strict=True))
    sets_by_column = {_get_first_column(quantile_set): quantile_set for quantile_set in columns.quantile_sets}
    quantile_columns = {index for quantiles in columns.quantile_sets for index in quantiles.columns_by_level.values()}
    models = {
        index: sets_by_column.get(index, QuantileSet(name, {}, index))
        for index, name in zip(columns[Role.MODEL], cases.names, strict=True)
        if index in sets_by_column or index not in quantile_columns
    }
    quantiles = tuple(
        {level: values[index] for level, index in sorted(model.columns_by_level.items())} for model in models.values()
    )
    predicted = tuple(
        _interpolate_median(model_quantiles) if model.point_column is None else values[model.point_column]
        for model, model_quantiles in zip(models.values(), quantiles, strict=True)
    )
    names = tuple(model.name for model in models.values())
    folded = replace(cases, names=names, predicted=predicted, quantiles=quantiles)
    return FoldedCases(folded, tuple(models), _describe_folding(folded, columns.quantile_sets))


def _get_first_column(quantile_set: QuantileSet) -> int:
    """Return the column of the point forecast, or else of the lowest quantile."""
    if quantile_set.point_column is None:
        return quantile_set.columns_by_level[min(quantile_set.columns_by_level)]
    return quantile_set.point_column


def _interpolate_median(quantiles: dict[float, Floats]) -> Floats:
    """Return the linear interpolation between the levels nearest to 0.5, or the nearest quantile if all are on one
    side."""
    lower_level = max((level for level in quantiles if level < MEDIAN_LEVEL), default=min(quantiles))
    upper_level = min((level for level in quantiles if level > MEDIAN_LEVEL), default=max(quantiles))
    fraction = (MEDIAN_LEVEL - lower_level) / (upper_level - lower_level) if upper_level > lower_level else 0.0
    return quantiles[lower_level] * (1 - fraction) + quantiles[upper_level] * fraction


def _describe_folding(cases: Cases, quantile_sets: tuple[QuantileSet, ...]) -> tuple[str, ...]:
    remarks = []
    if names := [quantile_set.name for quantile_set in quantile_sets if quantile_set.point_column is None]:
        models = format_list(names)
        remarks.append(f"With no median or point forecast, the middle of the quantiles stands in for {models}.")
    level_count = len(get_shared_levels(cases))
    if level_count and any(len(quantiles) > level_count for quantiles in cases.quantiles):
        remarks.append(f"The models have different quantile levels, so WIS uses the {level_count} that all have.")
    return tuple(remarks)
