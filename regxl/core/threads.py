"""Computing one result per model in parallel. numpy releases the interpreter lock while it works on an array."""

import os
from collections.abc import Callable, Iterable
from contextvars import copy_context

_MIN_PARALLEL_CASES = 100_000
"""Below this, the threads spend their time waiting for the interpreter lock."""
_MAX_THREADS = 4
"""Each thread holds temporary arrays of its own, and more would be limited by memory bandwidth."""


def map_models[Result](function: Callable[[int], Result], models: Iterable[int], case_count: int) -> list[Result]:
    """Return `function` of each of `models`, in order. Raise the exception of the first model that has one."""
    models = list(models)
    if case_count < _MIN_PARALLEL_CASES or len(models) < 2:
        return list(map(function, models))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(os.process_cpu_count() or 1, _MAX_THREADS)) as pool:
        # The context carries numpy's error state.
        futures = [pool.submit(copy_context().run, function, model) for model in models]
        return [future.result() for future in futures]
