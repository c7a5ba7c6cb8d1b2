"""The check for training rows and test rows in one table."""

import re
from dataclasses import dataclass

import numpy as np

from regxl.cells.keys import encode_keys
from regxl.cells.labels import format_cell_label
from regxl.cells.text import format_count
from regxl.checks.context import CheckContext
from regxl.checks.formatting import format_subset_scores
from regxl.checks.result import Check, CheckResult, Severity
from regxl.core.cases import Mask
from regxl.options import NUMERIC_ROLES

# Patterns match a heading or label in lower case, without anything but its letters.
_SUFFIX = "(?:set|data|sample|period|rows?|split|flag|ind|indicator)?"
_TRAINING = "train(?:ing)?|insample"
_TEST = "test(?:ing)?|holdout|heldout|outofsample|oos"
_VALIDATION = "validation"
_TRAINING_LABEL = re.compile(f"(?:{_TRAINING}|trn|fit(?:ted|ting)?|estimation|calibration|learning|analysis){_SUFFIX}")
_TEST_LABEL = re.compile(f"(?:{_TEST}|tst|outoftime|oot|assessment|eval(?:uation)?|forecast){_SUFFIX}")
_VALIDATION_LABEL = re.compile(f"(?:{_VALIDATION}|val|valid|validate|dev){_SUFFIX}")
_TRAINING_FLAG = re.compile(f"(?:is|in|usedfor|usedin)?(?:{_TRAINING}){_SUFFIX}")
_TEST_FLAG = re.compile(f"(?:is|in|usedfor|usedin)?(?:{_TEST}|{_VALIDATION}){_SUFFIX}")
_SPLIT_HEADING = re.compile("(?:data)?(?:split|set|subset|sample|partition)(?:type|name|label)?|traintest(?:split)?")
_TRUE_LABELS = {"true", "yes", "y", "t", "1", "x"}
_FALSE_LABELS = {"false", "no", "n", "f", "0", ""}
_MAX_LABELS = 12
"""A column with more distinct labels than this is not a partition into training and test rows."""


@dataclass(frozen=True)
class _Split:
    column: int
    is_training: Mask
    is_test: Mask
    conditions: tuple[str, ...]
    """The values of `only` that select `is_test`."""


def check_training_rows(context: CheckContext) -> CheckResult | None:
    """Return a result if a column labels some scored rows as training rows and others as held out."""
    if split := _find_split(context):
        cell = context.get_first_cell(split.column, split.is_training)
        message = (
            f"{context.table.describe_column(split.column)} marks "
            f"{format_count(int(split.is_training.sum()), 'training row')}"
            f", from {cell}. A model has already seen its training "
            f"rows, so they favour overfitting. Score only the {format_count(int(split.is_test.sum()), 'test row')}. "
            f"{_format_scores(context, split)}"
        )
        return CheckResult(Check.TRAINING_ROWS, Severity.CONFIRM, message.strip(), {"only": split.conditions}, cell)
    unfiltered = context.unfiltered
    split = _find_split(unfiltered) if unfiltered else None
    if unfiltered and split and np.array_equal(unfiltered.rows[split.is_test], context.rows):
        message = f"Only the test rows are scored. {_format_scores(unfiltered, split)}"
        return CheckResult(Check.TRAINING_ROWS, Severity.INFO, message.strip())
    return None


def _format_scores(context: CheckContext, split: _Split) -> str:
    return format_subset_scores(context.dataset, {"training rows": split.is_training, "test rows": split.is_test})


def _find_split(context: CheckContext) -> _Split | None:
    table, numeric_columns = context.table, context.get_columns(*NUMERIC_ROLES)
    columns = [column for column in range(len(table.columns)) if column not in numeric_columns]
    # Sorting by heading makes the result independent of the column order.
    splits = (_read_split(context, column) for column in sorted(columns, key=table.headings.__getitem__))
    return next(filter(None, splits), None)


def _read_split(context: CheckContext, column: int) -> _Split | None:
    heading, cells = _normalize_label(context.table.headings[column]), context.table.columns[column]
    is_flag = _TRAINING_FLAG.fullmatch(heading) or _TEST_FLAG.fullmatch(heading)
    if not is_flag and not _may_hold_training_label(context, column):
        return None
    cells = cells.take(context.dataset.validation.get_case_rows())
    codes = encode_keys(cells)
    if codes.level_count > _MAX_LABELS:
        return None
    labels = {format_cell_label(cells, int(row)): code for code, row in enumerate(codes.first_rows) if row >= 0}
    training_labels, test_labels = _classify_flags(heading, sorted(labels)) if is_flag else ([], [])
    if not (training_labels and test_labels):
        training_labels, test_labels = _classify_labels(heading, sorted(labels))
    if not (training_labels and test_labels):
        return None
    is_training, is_test = (
        np.isin(codes.codes, [labels[label] for label in group]) for group in (training_labels, test_labels)
    )
    return _Split(
        column, is_training, is_test, tuple(f"{context.table.get_column_name(column)}={label}" for label in test_labels)
    )


def _may_hold_training_label(context: CheckContext, column: int) -> bool:
    """Return whether a text in `column` is a training label. A column with many distinct texts is not read."""
    cells = context.table.columns[column]
    if cells.codes is None:
        return False
    used_codes = np.flatnonzero(np.bincount(cells.codes[context.rows] + 1)[1:])
    # Spellings that differ in case or spacing have separate codes here.
    if len(used_codes) > 4 * _MAX_LABELS:
        return False
    return any(_TRAINING_LABEL.fullmatch(_normalize_label(str(cells.non_numbers[code]))) for code in used_codes)


def _classify_flags(heading: str, labels: list[str]) -> tuple[list[str], list[str]]:
    """Return the training labels and the test labels of a boolean column such as `is_train`."""
    true_labels = [label for label in labels if label.casefold() in _TRUE_LABELS]
    false_labels = [label for label in labels if label.casefold() in _FALSE_LABELS]
    if len(true_labels) + len(false_labels) < len(labels):
        return [], []
    return (true_labels, false_labels) if _TRAINING_FLAG.fullmatch(heading) else (false_labels, true_labels)


def _classify_labels(heading: str, labels: list[str]) -> tuple[list[str], list[str]]:
    """Return the training labels and the test labels. Validation rows are test rows only where there are no others."""
    training_labels, test_labels, validation_labels = (
        [label for label in labels if pattern.fullmatch(_normalize_label(label))]
        for pattern in (_TRAINING_LABEL, _TEST_LABEL, _VALIDATION_LABEL)
    )
    unknown_labels = [label for label in labels if label not in training_labels + test_labels + validation_labels]
    if _SPLIT_HEADING.fullmatch(heading):
        return training_labels, test_labels or validation_labels or unknown_labels
    # Beside other labels, "Training" and "Testing" are categories, as in a timesheet.
    return ([], []) if any(unknown_labels) else (training_labels, test_labels or validation_labels)


def _normalize_label(text: str) -> str:
    return re.sub(r"[\W\d_]+", "", text.casefold())
