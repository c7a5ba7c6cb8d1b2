"""Past the leading rows, a long table is searched for unlabelled subtotals only if a dominant row adds up."""

from unittest import mock

import numpy as np

from regxl.inference.summaries.search import SummarySearch
from tests.benchmarks.summaries import find_rows


def make_columns(row_count):
    rng = np.random.default_rng(0)
    observed = rng.gamma(2, 50, row_count)
    return np.array([observed, observed * rng.lognormal(0, 0.1, row_count)]).round(2)


def test_dominant_subtotal_leads_to_the_small_subtotal_after_it():
    groups = np.split(make_columns(3_100), [3_000, 3_010], axis=1)
    blocks = [groups[0], groups[0].sum(axis=1, keepdims=True), groups[1], groups[1].sum(axis=1, keepdims=True)]
    excluded_rows, ambiguous_rows = find_rows(np.hstack([*blocks, groups[2]]))
    assert sorted([*excluded_rows, *ambiguous_rows]) == [3_000, 3_011]


def test_large_case_that_is_no_total_starts_no_full_search():
    columns = make_columns(3_000)
    columns[:, 2_500] = 40_123.45, 37_654.32
    with mock.patch.object(SummarySearch, "search_any_runs", autospec=True) as search_any_runs:
        excluded_rows, ambiguous_rows = find_rows(columns)
    assert not len(excluded_rows) and not len(ambiguous_rows)
    assert all(call.args[0].row_count < 3_000 for call in search_any_runs.call_args_list)
