"""The metrics of point predictions."""

import numpy as np

from regxl.core import quantiles, terms
from regxl.core.aggregators import Aggregator, Score, compute_mean_magnitude
from regxl.core.cases import Floats, Labels
from regxl.core.gini import compute_gini
from regxl.core.metric import DomainRule, Metric, Parameter
from regxl.core.sums import EPSILON
from regxl.core.theil import compute_theil_u
from regxl.errors import ErrorValue


def _compute_standard_deviation(aggregator: Aggregator, observed: Floats) -> Score:
    """Return the weighted standard deviation of `observed`, or NaN if it is constant up to rounding."""
    center = aggregator.mean(observed)
    center = center + aggregator.mean(observed - aggregator.broadcast_to_cases(center))
    mean_square, unit = aggregator.compute_mean_square(
        terms.compute_error, observed, aggregator.broadcast_to_cases(center)
    )
    standard_deviation = np.sqrt(mean_square) * unit
    return np.where(standard_deviation > 2 * EPSILON * np.abs(center), standard_deviation, np.nan)[()]


def _compute_nonzero_mean(aggregator: Aggregator, values: Floats) -> Score:
    """Return the weighted mean of `values`, or NaN if it is 0 up to rounding."""
    mean = aggregator.mean(values)
    return np.where(np.abs(mean) <= 8 * EPSILON * aggregator.mean(np.abs(values)), np.nan, mean)[()]


def _compute_median_absolute_error(aggregator: Aggregator, observed: Floats, predicted: Floats) -> Score:
    return aggregator.median(terms.compute_absolute_error(observed, predicted))


def _compute_max_absolute_error(aggregator: Aggregator, observed: Floats, predicted: Floats) -> Score:
    return aggregator.max(terms.compute_absolute_error(observed, predicted))


def _compute_median_relative_error(aggregator: Aggregator, observed: Floats, predicted: Floats) -> Score:
    return aggregator.median(terms.compute_relative_error(observed, predicted))


def _compute_bias(aggregator: Aggregator, observed: Floats, predicted: Floats) -> Score:
    return aggregator.mean(predicted - observed) / _compute_nonzero_mean(aggregator, observed)


def _compute_actual_to_expected(aggregator: Aggregator, observed: Floats, predicted: Floats) -> Score:
    return aggregator.mean(observed) / _compute_nonzero_mean(aggregator, predicted)


def _compute_tracking_signal(
    aggregator: Aggregator, observed: Floats, predicted: Floats, actuals: Labels | None = None
) -> Score:
    """Return the sum of the errors divided by MAE. Cases with the same label in `actuals` count once in total."""
    errors = observed - predicted
    count = aggregator.count
    if actuals is not None:
        shares, count = aggregator.compute_duplicate_shares(actuals)
        errors *= shares
    return count * (aggregator.mean(errors) / aggregator.mean(np.abs(errors, errors)))


def _list_deviance_rules(power: float) -> tuple[DomainRule, ...]:
    rules = [DomainRule("predicted", lambda values: values <= 0, "predictions above 0")] if power else []
    if power >= 2:
        rules.insert(0, DomainRule("observed", lambda values: values <= 0, "observed values above 0"))
    elif power >= 1:
        rules.insert(0, DomainRule("observed", lambda values: values < 0, "observed values of 0 or more"))
    return tuple(rules)


_NONZERO_OBSERVED = DomainRule(
    "observed", lambda values: values == 0, "observed values other than 0 (WAPE allows them)", ErrorValue.DIV0
)

