"""The defined names with which the reviewer's check reproduces the scored values."""

from types import SimpleNamespace as Stub

import numpy as np
import pytest
from xlsxwriter import Workbook

from regxl.options import Role
from regxl.render.sheet.check_sources import SourceNames, UncheckableError
from regxl.render.sheet.context import HostAdditions
from regxl.render.sheet.page import Page
from regxl.render.sheet.styles import Styles


class SchemaStub(Stub):
    def __getitem__(self, role):
        return (2,) if role in self.roles else ()


def create_source_names(**attributes):
    """Return a SourceNames with `attributes`, without running its constructor."""
    names, workbook = SourceNames.__new__(SourceNames), Workbook()
    vars(names).update(additions=HostAdditions(), page=Page(workbook, Styles(workbook), "Report", [100]), **attributes)
    return names


def define_adjusted_values(value_names, **overrides):
    defaults = {"roles": (), "exposure_unit": 1, "amount_columns": (), "cap": None, "rebase": False}
    names = create_source_names(
        column_schema=SchemaStub(**defaults | {"has_signed_errors": False} | overrides),
        columns={"observed": 0, "model_1": 1},
        dataset=Stub(model_columns=(1,)),
    )
    names._define_adjusted_values(value_names)
    return names.additions


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"cap": 5}, "=IF(y>5,5,y)"),
        ({"cap": 5, "roles": [Role.EXPOSURE]}, "=IF(y>5/check_weight,5/check_weight,y)"),
        ({"amount_columns": (0,), "exposure_unit": 12}, "=y/check_weight*12"),
    ],
)
def test_observed_values_are_adjusted(overrides, expected):
    additions = define_adjusted_values({"observed": "y", "model_1": "p"}, **overrides)
    assert dict(additions.names) == {"check_observed": expected, "check_model_1": "=p"}


def test_signed_errors_are_negated_predictions_of_zero():
    additions = define_adjusted_values({"model_1": "e"}, has_signed_errors=True)
    assert dict(additions.names) == {"check_observed": "=0*check_used", "check_model_1": "=-e"}


def test_unweighted_rebase_factor_is_the_ratio_of_totals():
    additions = define_adjusted_values({"observed": "y", "model_1": "p"}, rebase=True)
    assert additions.formulas == [("Z2", "=SUM(IF(check_used,check_observed))/SUM(IF(check_used,p))", True)]


@pytest.mark.parametrize(("filters", "expected"), [(["REGION"], [0]), (["Sales", "C"], [1, 2]), ([], [])])
def test_filter_column_is_found_by_heading_name_or_letter(filters, expected):
    table = Stub(
        headings=["Region", "", "Year"],
        get_column_name=["Region", "Sales", "Year"].__getitem__,
        get_column_letter="ABC".__getitem__,
    )
    assert create_source_names(table=table, controls=Stub(filters=filters))._find_filter_columns() == expected


@pytest.mark.parametrize(("counts", "reason"), [((200_001, 1), "200,000 values"), ((1, 4_001), "4,000 columns")])
def test_size_limits_are_inclusive(counts, reason):
    names = create_source_names()
    names._check_size(200_000, 4_000)
    with pytest.raises(UncheckableError, match=reason):
        names._check_size(*counts)


def test_too_many_runs_of_excluded_rows_are_uncheckable():
    with pytest.raises(UncheckableError, match="more than 10,000"):
        create_source_names()._build_mask_formula(np.arange(20_001) % 2 == 0, None)


def test_labels_are_copied_unless_the_file_would_round_them():
    cells = ["North", True, 1.5, 0.1 + 0.2, None]
    area = Stub(width=1, height=5, get_column=lambda index: Stub(get_cell=cells.__getitem__))
    names = create_source_names()
    reference = names._store_labels("Labels", area, np.ones((5, 1), np.bool_))
    assert reference.relative_address == "Z2:Z6"
    stored_types = {row: type(columns[25]).__name__ for row, columns in names.page.sheet.table.items()}
    assert stored_types == {0: "String", 1: "String", 2: "Boolean", 3: "Number"}
