"""Theil's U: a forecast's relative errors against those of repeating the previous observed value."""

import numpy as np

from regxl.core.aggregators import Aggregator, Score
from regxl.core.cases import Floats, Indexes, Timeline


def compute_theil_u(aggregator: Aggregator, observed: Floats, predicted: Floats, timeline: Timeline) -> Score:
    """Return Theil's U, or NaN for cases that are not one series with distinct periods."""
    return aggregator.apply(_score_series, observed, predicted, timeline.series, timeline.positions)


def _score_series(observed: Floats, predicted: Floats, series: Indexes, positions: Indexes, _weights: None) -> Floats:
    """Return Theil's U along the last axis. A case counts only if the preceding period is also a case."""
    order = np.argsort(positions, kind="stable")
    observed, predicted = np.take_along_axis(observed, order, -1), np.take_along_axis(predicted, order, -1)
    steps = np.diff(np.take_along_axis(positions, order, -1))
    previous, current = observed[..., :-1], observed[..., 1:]
    model_loss, naive_loss = (
        np.square((current - forecast) / previous).sum(axis=-1, where=steps == 1)
        for forecast in (predicted[..., 1:], previous)
    )
    is_one_series = (series == series[..., :1]).all(axis=-1) & steps.all(axis=-1)
    return np.where(
        is_one_series & (naive_loss > 0) & np.isfinite(naive_loss), np.sqrt(model_loss / naive_loss), np.nan
    )
