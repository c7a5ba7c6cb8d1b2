"""A generated holdout that converts to each supported layout, and helpers that write and score tables."""

import datetime
from dataclasses import dataclass

import numpy as np
import openpyxl
import pandas as pd
import pytest

import regxl
from regxl.api.tables import build_sources
from regxl.confirmation import ConfirmationRequest, load_or_confirm
from regxl.options import read_options


@dataclass
class Holdout:
    skus: list
    months: list
    values: dict
    """A matrix of SKUs by months for `Actual`, which comes first, and for each model."""
    rng: np.random.Generator

    @classmethod
    def generate(cls, seed, sku_count=None, month_count=None, models=None):
        """Return a random holdout. Its SKUs are text for an odd `seed`, and integers for an even one."""
        rng = np.random.default_rng(seed)
        shape = sku_count or int(rng.integers(3, 9)), month_count or int(rng.integers(4, 13))
        level = rng.uniform(20, 400, (shape[0], 1)) * rng.uniform(0.7, 1.3, shape)
        decimals = int(rng.choice([0, 2]))
        names = models or list(rng.choice(["ETS", "ARIMA", "Planner", "Theta", "Consensus"], 3, replace=False))
        values = {str(name): (level * rng.normal(1, 0.08, shape)).round(decimals) for name in ["Actual", *names]}
        labels = [f"P-{index}" for index in range(shape[0])] if seed % 2 else list(range(1001, 1001 + shape[0]))
        return cls(
            labels, [datetime.date(2024 + index // 12, index % 12 + 1, 1) for index in range(shape[1])], values, rng
        )

    @property
    def models(self):
        return list(self.values)[1:]

    def compute_expected_scores(self):
        """Return the MAE and the RMSE of each model."""
        errors = {name: self.values["Actual"] - self.values[name] for name in self.models}
        return {name: [np.abs(error).mean(), np.sqrt((error**2).mean())] for name, error in errors.items()}

    def shuffle_rows(self, frame):
        return frame.iloc[self.rng.permutation(len(frame))].reset_index(drop=True)

    def build_side_by_side_frame(self):
        keys = {"SKU": np.repeat(self.skus, len(self.months)), "Month": list(map(str, self.months)) * len(self.skus)}
        return self.shuffle_rows(pd.DataFrame(keys | {name: matrix.ravel() for name, matrix in self.values.items()}))

    def build_long_frame(self, label="Model"):
        return self.shuffle_rows(
            self.build_side_by_side_frame().melt(["SKU", "Month", "Actual"], var_name=label, value_name="Forecast")
        )

    def build_observed_rows_frame(self):
        return self.shuffle_rows(
            self.build_side_by_side_frame().melt(["SKU", "Month"], var_name="Measure", value_name="Units")
        )

    def build_block_rows(self, name):
        return [
            [self.skus[index], *self.values[name][index].tolist()] for index in self.rng.permutation(len(self.skus))
        ]

    def build_wide_rows(self, periods=None, has_merged_labels=False):
        """Return a wide table with a row per SKU and measure. With `has_merged_labels`, each SKU is written once."""
        rows = [
            [None if has_merged_labels and measure_index else sku, name, *matrix[index].tolist()]
            for index, sku in enumerate(self.skus)
            for measure_index, (name, matrix) in enumerate(self.values.items())
        ]
        order = range(len(rows)) if has_merged_labels else self.rng.permutation(len(rows))
        return [["SKU", "Measure", *(periods or self.months)], *(rows[index] for index in order)]


def write_table_csv(path, table):
    """Write `table`, a DataFrame or a list of rows with a header, and return `path`."""
    frame = table if hasattr(table, "to_csv") else pd.DataFrame(table[1:], columns=table[0], dtype=object)
    frame.to_csv(path, index=False)
    return path


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in [list(rows.columns), *rows.to_numpy().tolist()] if hasattr(rows, "columns") else rows:
            sheet.append(row)
    workbook.save(path)
    return path


def load_source(source, proposal_count=3, **options):
    return load_or_confirm(build_sources(source), read_options(options)[0], proposal_count)


def get_maes(source, **options):
    return regxl.compare_table(source, **options).scores.loc["MAE"].to_dict()


def get_error_message(source, **options):
    with pytest.raises(regxl.InputError) as error_info:
        regxl.compare_table(source, **options)
    return str(error_info.value)


def get_first_keywords(source):
    return list_proposed_keywords(source, proposal_count=1)[0]


def list_proposed_keywords(source, **options):
    """Return the keywords of each proposal, with a single value unwrapped. `source` must require confirmation."""
    request = load_source(source, **options)
    assert isinstance(request, ConfirmationRequest)
    return [
        {name: values[0] if len(values) == 1 else list(values) for name, values in proposal.keywords.items()}
        for proposal in request.proposals
    ]


def get_explanation(source, **options):
    return " ".join(regxl.compare_table(source, **options).explanation)
