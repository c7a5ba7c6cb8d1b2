"""The phases that assign roles to the columns of a side-by-side table: numeric roles, keys and exposure."""

from dataclasses import replace

from regxl.cells.table import Table, normalize_header
from regxl.dataset.quantiles import UNNAMED_MODEL
from regxl.errors import InputError
from regxl.inference import lexicon
from regxl.inference.ambiguity import Ambiguity
from regxl.inference.derived_table import DerivedTable
from regxl.inference.profile import profile_columns
from regxl.inference.roles.amounts import infer_amounts
from regxl.inference.roles.evidence import Evidence
from regxl.inference.roles.keys import infer_keys
from regxl.inference.roles.models import ModelChoice, infer_error_columns, infer_models
from regxl.inference.roles.observed import infer_observed
from regxl.inference.roles.quantiles import infer_quantile_sets
from regxl.inference.roles.weights import find_weight_candidates, infer_weights
from regxl.inference.swapped import add_swap_remark
from regxl.limits import check_model_count
from regxl.options import NONE, NUMERIC_ROLES, SIDES, Keywords, LoadOptions, Role
from regxl.schema import ColumnSchema, UnusedReason


def infer_columns(
    derived_table: DerivedTable, options: LoadOptions, unfiltered: Table
) -> tuple[ColumnSchema, list[Ambiguity]]:
    """Return the ColumnSchema of `derived_table`, and the ambiguities. Raise InputError if no roles fit.

    `unfiltered` is the table before the option `only`. Models are inferred from it, since a few rows are weak
    evidence."""
    table = derived_table.table
    if not table.build_case_mask().any():
        raise InputError("The table has no rows other than its header and totals. Add the cases to score.")
    if options.errors and options[Role.OBSERVED]:
        observed = options.get_name(Role.OBSERVED)
        raise InputError(f'observed="{observed}" cannot be combined with errors. Give one or the other.')
    profiles = profile_columns(unfiltered)
    layout_models = tuple(table.headings.index(heading) for heading in derived_table.models)
    evidence = Evidence(table, profiles, {}, layout_models)
    evidence = replace(evidence, user_roles=_resolve_user_roles(evidence, options))
    columns, ambiguities = _infer_numeric_roles(evidence, options)
    if unfiltered is not table:
        profiles = profile_columns(table)
    columns, key_ambiguities = infer_keys(table, profiles, columns, options.independent)
    columns, amount_ambiguities = infer_amounts(table, columns, options.amounts, evidence.rate_columns)
    return _apply_conversions(table, columns, options), [*ambiguities, *key_ambiguities, *amount_ambiguities]


def _resolve_user_roles(evidence: Evidence, options: LoadOptions) -> dict[Role, tuple[int, ...]]:
    table = evidence.table
    roles: dict[Role, tuple[int, ...]] = {
        role: tuple(table.find_column(name, f"the role {role.value.label}") for name in names)
        for role, names in options.roles.items()
        if role is not Role.MODEL
    }
    if options[Role.MODEL]:
        models = [index for name in options[Role.MODEL] for index in _resolve_model(evidence, name, options.rivals)]
        roles[Role.MODEL] = tuple(dict.fromkeys(models))
    numeric_indexes = [index for role in NUMERIC_ROLES if role is not Role.EXPOSURE for index in roles.get(role, ())]
    if duplicates := [index for index in numeric_indexes if numeric_indexes.count(index) > 1]:
        raise InputError(f"{table.describe_column(duplicates[0])} is chosen twice. Each column can have only one role.")
    return roles


def _resolve_model(
    evidence: Evidence, name: str, ignores_quantiles: bool, purpose: str = "the role Models"
) -> list[int]:
    """Return the columns of the model `name`, including its quantile columns unless `ignores_quantiles`.

    A model may consist of quantile columns only. Raise InputError if no column matches."""
    model_names = {index: model_name or UNNAMED_MODEL for index, (model_name, _) in evidence.quantiles.items()}
    quantiles = [
        index for index, model_name in model_names.items() if normalize_header(model_name) == normalize_header(name)
    ]
    if ignores_quantiles or not quantiles:
        return [evidence.table.find_column(name, purpose)]
    return [*evidence.table.find_columns_by_heading(name), *quantiles]


