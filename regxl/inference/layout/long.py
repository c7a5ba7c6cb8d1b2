"""Detection of a long table, and inference of the Pivot that makes it side by side."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regxl.cells.keys import Codes
from regxl.cells.row_set import RowSet
from regxl.cells.table import Table
from regxl.cells.text import format_list
from regxl.dataset.operations.duplicates import encode_values
from regxl.dataset.operations.pivot import select_value_rows
from regxl.dataset.quantiles import format_level
from regxl.errors import InputError
from regxl.inference import lexicon
from regxl.inference.ambiguity import Ambiguity
from regxl.inference.derived_table import DerivedTable
from regxl.inference.layout.case_keys import choose_keys, is_file_index, rank_key_candidates, sample_cases
from regxl.inference.layout.labels import find_observed_label
from regxl.inference.layout.levels import exclude_other_output_types, find_level_column
from regxl.inference.layout.model_columns import LongTable, infer_model_columns
from regxl.inference.profile import Profile, profile_columns
from regxl.inference.roles.evidence import Evidence
from regxl.inference.roles.observed import list_observed_candidates
from regxl.limits import MAX_MODELS
from regxl.options import NONE, LoadOptions, Role
from regxl.schema import PERIOD_HEADING, SOURCE_HEADING, VALUE_HEADING, Pivot

_MODEL_SUFFIX_PATTERN = re.compile(r"|q[\d.]+")
"""The heading suffix of a point forecast (empty) or of a quantile."""


def pivot_long_table(
    derived_table: DerivedTable, options: LoadOptions, ambiguities: list[Ambiguity], shared_keys: Sequence[str] = ()
) -> DerivedTable:
    """Return `derived_table` pivoted if it is long, and append to `ambiguities`.

    `shared_keys` join it to a table of observed values. If rows labelled `Actual` and `Forecast` repeat for each model,
    a second pivot is applied."""
    profiles = profile_columns(derived_table.table)
    if observed_label := find_observed_label(derived_table.table, profiles, options):
        derived_table = _pivot_observed_rows(derived_table, profiles, options, observed_label, shared_keys, ambiguities)
        if len(set(derived_table.table.pivot_labels.values()) - {observed_label[1]}) != 1:
            return derived_table
        options = replace(options, roles=options.roles | {Role.OBSERVED: (derived_table.observed,), Role.MODEL: ()})
        profiles = profile_columns(derived_table.table)
    return _pivot_models(derived_table, profiles, options, shared_keys, ambiguities)


def _find_columns(table: Table, names: Sequence[str]) -> list[int]:
    """Return the indexes of those `names` that `table` has. A name `a=b` is a key that two tables name differently."""
    indexes = (table.find_optional_column(text) for name in names for text in (name, *name.split("=")) if text.strip())
    return list(dict.fromkeys(index for index in indexes if index is not None))


def _build_evidence(table: Table, profiles: list[Profile], options: LoadOptions, labels: Sequence[int]) -> Evidence:
    """Return the Evidence of `table`, with `labels` as keys.

    A name in `options` counts as a model only if it is a measure column: `--model A` may be a label, not column A."""
    roles = {role: tuple(_find_columns(table, names)) for role, names in options.roles.items()}
    roles[Role.MODEL] = tuple(index for index in roles.get(Role.MODEL, ()) if profiles[index].is_measure)
    roles[Role.KEY] = (*roles.get(Role.KEY, ()), *labels)
    return Evidence(table, profiles, {role: indexes for role, indexes in roles.items() if indexes})


def _build_long_table(
    evidence: Evidence,
    options: LoadOptions,
    values: list[int],
    observed: int | None,
    level: int | None,
    shared_keys: Sequence[str],
) -> LongTable:
    table = evidence.table
    rows = select_value_rows(RowSet(table, is_verbatim=False), values[:1])
    measures = [column.index for column in evidence.measures]
    rows = sample_cases(
        rows, [index for index in rank_key_candidates(evidence.profiles, [*measures, *values]) if index != level]
    )
    required_keys = _find_columns(table, [*shared_keys, *options[Role.KEY]])
    has_fixed_keys = Role.KEY in options.roles and not shared_keys
    return LongTable(rows, evidence.profiles, values, observed, level, required_keys, has_fixed_keys)


def _pivot_observed_rows(
    derived_table: DerivedTable,
    profiles: list[Profile],
    options: LoadOptions,
    observed_label: tuple[int, str],
    shared_keys: Sequence[str],
    ambiguities: list[Ambiguity],
) -> DerivedTable:
    table, (label_column, label) = derived_table.table, observed_label
    level = find_level_column(table, profiles, options)
    evidence = _build_evidence(table, profiles, options, [] if level is None else [level])
    values = _find_generic_values(evidence)
    if not values:
        return derived_table
    if len(values) > 1:
        reason = f"More than one column could hold the values: {table.describe_columns(values)}."
        ambiguities.append(
            Ambiguity("model", tuple({"model": (table.get_column_name(index),)} for index in values), reason)
        )
    long_table = _build_long_table(evidence, options, values[:1], None, level, shared_keys)
    labels = RowSet(table).list_labels(label_column, MAX_MODELS + 1)
    observed_labels = list(filter(lexicon.is_observed_label, labels))
    if len(observed_labels) > 1 and not options[Role.OBSERVED]:
        label_list = format_list([f'"{text}"' for text in observed_labels])
        column_name = table.describe_column(label_column)
        reason = f"More than one label of {column_name} could mark the observed values: {label_list}."
        ambiguities.append(Ambiguity("observed", tuple({"observed": (text,)} for text in observed_labels), reason))
    is_observed = long_table.rows.match_label(label_column, label)
    identifying_columns = (
        [] if long_table.has_fixed_keys else _find_identifying_columns(long_table, label_column, is_observed)
    )
    long_table = replace(
        long_table, required_keys=list(dict.fromkeys([*long_table.required_keys, *identifying_columns]))
    )
    pivot = _build_pivot(long_table, evidence, [label_column], label)
    return _apply_pivot(derived_table, pivot, None, _is_model_column_heading(table.headings[label_column]))


def _find_identifying_columns(long_table: LongTable, label_column: int, is_observed: np.ndarray) -> list[int]:
    """Return the key-like columns that are filled in every observed row.

    They are required keys, since there is no observed column to confirm that two rows are the same case."""
    labels, indexes = long_table.rows.get_codes(label_column), []
    for column in long_table.profiles:
        if not column.is_key_like or is_file_index(column) or column.index in (label_column, long_table.level):
            continue
        codes = long_table.rows.get_codes(column.index)
        if codes.codes[is_observed].all() and codes.duplicate_count and not labels.is_determinant_of(codes):
            indexes.append(column.index)
    return indexes


def _find_generic_values(evidence: Evidence) -> list[int]:
    """Return the columns that could hold both the observed values and the forecasts."""
    if Role.MODEL in evidence.user_roles:
        return list(evidence.user_roles[Role.MODEL])
    headings = evidence.table.headings
    if VALUE_HEADING in headings and PERIOD_HEADING in headings:
        # A wide table's other numbers, such as a price, describe its rows.
        return [headings.index(VALUE_HEADING)]
    generic_columns = [column.index for column in evidence.measures if lexicon.is_generic_value(column.heading)]
    return generic_columns or [column.index for column in evidence.measures]


def _pivot_models(
    derived_table: DerivedTable,
    profiles: list[Profile],
    options: LoadOptions,
    shared_keys: Sequence[str],
    ambiguities: list[Ambiguity],
) -> DerivedTable:
    table = derived_table.table
    level = find_level_column(table, profiles, options)
    model_columns = _find_columns(table, [name for name in options.model_column if name.casefold() != NONE])
    if conflicts := set(_find_columns(table, options[Role.KEY])) & {*model_columns, level}:
        raise InputError(
            f"{table.describe_columns(conflicts)} is a key, so it cannot also name models or levels. "
            "Remove it from key, or choose another model_column or quantile_column."
        )
    evidence = _build_evidence(table, profiles, options, model_columns if level is None else [*model_columns, level])
    observed = None if options.errors else _find_observed_column(evidence, bool(shared_keys))
    values = _find_prediction_values(evidence, observed)
    if not values:
        return derived_table
    if level is not None:
        derived_table = exclude_other_output_types(derived_table, profiles, level)
        evidence = replace(evidence, table=derived_table.table)
    long_table = _build_long_table(evidence, options, values, observed.index if observed else None, level, shared_keys)
    if not options.model_column and len(long_table.rows):
        model_columns = infer_model_columns(long_table, ambiguities)
    if not model_columns and level is None:
        return derived_table
    try:
        return _apply_pivot(
            derived_table,
            _build_pivot(long_table, evidence, model_columns),
            long_table.observed,
            are_labels_models=True,
        )
    except InputError as error:
        headings = [table.headings[index] for index in model_columns]
        if options.model_column or level is not None or any(map(_is_model_column_heading, headings)):
            raise
        column_names = table.describe_columns(model_columns)
        reason = f"The labels of {column_names} look like models, but their cases do not match. {error}"
        ambiguities.append(Ambiguity("model_column", ({"model_column": (NONE,)},), reason))
        return derived_table


def _is_model_column_heading(heading: str) -> bool:
    return lexicon.is_model_column(heading) or heading == SOURCE_HEADING


def _find_observed_column(evidence: Evidence, is_joined: bool) -> Profile | None:
    """Return the most likely observed column, or None.

    If `is_joined`, its heading or the user must name it as observed."""
    if Role.OBSERVED not in evidence.user_roles and len(evidence.measures) + (Role.MODEL in evidence.user_roles) <= 1:
        return None
    candidates = list_observed_candidates(evidence)
    if is_joined and Role.OBSERVED not in evidence.user_roles:
        candidates = [column for column in candidates if lexicon.is_observed(column.heading)]
    return next(iter(candidates), None)


def _find_prediction_values(evidence: Evidence, observed: Profile | None) -> list[int]:
    """Return the columns that may hold predictions or their bounds."""
    if Role.MODEL in evidence.user_roles:
        return list(evidence.user_roles[Role.MODEL])
    columns = [column for column in evidence.measures if column is not observed]
    columns = [column for column in columns if not lexicon.is_error(column.heading)] or columns
    named_columns = [
        column for column in columns if evidence.is_named_model(column) or _is_value_heading(column.heading)
    ]
    if named_columns and evidence.tool.name:
        return [column.index for column in named_columns]

    def may_be_prediction(column: Profile) -> bool:
        # A hyperparameter, such as a tree's depth, has a few values that repeat.
        if named_columns and column.has_repeats:
            return False
        return observed is None or bool(evidence.compare_scale(column, observed))

    values = [column for column in columns if column in named_columns or may_be_prediction(column)]
    return [column.index for column in values or columns[-1:]]


def _is_value_heading(heading: str) -> bool:
    return bool(heading) and (lexicon.is_bound(heading) or lexicon.is_generic_value(heading))


def _build_pivot(
    long_table: LongTable, evidence: Evidence, model_columns: list[int], observed_label: str = ""
) -> Pivot:
    """Return the Pivot on `model_columns`.

    Keys are chosen on the sample, then extended until they suit the whole table."""
    table = evidence.table
    rows = select_value_rows(RowSet(table), long_table.values)
    labels = long_table.combine_labels(rows, model_columns)
    candidates = long_table.list_key_candidates(model_columns)
    keys = long_table.choose_keys(model_columns)
    forecast_keys = []
    if observed_label:
        is_observed = rows.match_label(model_columns[0], observed_label)
        forecast_only_columns = [
            index for index in {*candidates, *keys} if _is_forecast_only(rows.get_codes(index), is_observed)
        ]
        forecasts = rows.select(~is_observed)
        keys = (
            choose_keys(forecasts.get_codes, labels.take(~is_observed), forecast_only_columns, keys)
            if forecast_only_columns
            else keys
        )
        forecast_keys = [index for index in keys if index in forecast_only_columns]
    keys = choose_keys(rows.get_codes, labels, candidates, keys)
    by_position = False
    case_labels = rows.combine_codes(keys) * labels
    if 4 * case_labels.duplicate_count > len(rows) and not any(evidence.profiles[index].is_key_like for index in keys):
        by_position = long_table.observed is None or not _is_matched_by_value(
            rows, case_labels, labels, keys, long_table.observed
        )
        keys = keys if by_position or long_table.observed is None else [*keys, long_table.observed]
    user_columns = [
        index for role, indexes in evidence.user_roles.items() if role is not Role.MODEL for index in indexes
    ]
    weights = [
        column.index
        for column in evidence.profiles
        if lexicon.is_case_attribute(column.heading) or lexicon.is_ambiguous_weight(column.heading)
    ]
    constants = [index for index in (long_table.observed, *user_columns, *weights) if index is not None]
    suffixes = _choose_value_suffixes(evidence, long_table.values, long_table.level is not None)
    return Pivot(
        tuple(model_columns),
        long_table.level,
        suffixes,
        tuple(sorted(keys)),
        tuple(constants),
        observed_label,
        tuple(forecast_keys),
        by_position,
    )


def _is_forecast_only(codes: Codes, is_observed: np.ndarray) -> bool:
    """Return whether the observed rows all have one label, such as a blank, that no forecast row has."""
    observed_codes = codes.codes[is_observed]
    return len(observed_codes) > 0 and bool(((codes.codes == observed_codes[0]) == is_observed).all())


def _is_matched_by_value(rows: RowSet, case_labels: Codes, labels: Codes, keys: list[int], observed: int) -> bool:
    """Return whether the models list the observed values in different orders, with no duplicates within a model."""
    outcomes = Codes.from_numbers(encode_values(rows.get_column(observed), True))
    has_same_order = (rows.combine_codes(keys) * case_labels.compute_occurrence_indexes()).is_determinant_of(outcomes)
    return not has_same_order and not (case_labels * outcomes).duplicate_count


def _choose_value_suffixes(evidence: Evidence, values: list[int], has_levels: bool) -> dict[int, str]:
    """Return each value column's heading suffix, so that `yhat` and `yhat_lower` become `rf` and `rf q10`."""
    table = evidence.table
    point_columns = [
        index for index in values if index not in evidence.quantiles and not lexicon.is_bound(table.headings[index])
    ]
    point_columns = [
        index for index in point_columns if evidence.is_named_model(evidence.profiles[index])
    ] or point_columns
    suffixes = {}
    for index in values:
        _, level = evidence.quantiles.get(index, ("", math.nan))
        heading = table.headings[index] or table.describe_column(index)
        if not (has_levels or math.isnan(level)):
            suffixes[index] = format_level(level)
        elif len(point_columns) == 1:
            suffixes[index] = heading.removeprefix(table.headings[point_columns[0]]).strip(" ._-")
        else:
            suffixes[index] = heading
    return suffixes


