"""One function for each metric. Each raises InputError where its formula would give an error value."""

from dataclasses import replace

from regxl.api.cases import validate_cases
from regxl.api.columns import ArrayLike, convert_to_range
from regxl.api.inputs import check_time_units
from regxl.cells.python_values import convert_to_cell
from regxl.cells.values import read_number, read_positive_integer
from regxl.core import metrics
from regxl.core.metric import Metric
from regxl.core.scores import Scorer
from regxl.formulas.history import build_history_table, compute_history_scales


def mean_error(obs: ArrayLike, pred: ArrayLike = None, weights: ArrayLike = None) -> float:
    """Return the mean error.

    The weighted mean of observed − predicted. It is bias, not accuracy: positive means under-prediction. Without
    `pred`, `obs` holds signed errors.
    """
    return _compute_score(metrics.ME, obs, pred, weights)


def mae(obs: ArrayLike, pred: ArrayLike = None, weights: ArrayLike = None) -> float:
    """Return the mean absolute error.

    The weighted mean of |observed − predicted|. Without `pred`, `obs` holds signed errors.
    """
    return _compute_score(metrics.MAE, obs, pred, weights)


def mse(obs: ArrayLike, pred: ArrayLike = None, weights: ArrayLike = None) -> float:
    """Return the mean squared error.

    The weighted mean of the squared errors. Without `pred`, `obs` holds signed errors.
    """
    return _compute_score(metrics.MSE, obs, pred, weights)


def rmse(obs: ArrayLike, pred: ArrayLike = None, weights: ArrayLike = None) -> float:
    """Return the root mean squared error.

    The square root of the weighted mean of the squared errors. Without `pred`, `obs` holds signed errors.
    """
    return _compute_score(metrics.RMSE, obs, pred, weights)


def medae(obs: ArrayLike, pred: ArrayLike = None, weights: ArrayLike = None) -> float:
    """Return the median absolute error.

    The median of the absolute errors, as if each row were repeated in proportion to its weight. Without `pred`, `obs`
    holds signed errors.
    """
    return _compute_score(metrics.MEDAE, obs, pred, weights)


def maxae(obs: ArrayLike, pred: ArrayLike = None, weights: ArrayLike = None) -> float:
    """Return the largest absolute error.

    The largest |observed − predicted| among the rows that have weight. Without `pred`, `obs` holds signed errors.
    """
    return _compute_score(metrics.MAXAE, obs, pred, weights)


def mape(obs: ArrayLike, pred: ArrayLike = None, weights: ArrayLike = None) -> float:
    """Return the mean absolute percentage error.

    The weighted mean of |error / observed|, as a fraction. Raise InputError if any observed value is 0.
    """
    return _compute_score(metrics.MAPE, obs, pred, weights)


def mpe(obs: ArrayLike, pred: ArrayLike, weights: ArrayLike = None) -> float:
    """Return the mean percentage error.

    The weighted mean of error / observed, as a fraction. Positive means under-prediction. Raise InputError if any
    observed value is 0.
    """
    return _compute_score(metrics.MPE, obs, pred, weights)


def mdape(obs: ArrayLike, pred: ArrayLike, weights: ArrayLike = None) -> float:
    """Return the median absolute percentage error.

    The weighted median of |error / observed|, as a fraction. Raise InputError if any observed value is 0.
    """
    return _compute_score(metrics.MDAPE, obs, pred, weights)


def maape(obs: ArrayLike, pred: ArrayLike, weights: ArrayLike = None) -> float:
    """Return the mean arctangent absolute percentage error.

    The weighted mean of arctan |error / observed|, from 0 to π/2, with 0/0 counted as 0.
    """
    return _compute_score(metrics.MAAPE, obs, pred, weights)


def smape(obs: ArrayLike, pred: ArrayLike = None, weights: ArrayLike = None) -> float:
    """Return the symmetric mean absolute percentage error.

    The weighted mean of 2|error| / (|observed| + |predicted|), from 0 to 2, with 0/0 counted as 0.
    """
    return _compute_score(metrics.SMAPE, obs, pred, weights)


def wape(obs: ArrayLike, pred: ArrayLike = None, weights: ArrayLike = None) -> float:
    """Return the weighted absolute percentage error.

    Total absolute error over total |observed|, both weighted, as a fraction.
    """
    return _compute_score(metrics.WAPE, obs, pred, weights)


def accuracy(obs: ArrayLike, pred: ArrayLike = None, weights: ArrayLike = None) -> float:
    """Return the forecast accuracy.

    1 − WAPE, as a fraction, and not below 0.
    """
    return _compute_score(metrics.ACCURACY, obs, pred, weights)


def bias(obs: ArrayLike, pred: ArrayLike = None, weights: ArrayLike = None) -> float:
    """Return the forecast bias.

    The sum of predicted − observed, over total observed, both weighted. Positive means over-forecasting, unlike ME.
    """
    return _compute_score(metrics.BIAS, obs, pred, weights)


