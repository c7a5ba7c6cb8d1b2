"""Join inference for separate tables: the observed table, the model names, and the join operations."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from regxl.cells.row_set import RowSet
from regxl.cells.table import normalize_header
from regxl.dataset.operations.duplicates import describe_repeated_key
from regxl.inference import lexicon
from regxl.inference.ambiguity import Ambiguity
from regxl.inference.derived_table import DerivedTable
from regxl.inference.layout.case_keys import choose_keys, is_file_index
from regxl.inference.layout.join_keys import infer_join_keys
from regxl.inference.layout.long import pivot_long_table
from regxl.inference.profile import find_labels, find_measures, profile_columns
from regxl.inference.tools import find_tool
from regxl.options import NONE, SIDES, Keywords, LoadOptions, Role
from regxl.schema import VALUE_HEADING, Join, Rename, Sum

_MAX_PROPOSED_LABELS = 6
_MAX_SAMPLED_LABELS = 20


def infer_join(derived_tables: list[DerivedTable], options: LoadOptions, ambiguities: list[Ambiguity]) -> DerivedTable:
    """Join `derived_tables` into one, and append to `ambiguities`. Observed rows with no prediction are dropped."""
    observed_index, observed_heading = find_observed_table(derived_tables, options)
    observed_table = replace(derived_tables[observed_index], observed=observed_heading)
    observed_table = observed_table.apply_operation(
        Rename(tuple(text or f"Column {number}" for number, text in enumerate(observed_table.table.headings, 1)))
    )
    prediction_tables = []
    for derived_table in derived_tables[:observed_index] + derived_tables[observed_index + 1 :]:
        pairs, key_ambiguities = infer_join_keys(observed_table.table, derived_table.table, options)
        ambiguities += key_ambiguities
        keys = [observed_table.table.headings[index] for index, _ in pairs]
        renamed_table = _rename_keys(derived_table, keys, [index for _, index in pairs])
        prediction_tables.append(_add_keys(pivot_long_table(renamed_table, options, ambiguities, keys), keys))
        observed_table = _add_keys(observed_table, keys)
    if not observed_table.observed or len(_list_measures(observed_table)) > 1:
        observed_table = _add_keys(
            pivot_long_table(observed_table, options, ambiguities, observed_table.keys), list(observed_table.keys)
        )
    observed_table, predictions, *prediction_tables = _rename_value_columns(
        [observed_table, *prediction_tables], options
    )
    for derived_table in prediction_tables:
        predictions = _join_pair(predictions, derived_table, options, ambiguities, keeps_left_rows=True)
    _, is_absent_prediction_zero = SIDES[options.missing_as_zero or NONE]
    return _join_pair(observed_table, predictions, options, ambiguities, is_absent_prediction_zero)


def find_observed_table(derived_tables: list[DerivedTable], options: LoadOptions) -> tuple[int, str]:
    """Return the index of the table that holds the observed values, and their heading ("" if it is ambiguous)."""
    observed_name = normalize_header(options.get_name(Role.OBSERVED))

    def is_observed(text: str, default_predicate: Callable[[str], bool]) -> bool:
        return normalize_header(text) == observed_name if observed_name else default_predicate(text)

    measures = list(map(_list_measures, derived_tables))
    has_observed_title = [is_observed(table.title, lexicon.is_observed_title) for table in derived_tables]
    matches = [[text for text in headings if is_observed(text, lexicon.is_observed)] for headings in measures]
    best_index = max(
        range(len(measures)),
        key=lambda index: (has_observed_title[index], bool(matches[index]), -len(measures[index])),
    )
    if not (has_observed_title[best_index] or matches[best_index]):
        return _find_unnamed_observed_table(derived_tables, measures)
    if observed_name and matches[best_index]:
        return best_index, matches[best_index][0]
    is_only_match = has_observed_title[best_index] or sum(map(bool, matches)) == 1
    if is_only_match and len(measures[best_index]) == 1:
        return best_index, measures[best_index][0]
    return best_index, ""


def _find_unnamed_observed_table(derived_tables: list[DerivedTable], measures: list[list[str]]) -> tuple[int, str]:
    """Return the result of `find_observed_table` if no title and none of `measures` names the observed values."""
    # A competition's submissions have the heading of the one column of its data that they predict.
    widest_index = max(range(len(measures)), key=lambda index: len(measures[index]))
    other_headings = {text for index, headings in enumerate(measures) if index != widest_index for text in headings}
    if len(other_headings) == 1 and other_headings < set(measures[widest_index]):
        return widest_index, other_headings.pop()
    data_indexes = [index for index, table in enumerate(derived_tables) if not _has_prediction_heading(table)]
    if len(data_indexes) == 1 and len(measures[data_indexes[0]]) == 1:
        return data_indexes[0], measures[data_indexes[0]][0]
    return 0, ""


def _list_measures(derived_table: DerivedTable) -> list[str]:
    return [
        column.heading
        for column in find_measures(profile_columns(derived_table.table))
        if column.heading not in derived_table.keys
    ]


def _has_prediction_heading(derived_table: DerivedTable) -> bool:
    predicates = (lexicon.is_model_column, lexicon.is_level_column, lexicon.is_prediction)
    return any(predicate(heading) for heading in derived_table.table.headings for predicate in predicates)


def _add_keys(derived_table: DerivedTable, keys: list[str]) -> DerivedTable:
    return replace(derived_table, keys=tuple(dict.fromkeys([*keys, *derived_table.keys])))


def _rename_keys(derived_table: DerivedTable, keys: list[str], indexes: list[int]) -> DerivedTable:
    """Rename the columns `indexes` to `keys`, their headings in the observed table.

    Other clashing headings get a suffix."""
    normalized_keys = set(map(normalize_header, keys))
    headings = [
        f"{text} (2)" if normalize_header(text) in normalized_keys else text for text in derived_table.table.headings
    ]
    for key, index in zip(keys, indexes, strict=True):
        headings[index] = key
    return derived_table.apply_operation(Rename(tuple(headings)))


def _rename_value_columns(derived_tables: list[DerivedTable], options: LoadOptions) -> list[DerivedTable]:
    """Return `derived_tables` with `models` set and distinct model headings.

    The first table has the observed values."""
    measures = [
        [] if derived_table.table.pivot_labels else _list_measures(derived_table) for derived_table in derived_tables
    ]
    heading_counts = Counter(normalize_header(heading) for headings in measures for heading in headings)
    renamed_tables = []
    for derived_table, headings in zip(derived_tables, measures, strict=True):
        new_headings = _choose_value_names(derived_table, headings, heading_counts, options)
        models = [
            *derived_table.models,
            *(heading for heading in find_tool(derived_table.table.headings).models if heading in headings),
        ]
        # A joined table's only measure is a model if it takes the table's title, or if that title names a model.
        is_named = bool(new_headings) or lexicon.is_model_name(derived_table.title)
        if derived_tables[0].observed and not derived_table.observed and len(headings) == 1 and is_named:
            models += headings
        derived_table = derived_table.apply_operation(
            Rename(tuple(new_headings.get(heading, heading) for heading in derived_table.table.headings))
        )
        models = [new_headings.get(heading, heading) for heading in dict.fromkeys(models)]
        renamed_tables.append(
            replace(
                derived_table,
                observed=new_headings.get(derived_table.observed, derived_table.observed),
                models=tuple(models),
            )
        )
    return renamed_tables


def _choose_value_names(
    derived_table: DerivedTable, headings: list[str], heading_counts: Counter[str], options: LoadOptions
) -> dict[str, str]:
    """Return new headings, based on the table's title, for generic `headings` such as `value` and for shared ones."""
    user_names = set(map(normalize_header, (*options[Role.OBSERVED], *options[Role.MODEL])))
    names = {}
    for heading in headings:
        is_shared = heading_counts[normalize_header(heading)] > 1
        # A model needs a name, but the observed values are renamed only from the default heading of Melt.
        is_nameless = (
            heading == VALUE_HEADING if heading == derived_table.observed else lexicon.is_generic_value(heading)
        )
        is_generic = (is_shared or is_nameless) and normalize_header(heading) not in user_names
        if len(headings) == 1 and (is_generic or normalize_header(derived_table.title) in user_names):
            names[heading] = derived_table.title
        elif is_shared and lexicon.is_model_name(heading):
            names[heading] = f"{derived_table.title} {heading}"
    return names


