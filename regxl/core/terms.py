"""The per-case terms of the metrics. Each function returns a new array, which its caller may overwrite."""

import numpy as np

from regxl.core.cases import Floats

# Within this relative error, the deviance is computed from its Taylor series.
_MAX_SERIES_DEVIATION = 1e-3


def compute_error(observed: Floats, predicted: Floats | float) -> Floats:
    return observed - predicted


def compute_absolute_error(observed: Floats, predicted: Floats | float) -> Floats:
    errors = observed - predicted
    return np.abs(errors, errors)


def compute_signed_relative_error(observed: Floats, predicted: Floats) -> Floats:
    errors = observed - predicted
    errors /= observed
    return errors


def compute_relative_error(observed: Floats, predicted: Floats) -> Floats:
    errors = compute_signed_relative_error(observed, predicted)
    return np.abs(errors, errors)


def compute_arctangent_error(observed: Floats, predicted: Floats) -> Floats:
    errors = compute_absolute_error(observed, predicted)
    return np.arctan2(errors, np.abs(observed), errors)


def compute_symmetric_error(observed: Floats, predicted: Floats) -> Floats:
    denominators = np.abs(observed) + np.abs(predicted)
    # 0/0 counts as 0.
    denominators[denominators == 0] = 1
    return 2 * compute_absolute_error(observed, predicted) / denominators


def compute_log_error(observed: Floats, predicted: Floats) -> Floats:
    errors = np.log1p(observed)
    errors -= np.log1p(predicted)
    return errors


def compute_scaled_error(observed: Floats, predicted: Floats, scale: Floats | float) -> Floats:
    return compute_absolute_error(observed, predicted) / scale


def compute_pinball_loss(observed: Floats, predicted: Floats, quantile: float) -> Floats:
    errors = observed - predicted
    return np.maximum(quantile * errors, (quantile - 1) * errors, out=errors)


def compute_huber_loss(observed: Floats, predicted: Floats, delta: float) -> Floats:
    absolute_errors = compute_absolute_error(observed, predicted)
    clipped_errors = np.minimum(absolute_errors, delta)
    return clipped_errors * (absolute_errors - clipped_errors / 2)


def compute_tweedie_deviance(observed: Floats, predicted: Floats, power: float) -> Floats:
    if power == 0:
        return (observed - predicted) ** 2
    # With exponent a = 2 − power and r = observed / predicted, this is 2 predicted^a (r^a − 1 − a(r − 1)) / (a(a − 1)).
    # That form loses all precision near a = 0, a = 1 and r = 1, so each of those has a separate form.
    exponent = 2 - power
    ratios = observed / predicted
    deviations = ratios - 1
    if exponent < 0.5:
        with np.errstate(divide="ignore"):
            deviances = _apply_box_cox(np.log(ratios), exponent)
    else:
        deviances = _apply_box_cox(np.log(np.maximum(ratios, np.finfo(float).tiny)), 1 - power)
        deviances *= ratios
    deviances -= deviations
    deviances *= 2 / (1 - power if exponent < 0.5 else exponent)

    series_indexes = np.flatnonzero(np.abs(deviations, deviations) < _MAX_SERIES_DEVIATION / max(abs(exponent), 1))
    deviations = (observed[series_indexes] - predicted[series_indexes]) / predicted[series_indexes]
    series = np.ones(len(series_indexes))
    for order in range(6, 2, -1):
        series = 1 + series * deviations * ((exponent - order + 1) / order)
    deviances[series_indexes] = series * deviations * deviations
    return np.multiply(deviances, predicted**exponent, out=deviances) if exponent else deviances


def _apply_box_cox(logs: Floats, exponent: float) -> Floats:
    """Return (r^`exponent` − 1) / `exponent` from `logs` = log r, which is overwritten."""
    if exponent:
        logs *= exponent
        np.expm1(logs, logs)
        logs /= exponent
    return logs
