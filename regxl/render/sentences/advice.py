"""Sentences that recommend an action: recalibrate, average two models, or remove a forecast step."""

from collections.abc import Iterator

from regxl.analysis.findings import Findings
from regxl.analysis.value_added import ForecastStep
from regxl.render.formatting import format_number, format_percent, format_ratio
from regxl.render.sentences import format_model_names, format_scores

_MIN_LARGE_GAIN = 0.05
_MIN_REPORTED_BIAS = 0.05


def describe_recalibration(findings: Findings) -> Iterator[str]:
    """Yield whether recalibrating the leader would help, and the maximum gain."""
    decomposition = findings.leader_decomposition
    if not decomposition:
        return
    leader = format_model_names(findings, findings.leader)
    gain = f"{format_percent(max(decomposition.most_gain, 0.001))} off its {decomposition.gain_metric}"
    is_large_gain = decomposition.most_gain >= _MIN_LARGE_GAIN
    is_biased = any(bias.model == findings.leader for bias in findings.material_biases)
    if decomposition.needs_recalibrating:
        yield f"Recalibrating {leader} is worth trying: it could take at most {gain}."
    elif is_large_gain and decomposition.fits_zeros:
        yield f"Recalibrating {leader} could take {gain}, but only by predicting mostly zeros, so do not."
    elif is_large_gain:
        condition = ", once its bias is corrected" if is_biased else ""
        yield (
            f"There are too few cases to tell whether recalibrating {leader} would help{condition}. "
            f"It takes {gain} on these cases, but much of that could be chance."
        )
    else:
        condition = "Once its bias is corrected, " if is_biased else ""
        yield f"{condition}{leader} needs new input variables to improve: recalibrating could take at most {gain}."


def describe_blend(findings: Findings) -> Iterator[str]:
    if blend := findings.blend:
        scores = format_scores(findings, blend.metric, blend.score, blend.leader_score)
        names = format_model_names(findings, *blend.models)
        yield f"The plain average of {names} beats both ({blend.metric} {scores})."


def describe_forecast_step(findings: Findings, step: ForecastStep) -> str:
    scores = format_scores(findings, step.metric, step.score, step.previous_score)
    model, previous = format_model_names(findings, step.model), format_model_names(findings, step.previous)
    text = f"{model} loses to the step before it, {previous} ({step.metric} {scores})"
    if step.bias is not None and abs(step.bias) >= _MIN_REPORTED_BIAS:
        return f"{text}, and {'over' if step.bias > 0 else 'under'}-forecasts by {format_ratio(abs(step.bias))}."
    return f"{text}."


def describe_harmful_steps(findings: Findings) -> Iterator[str]:
    return (describe_forecast_step(findings, step) for step in findings.harmful_steps)


def describe_murphy_dominance(findings: Findings) -> Iterator[str]:
    dominance = findings.murphy_dominance if findings.is_pricing else None
    if not dominance:
        return
    model = format_model_names(findings, dominance.model)
    if dominance.rival is None or dominance.threshold is None:
        yield f"{model} is best for low and high risks alike, so it wins on a deviance of any power."
    else:
        rival, threshold = format_model_names(findings, dominance.rival), format_number(dominance.threshold, 3)
        yield (
            f"No model is best for every size of risk: {rival} is better than {model} at separating the risks above "
            f"{threshold} from those below. So a deviance of another power may pick another model."
        )
