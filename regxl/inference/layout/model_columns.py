"""Inference of the columns whose labels name the models of a long table. The same cases recur under each label."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from regxl.cells.keys import Codes
from regxl.cells.row_set import RowSet
from regxl.inference import lexicon
from regxl.inference.ambiguity import Ambiguity
from regxl.inference.finder.kinds import estimate_numbers
from regxl.inference.layout.case_keys import choose_keys, count_matched_rows, rank_key_candidates
from regxl.inference.profile import ColumnType, Profile
from regxl.inference.tools import find_tool
from regxl.limits import MAX_MODELS
from regxl.options import NONE, Keywords
from regxl.schema import SOURCE_HEADING

_MIN_COMPARED_ROWS = 12
"""Fewer observed values may agree by chance, if they are small counts."""
_MIN_RECURRING_SHARE = 0.65
"""In any data set, some rows differ in only one input. If the labels are models, most cases recur."""
_MIN_AGREEING_SHARE = 0.25
"""Above this share, disagreeing observed values are data errors for the loader to report, not different cases."""


class _Verdict(Enum):
    NO = auto()
    MAYBE = auto()
    YES = auto()


@dataclass(frozen=True)
class _Recurrence:
    """Statistics of the rows whose case first occurs under another label."""

    cases: Codes
    row_count: int
    is_frequent: bool
    """Whether `row_count` is large enough for the labels to be models."""
    compared_count: int
    agreeing_count: int
    """The number of compared rows whose observed value equals that of the case's first row."""


@dataclass(frozen=True)
class LongTable:
    """A table that may be long, with the known roles of its columns as indexes."""

    rows: RowSet
    """A sample of the rows that hold a prediction."""
    profiles: list[Profile]
    values: list[int]
    observed: int | None
    level: int | None
    required_keys: list[int]
    has_fixed_keys: bool
    """Whether the user named the keys, so that no others are inferred."""

    def list_key_candidates(self, model_columns: list[int]) -> list[int]:
        excluded = {*self.values, *model_columns, self.observed, self.level} - {None}
        return [] if self.has_fixed_keys else rank_key_candidates(self.profiles, excluded)  # type: ignore[arg-type]

    def combine_labels(self, rows: RowSet, model_columns: list[int]) -> Codes:
        return rows.combine_codes(model_columns if self.level is None else [*model_columns, self.level])

    def choose_keys(self, model_columns: list[int]) -> list[int]:
        labels = self.combine_labels(self.rows, model_columns)
        return choose_keys(self.rows.get_codes, labels, self.list_key_candidates(model_columns), self.required_keys)

    def encode_cases(self, model_columns: list[int]) -> Codes:
        """Return a code for each case and quantile level."""
        return self.combine_labels(self.rows, self.choose_keys(model_columns))


def infer_model_columns(table: LongTable, ambiguities: list[Ambiguity]) -> list[int]:
    """Return the columns that name the models, and add to `ambiguities` if any is ambiguous."""
    verdicts = {column: _classify_column(table, column) for column in table.profiles if _is_candidate(table, column)}
    model_columns = _drop_redundant_columns(
        table, [column for column, verdict in verdicts.items() if verdict is _Verdict.YES]
    )
    ambiguous_columns = [column for column, verdict in verdicts.items() if verdict is _Verdict.MAYBE]
    if model_columns and _has_few_shared_cases(table, model_columns):
        ambiguities.append(_build_ambiguity(table, model_columns, [model_columns, []]))
        return model_columns
    if model_columns:
        keys = table.choose_keys(model_columns)
        ambiguous_columns = [column for column in ambiguous_columns if column.index in keys]
    if not ambiguous_columns:
        return model_columns
    first_column = ambiguous_columns[0]
    choices = [[*model_columns, column.index] for column in ambiguous_columns]
    is_likely_model = _is_named_as_models(table, first_column) or not (
        lexicon.is_segment(first_column.heading) or len(table.values) > 1
    )
    choices.insert(min(len(choices), 2) if is_likely_model else 0, model_columns)
    ambiguities.append(_build_ambiguity(table, [column.index for column in ambiguous_columns], choices))
    return choices[0]


