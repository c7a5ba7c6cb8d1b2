"""Timing regxl and a peer in alternation."""

from dataclasses import dataclass
from time import perf_counter

MIN_BATCH_SECONDS = 0.004
MIN_ROUND_COUNT = 2
MAX_REPEATED_SECONDS = 5
"""Work that takes longer is not repeated to reach MIN_ROUND_COUNT."""


@dataclass(frozen=True)
class Comparison:
    work: str
    row_count: int
    seconds: float
    peer: str
    peer_seconds: float
    target: float | None = None
    """The least acceptable ratio of `peer_seconds` to `seconds`."""


def measure_best_seconds(*functions, duration=0.25):
    """Return the best time of each function. They alternate, so that a change in machine load affects all of them."""
    for function in functions:
        function()
    best_times = [_measure_mean_seconds(function, 1) for function in functions]
    batch_sizes = [max(1, int(MIN_BATCH_SECONDS / seconds)) for seconds in best_times]
    deadline, round_count = perf_counter() + duration, 0
    while (round_count < MIN_ROUND_COUNT and sum(best_times) < MAX_REPEATED_SECONDS) or perf_counter() < deadline:
        for index, function in enumerate(functions):
            best_times[index] = min(best_times[index], _measure_mean_seconds(function, batch_sizes[index]))
        round_count += 1
    return best_times


def _measure_mean_seconds(function, repeat_count):
    start = perf_counter()
    for _ in range(repeat_count):
        function()
    return (perf_counter() - start) / repeat_count


def compare_with_peer(work, row_count, function, peer, peer_function, target=None, duration=0.25):
    seconds, peer_seconds = measure_best_seconds(function, peer_function, duration=duration)
    return Comparison(work, row_count, seconds, peer, peer_seconds, target)


def compare_with_tenth(work, row_count, seconds, tenth_seconds):
    """Return the Comparison of `work` with ten runs on a tenth of the rows. A ratio of 0.83 is 12x growth for 10x."""
    return Comparison(work, row_count, seconds, "ten runs at a tenth of the size", 10 * tenth_seconds, 10 / 12)