def _infer_numeric_roles(evidence: Evidence, options: LoadOptions) -> tuple[ColumnSchema, list[Ambiguity]]:
    observed, ambiguities = (None, []) if options.errors else infer_observed(evidence)
    weight_candidates = find_weight_candidates(evidence, observed)
    if observed is None:
        choice = infer_error_columns(evidence, weight_candidates)
    else:
        choice = infer_models(evidence, observed, weight_candidates)
    weight_roles, weight_ambiguities = infer_weights(evidence, observed, weight_candidates)
    roles: dict[Role, tuple[int, ...]] = {Role.OBSERVED: (observed.index,)} if observed else {}
    roles |= {Role.MODEL: _list_models(evidence, choice, options, observed.index if observed else None)} | weight_roles
    roles |= {role: indexes for role, indexes in evidence.user_roles.items() if role not in roles}
    unused = choice.unused | {
        column.index: UnusedReason.NOT_CHOSEN
        for column in evidence.profiles
        if lexicon.is_case_attribute(column.heading)
    }
    scale_columns = [
        column.index for column in evidence.profiles if column.is_measure and lexicon.is_mase_scale(column.heading)
    ]
    if scale_columns and options.history is None:
        roles.setdefault(Role.MASE_SCALE, (scale_columns[0],))
    columns = ColumnSchema(roles, unused, has_signed_errors=options.errors)
    if not options.rivals:
        columns = infer_quantile_sets(evidence.table, columns)
    level_count = sum(len(quantile_set.columns_by_level) for quantile_set in columns.quantile_sets)
    check_model_count(len(columns[Role.MODEL]) - level_count)
    model_ambiguities = choice.ambiguities or _find_unowned_bounds(evidence, columns)
    return columns, [*ambiguities, *model_ambiguities, *weight_ambiguities]


def _find_unowned_bounds(evidence: Evidence, columns: ColumnSchema) -> list[Ambiguity]:
    """Return an Ambiguity if there are point forecasts and also quantiles with no point forecast or median.

    Such quantiles may be a separate model, or only the bounds of another."""
    quantile_sets = [quantile_set for quantile_set in columns.quantile_sets if quantile_set.point_column is None]
    bounds = [index for quantile_set in quantile_sets for index in quantile_set.columns_by_level.values()]
    point_columns = [index for index in columns[Role.MODEL] if index not in bounds]
    if not (bounds and point_columns) or evidence.layout_models or Role.MODEL in evidence.user_roles:
        return []
    table = evidence.table
    candidates: list[Keywords] = [
        {"model": tuple(map(table.get_column_name, models))} for models in (point_columns, columns[Role.MODEL])
    ]
    reason = (
        "No point forecast is named like these, so they may be a model or only bounds: "
        f"{table.describe_columns(bounds)}."
    )
    return [Ambiguity("model", tuple(candidates), reason, tuple(table.headings[index] for index in bounds))]


def _list_models(
    evidence: Evidence, choice: ModelChoice, options: LoadOptions, observed: int | None
) -> tuple[int, ...]:
    """Return the model columns, with the baseline and the current model, but none that `only` leaves empty."""
    table, models = evidence.table, [column.index for column in choice.models]
    if Role.MODEL not in evidence.user_roles:
        _check_distinct_headings(table, models)
        if options.only:
            is_case = table.build_case_mask()
            models = [index for index in models if table.columns[index].is_filled[is_case].any()] or models
    non_model_columns = {
        observed,
        *(index for role, indexes in evidence.user_roles.items() if role is not Role.MODEL for index in indexes),
    }
    for option, name in {"baseline": options.baseline, "current": options.current}.items():
        if name and name.strip().casefold() != NONE:
            indexes = _resolve_model(evidence, name, options.rivals, f"the {option} model")
            if non_model_columns & set(indexes):
                raise InputError(f'{option}="{name}" already has another role. Choose a model column.')
            models += indexes
    return tuple(dict.fromkeys(models))


def _check_distinct_headings(table: Table, indexes: list[int]) -> None:
    headings = [table.headings[index].strip().casefold() for index in indexes]
    if duplicates := [
        index for index, text in zip(indexes, headings, strict=True) if text and headings.count(text) > 1
    ]:
        raise InputError(
            f"Duplicate headers: {table.describe_columns(duplicates)}. Rename them, or choose columns by letter."
        )


def _apply_conversions(table: Table, columns: ColumnSchema, options: LoadOptions) -> ColumnSchema:
    zero_sides = SIDES[options.missing_as_zero or NONE]
    zero_roles = [role for role, is_zero in zip((Role.OBSERVED, Role.MODEL), zero_sides, strict=True) if is_zero]
    return replace(
        add_swap_remark(table, columns),
        ignores_inferred_periods=bool(options[Role.CLUSTER]) and Role.TIME not in options.roles,
        missing_values=options.missing_value,
        zero_filled_columns=tuple(columns.get_columns(*zero_roles)),
        last_period_count=options.last,
        cap=options.cap,
        rebase=options.rebase,
    )