def _join_pair(
    left: DerivedTable, right: DerivedTable, options: LoadOptions, ambiguities: list[Ambiguity], keeps_left_rows: bool
) -> DerivedTable:
    keys = [key for key in left.keys if key in right.keys]
    left, left_keys = _resolve_duplicate_keys(left, right, keys, options, ambiguities)
    right, right_keys = _resolve_duplicate_keys(right, left, keys, options, ambiguities)
    observed = left.observed or next(filter(lexicon.is_observed, left.table.headings), "")
    join = Join(tuple(keys), (left.title, right.title), (*left_keys, *right_keys), keeps_left_rows, observed)
    joined_table = left.apply_operation(join, [right])
    right_models = [
        f"{right.title} {heading}" if heading in left.table.headings else heading for heading in right.models
    ]
    return replace(
        joined_table,
        title=f"{left.title} and {right.title}",
        keys=tuple(dict.fromkeys([*left.keys, *right.keys, *join.extra_keys])),
        observed=left.observed or right.observed,
        models=tuple(heading for heading in (*left.models, *right_models) if heading in joined_table.table.headings),
        consumed=left.consumed + right.consumed,
    )


def _resolve_duplicate_keys(
    derived_table: DerivedTable,
    other: DerivedTable,
    keys: list[str],
    options: LoadOptions,
    ambiguities: list[Ambiguity],
) -> tuple[DerivedTable, list[str]]:
    """Return `derived_table`, summed if it is finer than `other`, and the extra keys that make its rows unique.

    An observed value may join to several horizons, and a lookup row to many cases. Any other duplicate of `keys`
    appends to `ambiguities`."""
    table, rows = derived_table.table, RowSet(derived_table.table)
    shared_keys = [table.headings.index(key) for key in keys]
    if not keys or not rows.combine_codes(shared_keys).duplicate_count:
        return derived_table, []
    labels = [column.index for column in find_labels(profile_columns(table)) if not is_file_index(column)]
    candidates = [index for index in labels if rows.get_codes(index).duplicate_count]
    user_keys = [index for name in options[Role.KEY] if (index := table.find_optional_column(name)) is not None]
    chosen_keys = choose_keys(
        rows.get_codes, rows.combine_codes([]), candidates, list(dict.fromkeys(shared_keys + user_keys))
    )
    extra_keys = [index for index in chosen_keys if index not in shared_keys]
    repetition_keys = (
        []
        if derived_table.observed
        else [index for index in extra_keys if index in user_keys or _is_repetition_key(rows, index)]
    )
    finer_keys = [index for index in extra_keys if index not in repetition_keys]
    has_duplicates = bool(rows.combine_codes(chosen_keys).duplicate_count)
    needs_sum = bool(options[Role.SUM_TO]) if has_duplicates else bool(finer_keys)
    if not needs_sum or _is_lookup_table(other, derived_table):
        return derived_table, [table.headings[index] for index in extra_keys]
    sum_keys = [*shared_keys, *repetition_keys]
    if not options[Role.SUM_TO]:
        ambiguities.append(_build_repeat_ambiguity(derived_table, rows, sum_keys, finer_keys))
    return _sum_table(derived_table, sum_keys, options), [table.headings[index] for index in repetition_keys]