def _build_ambiguity(table: LongTable, indexes: list[int], choices: list[list[int]]) -> Ambiguity:
    """Return the ambiguity of the columns `indexes`. Each of `choices` is a set of columns that may name the models."""
    source, first_column = table.rows.table, table.profiles[indexes[0]]
    candidates: list[Keywords] = [
        {"model_column": tuple(map(source.get_column_name, choice)) or (NONE,)} for choice in choices
    ]
    if (
        table.level is None
        and len(first_column.values)
        and 0 < first_column.values.min() < first_column.values.max() < 1
    ):
        candidates.insert(1, {"quantile_column": (source.get_column_name(first_column.index),)})
    reason = f"The labels of {source.describe_columns(indexes)} may name models, or only describe the cases."
    return Ambiguity("model_column", tuple(candidates), reason)


def _has_few_shared_cases(table: LongTable, indexes: list[int]) -> bool:
    """Return whether too few cases recur under the combined labels of the columns `indexes`."""
    if table.observed is None:
        return False
    observed = estimate_numbers(table.rows.get_column(table.observed))
    return not _measure_recurrence(table, indexes, table.rows.combine_codes(indexes), observed).is_frequent


def _list_labels(table: LongTable, column: Profile) -> list[str]:
    return table.rows.list_labels(column.index, MAX_MODELS) if column.type is ColumnType.TEXT else []


def _is_candidate(table: LongTable, column: Profile) -> bool:
    if column.index in (*table.values, *table.required_keys, table.observed, table.level) or column.is_date:
        return False
    if column.level_count <= 1 or lexicon.is_case_attribute(column.heading) or lexicon.is_error(column.heading):
        return False
    is_text = column.type is ColumnType.TEXT
    has_repeats = column.has_repeats or (is_text and column.level_count < len(column.numbers))
    if not has_repeats or (column.level_count > MAX_MODELS and not lexicon.is_model_column(column.heading)):
        return False
    return not lexicon.is_repetition_key(column.heading, _list_labels(table, column))


def _is_named_as_models(table: LongTable, column: Profile) -> bool:
    """Return whether the heading or labels of `column`, or a known tool, indicate that it names models."""
    if lexicon.is_model_column(column.heading) or column.heading == SOURCE_HEADING:
        return True
    if column.type is not ColumnType.TEXT:
        return find_tool(table.rows.table.headings).other_numbers == "settings" and not column.is_key_like
    return not lexicon.is_segment(column.heading) and lexicon.are_model_names(_list_labels(table, column))


def _classify_column(table: LongTable, column: Profile) -> _Verdict:
    """Return whether the labels of `column` name models."""
    labels = table.rows.get_codes(column.index)
    is_named = _is_named_as_models(table, column)
    if table.observed is None:
        # In a full factorial table, each case recurs under the labels of every column, so only names are evidence.
        has_matches = is_named and count_matched_rows(table.encode_cases([column.index]), labels) > 0
        return _Verdict.YES if has_matches else _Verdict.NO
    observed = estimate_numbers(table.rows.get_column(table.observed))
    if not is_named and count_matched_rows(Codes.from_numbers(observed), labels) < _compute_min_recurring_count(labels):
        return _Verdict.NO
    recurrence = _measure_recurrence(table, [column.index], labels, observed)
    if is_named:
        return _classify_named_column(table, column, recurrence)
    profile = table.profiles[table.observed]
    is_continuous = _MIN_COMPARED_ROWS * profile.level_count >= len(profile.values)
    min_compared_count = 1 if is_continuous else _MIN_COMPARED_ROWS
    if not recurrence.is_frequent or recurrence.compared_count < min_compared_count:
        return _Verdict.NO
    if recurrence.agreeing_count < _MIN_RECURRING_SHARE * recurrence.compared_count:
        return _Verdict.NO
    is_typical = (
        column.type is ColumnType.TEXT and not lexicon.is_segment(column.heading) and _has_one_prediction(table)
    )
    is_confirmed = recurrence.agreeing_count == recurrence.compared_count >= _MIN_COMPARED_ROWS
    return _Verdict.YES if is_typical and is_confirmed and not _is_repetition_alias(table, labels) else _Verdict.MAYBE


