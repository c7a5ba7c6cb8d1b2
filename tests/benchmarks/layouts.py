"""From a long, wide or split frame to a Dataset, beside the pandas call that only rearranges it."""

from functools import partial

from regxl.api.inputs import build_table_from_frame
from regxl.confirmation import load_or_confirm
from regxl.dataset.sources import FrameSource
from regxl.options import LoadOptions
from tests.benchmarks.data import make_demand
from tests.benchmarks.timing import compare_with_peer

CASE_COUNT, MODEL_COUNT = 1_000_000, 5
KEYS = ["sku", "week"]


def load_frames(*frames):
    dataset = load_or_confirm([FrameSource(build_table_from_frame(frame)) for frame in frames], LoadOptions()).dataset
    assert len(dataset.cases) == CASE_COUNT


def run_comparisons():
    frame = make_demand(CASE_COUNT, MODEL_COUNT, factor_count=0)
    long = frame.melt([*KEYS, "actual"], var_name="model", value_name="forecast")
    pivot = partial(long.pivot, index=KEYS, columns="model", values="forecast")
    work = "A long frame, inferred and pivoted"
    yield compare_with_peer(work, len(long), partial(load_frames, long), "pandas `pivot` alone", pivot, 2)

    observed = frame[[*KEYS, "actual"]]
    predicted = frame.drop(columns="actual").sample(frac=1, random_state=0)
    load, merge = partial(load_frames, observed, predicted), partial(observed.merge, predicted, validate="1:1")
    yield compare_with_peer("Two frames, inferred and joined", CASE_COUNT, load, "pandas `merge` alone", merge, 2)