ME = Metric(
    "ME",
    "Mean error",
    "The weighted mean of observed − predicted. It is bias, not accuracy: positive means under-prediction.",
    terms.compute_error,
    better=None,
    python_name="mean_error",
    formula="MEAN[error]",
)
MAE = Metric(
    "MAE",
    "Mean absolute error",
    "The weighted mean of |observed − predicted|.",
    terms.compute_absolute_error,
    functional="median",
    formula="MEAN[ABS(error)]",
)
MSE = Metric(
    "MSE",
    "Mean squared error",
    "The weighted mean of the squared errors.",
    terms.compute_error,
    functional="mean",
    form="mean square",
    units="squared",
    formula="MEAN[error^2]",
)
RMSE = Metric(
    "RMSE",
    "Root mean squared error",
    "The square root of the weighted mean of the squared errors.",
    terms.compute_error,
    functional="mean",
    form="root mean square",
    formula="SQRT(MEAN[error^2])",
)
MEDAE = Metric(
    "MedAE",
    "Median absolute error",
    "The MEDIAN of the absolute errors, as if each row were repeated in proportion to its weight.",
    aggregate=_compute_median_absolute_error,
    rewards_override="a close fit on half of the cases, and ignores the other half",
    formula="MEDIAN[ABS(error)]",
)
MAXAE = Metric(
    "MaxAE",
    "Largest absolute error",
    "The largest |observed − predicted| among the rows that have weight.",
    aggregate=_compute_max_absolute_error,
    rewards_override="a small worst case, and ignores every other case",
    formula="MAXIMUM[ABS(error)]",
)
MAPE = Metric(
    "MAPE",
    "Mean absolute percentage error",
    "The weighted mean of |error / observed|, as a fraction. #DIV/0! if any observed value is 0.",
    terms.compute_relative_error,
    rewards_override="a close fit on the smallest observed values, and so favours low predictions",
    as_percent=True,
    units="none",
    needs_observed=True,
    domain=lambda _: (_NONZERO_OBSERVED,),
    formula="MEAN[ABS(error/observed)]",
)
MPE = Metric(
    "MPE",
    "Mean percentage error",
    "The weighted mean of error / observed, as a fraction. Positive means under-prediction. #DIV/0! at an observed 0.",
    terms.compute_signed_relative_error,
    better=None,
    sign_convention="positive means under-prediction",
    as_percent=True,
    units="none",
    needs_observed=True,
    domain=lambda _: (_NONZERO_OBSERVED,),
    formula="MEAN[error/observed]",
)
MDAPE = Metric(
    "MdAPE",
    "Median absolute percentage error",
    "The weighted median of |error / observed|, as a fraction. #DIV/0! if any observed value is 0.",
    aggregate=_compute_median_relative_error,
    rewards_override="small relative errors on half of the cases, and ignores the other half",
    as_percent=True,
    units="none",
    needs_observed=True,
    domain=lambda _: (_NONZERO_OBSERVED,),
    formula="MEDIAN[ABS(error/observed)]",
)
MAAPE = Metric(
    "MAAPE",
    "Mean arctangent absolute percentage error",
    "The weighted mean of arctan |error / observed|, from 0 to π/2, with 0/0 counted as 0.",
    terms.compute_arctangent_error,
    rewards_override="small relative errors, and gives its full penalty to any miss of a zero",
    units="none",
    needs_observed=True,
    formula="MEAN[IF(observed=0,(predicted<>0)*PI()/2,ATAN(ABS(error/observed)))]",
)
SMAPE = Metric(
    "sMAPE",
    "Symmetric mean absolute percentage error",
    "The weighted mean of 2|error| / (|observed| + |predicted|), from 0 to 2, with 0/0 counted as 0.",
    terms.compute_symmetric_error,
    rewards_override="small relative errors, and gives its full penalty to any miss of a zero",
    as_percent=True,
    units="none",
    needs_observed=True,
    formula="MEAN[IF(error=0,0,2*ABS(error)/(ABS(observed)+ABS(predicted)))]",
)
WAPE = Metric(
    "WAPE",
    "Weighted absolute percentage error",
    "Total absolute error over total |observed|, both weighted, as a fraction.",
    terms.compute_absolute_error,
    functional="median",
    relative_to=compute_mean_magnitude,
    as_percent=True,
    units="none",
    needs_observed=True,
    undefined_reason="every observed value is 0",
    formula="TOTAL[ABS(error)]/TOTAL[ABS(observed)]",
)
ACCURACY = Metric(
    "Accuracy",
    "Forecast accuracy",
    "1 − WAPE, as a fraction, and not below 0. Models are ranked by WAPE, so two at 0 still differ.",
    terms.compute_absolute_error,
    functional="median",
    relative_to=compute_mean_magnitude,
    better="higher",
    floor=0.0,
    as_percent=True,
    units="none",
    needs_observed=True,
    undefined_reason="every observed value is 0",
    formula="MAX(0,1-TOTAL[ABS(error)]/TOTAL[ABS(observed)])",
)
BIAS = Metric(
    "Bias",
    "Forecast bias",
    "The sum of predicted − observed, over total observed, both weighted. Positive means over-forecasting, unlike ME.",
    aggregate=_compute_bias,
    better=None,
    sign_convention="positive means over-forecasting",
    as_percent=True,
    units="none",
    needs_observed=True,
    undefined_reason="the observed values add up to 0",
    formula="TOTAL[predicted-observed]/TOTAL[observed]",
)
TRACKING = Metric(
    "Tracking",
    "Tracking signal",
    "The sum of observed − predicted, over MAE. Positive means under-forecasting. Weights are scaled to a mean of 1.",
    aggregate=_compute_tracking_signal,
    counts_actuals_once=True,
    better=None,
    sign_convention="positive means under-forecasting",
    units="none",
    undefined_reason="every error is 0",
    formula="COUNT[1]*TOTAL[error]/TOTAL[ABS(error)]",
)
R2 = Metric(
    "R2",
    "R squared",
    "1 − SSE/SST, which can be negative. It is not Excel's RSQ, the squared correlation.",
    terms.compute_error,
    functional="mean",
    form="mean square",
    relative_to=_compute_standard_deviation,
    better="higher",
    units="none",
    needs_observed=True,
    undefined_reason="the observed values never change",
    formula="1-TOTAL[error^2]/SUM(VALUES[weight]*(VALUES[observed]-MEAN[observed])^2)",
)
RMSLE = Metric(
    "RMSLE",
    "Root mean squared log error",
    "The RMSE of log(1 + observed) against log(1 + predicted). Values must be above −1.",
    terms.compute_log_error,
    rewards_override="small relative errors, and favours predictions below the mean",
    form="root mean square",
    units="none",
    needs_observed=True,
    domain=lambda _: (
        DomainRule("observed", lambda values: values <= -1, "observed values above −1"),
        DomainRule("predicted", lambda values: values <= -1, "predictions above −1"),
    ),
    formula="SQRT(MEAN[(LN(1+observed)-LN(1+predicted))^2])",
)
AE = Metric(
    "A/E",
    "Actual to expected",
    "Total observed over total predicted, both weighted. Above 1 means under-prediction.",
    aggregate=_compute_actual_to_expected,
    better=None,
    as_percent=True,
    units="none",
    needs_observed=True,
    undefined_reason="the predictions add up to 0",
    python_name="actual_to_expected",
    formula="TOTAL[observed]/TOTAL[predicted]",
)
GINI = Metric(
    "Gini",
    "Gini index",
    "How well the predictions order the cases, by cumulative weight, ties pooled, not normalised. A constant is 0.",
    aggregate=lambda aggregator, observed, predicted: aggregator.apply(compute_gini, observed, predicted),
    rewards_override="putting the cases in the right order, and ignores the level of the predictions",
    better="higher",
    units="none",
    needs_observed=True,
    undefined_reason="the observed values have no positive total to share out",
    formula="SUM(VALUES[weight*observed]*TRANSPOSE(VALUES[weight])"
    "*((VALUES[predicted]>TRANSPOSE(VALUES[predicted]))-(VALUES[predicted]<TRANSPOSE(VALUES[predicted]))))"
    "/COUNT[weight]/MAX(0,TOTAL[observed])",
)
PINBALL = Metric(
    "Pinball",
    "Pinball loss",
    "The weighted mean of quantile × each shortfall and (1 − quantile) × each excess of the prediction.",
    terms.compute_pinball_loss,
    functional="quantile",
    prediction_selector=quantiles.get_quantile_or_point,
    parameter=Parameter(
        "quantile",
        "The quantile is from 0 to 1, such as 0.9.",
        lambda value: 0 <= value <= 1,
        0.9,
        "AND(quantile>=0,quantile<=1)",
    ),
    formula="MEAN[error*(quantile-(error<0))]",
)
HUBER = Metric(
    "Huber",
    "Huber loss",
    "The weighted mean of error²/2 up to delta, and of delta × (|error| − delta/2) beyond it.",
    terms.compute_huber_loss,
    rewards_override="a close fit, and counts large misses in proportion rather than squared",
    units="squared",
    parameter=Parameter(
        "delta", "Delta, above 0, is the error at which the loss turns linear.", lambda value: value > 0, 1, "delta>0"
    ),
    formula="MEAN[IF(ABS(error)<=delta,error^2/2,delta*(ABS(error)-delta/2))]",
)
DEVIANCE = Metric(
    "Deviance",
    "Mean Tweedie deviance",
    "The weighted mean of the Tweedie unit deviance: power 1 is Poisson, 2 is gamma, and claim costs lie between.",
    terms.compute_tweedie_deviance,
    functional="mean",
    rewards_override="getting the mean right, and allows for more noise where the mean is high",
    units="none",
    needs_observed=True,
    parameter=Parameter(
        "power",
        "The power is 1 for Poisson, 2 for gamma, and never between 0 and 1.",
        lambda value: not 0 < value < 1,
        1.5,
        "OR(power<=0,power>=1)",
    ),
    domain=_list_deviance_rules,
    formula="2*MEAN[IF((predicted<=0)+(observed<0)*(power>1)+(observed=0)*(power>2),#NUM!,"
    "IF(observed>0,observed^(2-power),0)/((1-power)*(2-power))"
    "-observed*predicted^(1-power)/(1-power)+predicted^(2-power)/(2-power))]",
    special_formulas=(
        (0, "MEAN[error^2]"),
        (1, "2*MEAN[IF(predicted>0,IF(observed=0,0,observed*LN(observed/predicted))-error,#NUM!)]"),
        (2, "2*MEAN[IF(predicted>0,error/predicted-LN(observed/predicted),#NUM!)]"),
    ),
)
MASE = Metric(
    "MASE",
    "Mean absolute scaled error",
    "MAE over the MAE of the naive forecast within the history. Below 1 beats that forecast.",
    terms.compute_scaled_error,
    functional="median",
    units="none",
    needs_scale=True,
    formula="MEAN[ABS(error)]/LAGGED[ABS(observed-previous)]",
)
RMSSE = Metric(
    "RMSSE",
    "Root mean squared scaled error",
    "RMSE over the RMSE of the naive forecast within the history. Below 1 beats that forecast.",
    terms.compute_scaled_error,
    functional="mean",
    form="root mean square",
    units="none",
    needs_scale=True,
    formula="SQRT(MEAN[error^2]/LAGGED[(observed-previous)^2])",
)
THEIL_U = Metric(
    "TheilU",
    "Theil's U",
    "For one series, oldest first: the relative errors against those of repeating the last value. Below 1 beats that.",
    aggregate=compute_theil_u,
    needs_timeline=True,
    rewards_override="predicting each period's relative change",
    units="none",
    needs_observed=True,
    undefined_reason=(
        "it needs one series (group a panel by series), one row a period, and values that change and are not 0"
    ),
    python_name="theil_u",
    formula="SQRT(LAGGED[((observed-predicted)/previous)^2]/LAGGED[((observed-previous)/previous)^2])",
)

METRICS = (
    ME,
    MAE,
    MSE,
    RMSE,
    MEDAE,
    MAXAE,
    MAPE,
    MPE,
    MDAPE,
    MAAPE,
    SMAPE,
    WAPE,
    ACCURACY,
    BIAS,
    TRACKING,
    R2,
    RMSLE,
    AE,
    GINI,
    PINBALL,
    HUBER,
    DEVIANCE,
    MASE,
    RMSSE,
    THEIL_U,
)
"""In display order. Each has a spreadsheet formula, a Python function and a row in the score tables."""
STANDARD_METRICS = (ME, MAE, RMSE, MEDAE, MAXAE)
