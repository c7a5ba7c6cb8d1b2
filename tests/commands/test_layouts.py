"""Long, wide, separate and quantile data through Compare models and Refresh."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from regxl.render.sheet import check_sources
from tests.commands.fake_host import FakeHost
from tests.layouts.holdouts import Holdout
from tests.layouts.test_every_layout import LAYOUTS

WORKBOOK_LAYOUTS = [
    "long_under_any_heading",
    "wide_under_years_and_months",
    "wide_as_a_planner_keeps_it",
    "blocks_side_by_side_with_their_own_labels",
    "stacked_blocks",
    "a_wide_sheet_each",
    "truth_and_predictions_on_two_sheets",
]


def list_rows(frame):
    return [list(frame.columns), *frame.to_numpy().tolist()]


def compute_expected_maes(holdout):
    return approx({model: scores[0] for model, scores in holdout.compute_expected_scores().items()})


@pytest.mark.parametrize("layout", WORKBOOK_LAYOUTS)
def test_each_layout_is_compared_refreshed_and_corrected(layout, tmp_path):
    holdout = Holdout.generate(1)
    host = FakeHost.from_file(LAYOUTS[layout](holdout, tmp_path))
    sheet = host.compare_models(list(host.sheets)[-1], 4, 2)
    assert sheet.mae == compute_expected_maes(holdout)
    removed_model = holdout.models[0]
    del holdout.values[removed_model]
    assert sheet.refresh({removed_model: "No role"}).refresh().mae == compute_expected_maes(holdout)


def test_periods_and_series_of_a_wide_table_can_be_groups_and_filters():
    holdout = Holdout.generate(1)
    sheet = FakeHost(Plan=holdout.build_wide_rows()).compare_models()
    grouped_sheet = sheet.refresh({"SKU": "Groups"})
    assert sorted(grouped_sheet.findings.cases.groups.names) == holdout.skus
    holdout.values = {name: values[:2] for name, values in holdout.values.items()}
    assert grouped_sheet.refresh(only="SKU=P-0; SKU=P-1").refresh().mae == compute_expected_maes(holdout)


def test_one_role_edit_replaces_the_cluster_column():
    frame = Holdout.generate(1, 6, 8).build_side_by_side_frame()
    frame["Family"] = frame.SKU.map(lambda sku: "ABC"[int(sku[-1]) % 3])
    sheet = FakeHost(Data=list_rows(frame)).compare_models()
    assert sheet.roles["SKU"] == "Clusters"
    changed_sheet = sheet.refresh({"Family": "Clusters"})
    assert (changed_sheet.get_setting("clusters"), changed_sheet.roles["SKU"]) == ("Family", "Key")
    assert sheet.refresh({"SKU": "Groups"}).findings.dependence.clusters == "SKU"


def test_observed_label_can_be_swapped_with_a_model():
    holdout = Holdout.generate(1)
    sheet = FakeHost(Plan=holdout.build_wide_rows()).compare_models()
    model = holdout.models[0]
    observed = holdout.values.pop(model)
    expected = {name: np.abs(observed - values).mean() for name, values in holdout.values.items()}
    assert sheet.refresh({model: "Observed"}).refresh().mae == approx(expected)


def test_sheet_setting_adds_or_replaces_tables():
    holdout = Holdout.generate(1)
    frame = holdout.build_side_by_side_frame()
    model = holdout.models[-1]
    tables = {"Early": frame[:17], "Late": frame[17:]}
    sheet = FakeHost(**{name: list_rows(table) for name, table in tables.items()}).compare_models("Early")
    assert sheet.refresh(sheet=f"{sheet.get_setting('sheet')}; late").refresh().mae == compute_expected_maes(holdout)
    assert sheet.refresh(sheet="Late").mae[model] == approx((frame.Actual - frame[model])[17:].abs().mean())


def test_quantile_columns_are_scored_as_one_model():
    rng = np.random.default_rng(0)
    level = rng.uniform(50, 150, 40)
    frame = pd.DataFrame({"Actual": level + rng.normal(0, 8, 40), "q10": level - 9, "q50": level, "q90": level + 9})
    errors = frame.Actual.to_numpy()[:, None] - frame[["q10", "q50", "q90"]].to_numpy()
    wis = 2 * np.maximum([0.1, 0.5, 0.9] * errors, [-0.9, -0.5, -0.1] * errors).mean()
    sheet = FakeHost(Data=list_rows(frame)).compare_models().refresh(priority="WIS")
    assert sheet.findings.rankings["WIS"].scores["Quantile forecast"] == approx(wis)


def test_check_section_explains_why_it_has_no_formulas(monkeypatch):
    sheet = FakeHost(Plan=Holdout.generate(1, 3, 4).build_wide_rows()).compare_models()
    sheet.host.draws_reports = True
    summed_sheet = sheet.refresh(sum_to="SKU")
    monkeypatch.setattr(check_sources, "MAX_STORED_CELLS", 20)
    for rendered_sheet, reason in ((summed_sheet, "sums of rows"), (sheet.refresh(), "more than 20 values")):
        assert reason in rendered_sheet.text and not rendered_sheet.rendered.formulas