def tracking(obs: ArrayLike, pred: ArrayLike = None, weights: ArrayLike = None) -> float:
    """Return the tracking signal.

    The sum of observed − predicted, over MAE. Positive means under-forecasting. Weights are scaled to a mean of 1.
    Without `pred`, `obs` holds signed errors.
    """
    return _compute_score(metrics.TRACKING, obs, pred, weights)


def r2(obs: ArrayLike, pred: ArrayLike = None, weights: ArrayLike = None) -> float:
    """Return the R squared.

    1 − SSE/SST, which can be negative. It is not Excel's RSQ, the squared correlation.
    """
    return _compute_score(metrics.R2, obs, pred, weights)


def rmsle(obs: ArrayLike, pred: ArrayLike = None, weights: ArrayLike = None) -> float:
    """Return the root mean squared log error.

    The RMSE of log(1 + observed) against log(1 + predicted). Values must be above −1.
    """
    return _compute_score(metrics.RMSLE, obs, pred, weights)


def actual_to_expected(obs: ArrayLike, pred: ArrayLike = None, weights: ArrayLike = None) -> float:
    """Return the ratio of actual to expected.

    Total observed over total predicted, both weighted. Above 1 means under-prediction.
    """
    return _compute_score(metrics.AE, obs, pred, weights)


def gini(obs: ArrayLike, pred: ArrayLike = None, weights: ArrayLike = None) -> float:
    """Return the Gini index.

    How well the predictions order the cases, by cumulative weight, ties pooled, not normalised. A constant is 0.
    """
    return _compute_score(metrics.GINI, obs, pred, weights)


def pinball(obs: ArrayLike, pred: ArrayLike, quantile: float, weights: ArrayLike = None) -> float:
    """Return the pinball loss.

    The weighted mean of quantile × each shortfall and (1 − quantile) × each excess of the prediction. `quantile` is
    from 0 to 1, such as 0.9.
    """
    return _compute_score(_bind_parameter(metrics.PINBALL, quantile), obs, pred, weights)


def huber(obs: ArrayLike, pred: ArrayLike, delta: float, weights: ArrayLike = None) -> float:
    """Return the Huber loss.

    The weighted mean of error²/2 up to delta, and of delta × (|error| − delta/2) beyond it. `delta`, above 0, is
    the error at which the loss turns linear.
    """
    return _compute_score(_bind_parameter(metrics.HUBER, delta), obs, pred, weights)


def deviance(obs: ArrayLike, pred: ArrayLike, power: float, weights: ArrayLike = None) -> float:
    """Return the mean Tweedie deviance.

    The weighted mean of the Tweedie unit deviance: power 1 is Poisson, 2 is gamma, and claim costs lie between.
    `power` is 1 for Poisson, 2 for gamma, and never between 0 and 1.
    """
    return _compute_score(_bind_parameter(metrics.DEVIANCE, power), obs, pred, weights)


def mase(obs: ArrayLike, pred: ArrayLike, history: ArrayLike, season: int = 1, weights: ArrayLike = None) -> float:
    """Return the mean absolute scaled error.

    MAE over the MAE of the naive forecast within the history. Below 1 beats that forecast. `history` is oldest first,
    and `season` is the lag of the naive forecast.
    """
    check_time_units(obs, history)
    return _compute_score(metrics.MASE, obs, pred, weights, compute_scales(history, season))


def rmsse(obs: ArrayLike, pred: ArrayLike, history: ArrayLike, season: int = 1, weights: ArrayLike = None) -> float:
    """Return the root mean squared scaled error.

    RMSE over the RMSE of the naive forecast within the history. Below 1 beats that forecast. `history` is oldest first,
    and `season` is the lag of the naive forecast.
    """
    check_time_units(obs, history)
    return _compute_score(metrics.RMSSE, obs, pred, weights, compute_scales(history, season))


def theil_u(obs: ArrayLike, pred: ArrayLike) -> float:
    """Return Theil's U of one series, as R's `forecast::accuracy` gives it. Below 1 beats repeating the last value.

    The values are oldest first, unless they have a pandas index of dates. A period counts only if the one before it is
    a case too.
    """
    return _compute_score(metrics.THEIL_U, obs, pred, None)


def compute_scales(history: ArrayLike, season: int, strict: bool = True) -> dict[str, float]:
    """Return by metric name the error of the naive forecast at lag `season` within `history`."""
    return compute_history_scales(
        build_history_table(convert_to_range(history)), read_positive_integer(season, "season", 1), strict
    )


def _bind_parameter(metric: Metric, value: float) -> Metric:
    """Return `metric` with the parameter `value`. Raise InputError unless it is a number in the valid range."""
    assert metric.parameter is not None
    return metric.bind_parameter(read_number(convert_to_cell(value), metric.parameter.name))


def _compute_score(
    metric: Metric, obs: ArrayLike, pred: ArrayLike, weights: ArrayLike, scales: dict[str, float] | None = None
) -> float:
    observed, predicted = (None, obs) if pred is None else (obs, pred)
    cases = validate_cases(metric, observed, [predicted], weights)
    return Scorer(replace(cases, scales=scales) if scales else cases).get_score(metric, 0)
