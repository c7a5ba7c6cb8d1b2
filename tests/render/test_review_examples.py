"""The sentences that docs/reviews.md quotes are on page one of the reports that its commands write."""

import re
import shlex

import pandas as pd
import pytest

from tests.cli_runner import run_cli
from tests.render.page_one import assert_page_one_meets_limits
from tests.render.sheet_reader import SheetReader
from tests.support import ROOT, get_shared_path


def load_motor_reviews():
    headings = {"policy_row": "Policy", "area": "Area", "agecat": "Age band", "exposure": "Exposure"}
    headings |= {"numclaims": "Claim count", "claim_cost": "Incurred", "flat": "Flat", "glm": "GLM", "gbm": "GBM"}
    data = pd.read_csv(get_shared_path("data/datacar_holdout.csv"))[list(headings)].rename(columns=headings)
    return data[:4000], data


def load_parts_reviews():
    versions = {"actual": "Actual", "naive": "Naive", "ma12": "MA12", "ses": "SES"}
    data = pd.read_csv(get_shared_path("data/carparts_holdout.csv")).rename(columns={"sku": "Part", **versions})
    long = data.melt(["Part", "month"], list(versions.values()), "Version")
    wide = long.pivot_table("value", ["Part", "Version"], "month", sort=False).reset_index()
    return wide.drop(columns="2002-03"), wide


@pytest.mark.parametrize(
    ("heading", "load_reviews"), [("A tariff", load_motor_reviews), ("A demand forecast", load_parts_reviews)]
)
def test_quotes_are_on_page_one(heading, load_reviews, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    section = (ROOT / "docs" / "reviews.md").read_text("utf-8").partition(f"## {heading}\n")[2].partition("\n##")[0]
    reviews = section.split("```\nregxl ")[1:]
    assert "\n> " in section
    for review, data in zip(reviews, load_reviews(), strict=True):
        arguments = shlex.split(review.splitlines()[0])
        data.to_csv(arguments[1], index=False)
        status, _, errors = run_cli(*arguments)
        assert status == 0, errors
        report = SheetReader(arguments[-1])
        assert_page_one_meets_limits(report)
        for quote in re.findall(r"(?:^> .*\n)+", review, re.MULTILINE):
            assert " ".join(quote.replace("> ", "").split()) in " ".join(report.page_one_text.split())