def _apply_pivot(
    derived_table: DerivedTable, pivot: Pivot, observed_column: int | None, are_labels_models: bool
) -> DerivedTable:
    """Apply `pivot`, and record the resulting keys, observed column and models.

    `are_labels_models` is whether every label names a model, rather than an attribute such as `Price`."""
    headings = derived_table.table.headings
    pivoted_table = derived_table.apply_operation(pivot)
    labels_by_heading = pivoted_table.table.pivot_labels
    observed = next(
        (heading for heading, label in labels_by_heading.items() if label == pivot.observed_label),
        derived_table.observed,
    )
    # A column that is neither a model's point forecast nor a quantile is left to the rules for any column.
    other_suffixes = tuple(
        f" {suffix}" for suffix in pivot.value_columns.values() if not _MODEL_SUFFIX_PATTERN.fullmatch(suffix)
    )
    # Only a column of labels that has rows of observed values may have rows of their errors too.
    error_labels = set(filter(lexicon.is_error, labels_by_heading.values())) if pivot.observed_label else set()
    models = [
        heading
        for heading, label in labels_by_heading.items()
        if heading != observed
        and label not in error_labels
        and (heading == label or not heading.endswith(other_suffixes))
    ]
    keys = [headings[index] for index in pivot.key_columns if index != observed_column]
    return replace(
        pivoted_table,
        keys=tuple(key for key in keys if key in pivoted_table.table.headings),
        observed=observed,
        models=tuple(models) if are_labels_models else (),
        consumed=(
            *derived_table.consumed,
            *(heading for heading in headings if heading not in pivoted_table.table.headings),
        ),
    )