def _classify_named_column(table: LongTable, column: Profile, recurrence: _Recurrence) -> _Verdict:
    """Return whether the labels of `column` name models, given that its heading, its labels or a tool indicate so."""
    has_model_labels = lexicon.are_model_names(_list_labels(table, column))
    has_conflicts = recurrence.agreeing_count < recurrence.compared_count
    if not recurrence.row_count or recurrence.agreeing_count < _MIN_AGREEING_SHARE * recurrence.compared_count:
        # Each series may have only its best-fitting model.
        return _Verdict.MAYBE if has_model_labels and lexicon.is_model_column(column.heading) else _Verdict.NO
    if has_model_labels and lexicon.is_model_column(column.heading):
        return _Verdict.YES
    # Extracts that overlap repeat the predictions too.
    is_overlap = column.heading == SOURCE_HEADING and recurrence.cases.is_determinant_of(
        table.rows.combine_codes(table.values)
    )
    if is_overlap or (has_conflicts and not has_model_labels):
        return _Verdict.MAYBE
    is_certain = (
        lexicon.is_model_column(column.heading) or column.heading == SOURCE_HEADING or _has_one_prediction(table)
    )
    return _Verdict.YES if is_certain else _Verdict.MAYBE


def _has_one_prediction(table: LongTable) -> bool:
    return sum(not lexicon.is_bound(table.profiles[index].heading) for index in table.values) == 1


def _is_repetition_alias(table: LongTable, labels: Codes) -> bool:
    """Return whether `labels` correspond one-to-one to a column of horizons or folds."""
    repetition_codes = [
        table.rows.get_codes(column.index)
        for column in table.profiles
        if not column.is_measure and lexicon.is_repetition_key(column.heading)
    ]
    return any(
        codes.level_count == labels.level_count and codes.is_determinant_of(labels) for codes in repetition_codes
    )


def _match_cases(cases: Codes, labels: Codes, observed: np.ndarray) -> Codes:
    """Return `cases`, refined if the keys are not unique: by `observed` if it is distinct, or else by position."""
    case_labels, outcomes = cases * labels, Codes.from_numbers(observed)
    if 4 * case_labels.duplicate_count <= len(labels) or (cases.level_count > 1 and cases.is_determinant_of(outcomes)):
        return cases
    if not (case_labels * outcomes).duplicate_count and count_matched_rows(cases * outcomes, labels):
        return cases * outcomes
    return cases * case_labels.compute_occurrence_indexes()


def _compute_min_recurring_count(labels: Codes) -> float:
    """Return the minimum number of recurring rows for `labels` to be models. The largest label's rows cannot recur."""
    return _MIN_RECURRING_SHARE * (len(labels) - int(labels.sizes.max()))


def _measure_recurrence(table: LongTable, indexes: list[int], labels: Codes, observed: np.ndarray) -> _Recurrence:
    """Match the cases across `labels`, the codes of the columns `indexes`, and compare their `observed` values.

    The most frequent observed value, often 0, would agree by chance, so a pair of those is not compared."""
    cases = _match_cases(table.encode_cases(indexes), labels, observed)
    first_rows = cases.first_rows[cases.codes]
    outcomes = Codes.from_numbers(observed)
    is_recurring = labels.codes != labels.codes[first_rows]
    is_compared = is_recurring & ~np.isnan(observed + observed[first_rows])
    if outcomes.sizes.max() > min(2 * labels.level_count, len(observed) - 1):
        is_mode = outcomes.codes == np.argmax(outcomes.sizes)
        is_compared &= ~(is_mode & is_mode[first_rows])
    is_equal = np.isclose(observed, observed[first_rows], rtol=1e-6, atol=0)
    row_count = int(is_recurring.sum())
    is_frequent = row_count >= _compute_min_recurring_count(labels)
    return _Recurrence(cases, row_count, is_frequent, int(is_compared.sum()), int((is_compared & is_equal).sum()))


def _drop_redundant_columns(table: LongTable, columns: list[Profile]) -> list[int]:
    """Return the indexes of `columns`, without any that the others determine.

    Several hyperparameters, such as `alpha` and `lambda`, may identify a model together."""
    indexes = [column.index for column in columns]
    if len(indexes) <= 1:
        return indexes
    cases = table.encode_cases(indexes)

    def rank_as_name(column: Profile) -> tuple[int, ...]:
        return lexicon.is_model_column(column.heading), column.type is ColumnType.TEXT, column.level_count

    for column in sorted(columns, key=rank_as_name):
        other_indexes = [index for index in indexes if index != column.index]
        if other_indexes and (cases * table.rows.combine_codes(other_indexes)).is_determinant_of(
            table.rows.get_codes(column.index)
        ):
            indexes = other_indexes
    return indexes