def _is_lookup_table(derived_table: DerivedTable, other: DerivedTable) -> bool:
    """Return whether `derived_table` holds only attributes of the cases of `other`, which allows a one-to-many join."""
    measures = _list_measures(derived_table)
    is_scored = any(lexicon.is_observed(heading) or lexicon.is_model_name(heading) for heading in measures)
    if derived_table.observed or derived_table.models or is_scored:
        return False
    # If `other` has only one measure, the measures of this table are the observed values or the predictions.
    return not measures or len(_list_measures(other)) > 1


def _is_repetition_key(rows: RowSet, index: int) -> bool:
    return lexicon.is_repetition_key(rows.table.headings[index], rows.list_labels(index, _MAX_SAMPLED_LABELS))


def _sum_table(derived_table: DerivedTable, keys: list[int], options: LoadOptions) -> DerivedTable:
    headings = derived_table.table.headings
    value_columns = [headings.index(heading) for heading in _list_measures(derived_table)]
    value_columns += [index for index, heading in enumerate(headings) if lexicon.is_exposure(heading)]
    is_missing_zero = SIDES[options.missing_as_zero or NONE][0 if derived_table.observed else 1]
    summed_table = derived_table.apply_operation(
        Sum(tuple(keys), tuple(value_columns), derived_table.title, is_missing_zero, options.missing_value)
    )
    return replace(summed_table, keys=tuple(key for key in derived_table.keys if key in summed_table.table.headings))


def _build_repeat_ambiguity(
    derived_table: DerivedTable, rows: RowSet, keys: list[int], finer_keys: list[int]
) -> Ambiguity:
    headings = derived_table.table.headings
    candidates: list[Keywords] = [{"sum_to": tuple(headings[index] for index in keys)}]
    if len(finer_keys) == 1 and rows.get_codes(finer_keys[0]).level_count <= _MAX_PROPOSED_LABELS:
        if not derived_table.observed:
            candidates.append({"model_column": (headings[finer_keys[0]],)})
        candidates += [{"only": (f"{headings[finer_keys[0]]}={label}",)} for label in rows.list_labels(finer_keys[0])]
    example = describe_repeated_key(rows, rows.combine_codes(keys), keys)
    key_names = derived_table.table.describe_columns(finer_keys)
    reason = f"{derived_table.title} has a row for each {key_names}, and the other table has not. {example}"
    return Ambiguity("sum_to", tuple(candidates), reason)
