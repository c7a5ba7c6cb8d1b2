"""The concerns about a comparison, each with a recommended action."""

from collections.abc import Iterator
from dataclasses import dataclass

from regxl.analysis.diagnostics import ConstantPredictor
from regxl.analysis.findings import Findings
from regxl.analysis.metric_ranking import MATERIAL_SHARE
from regxl.analysis.metric_selection import SelectionReason
from regxl.analysis.segments import PREDICTION_SIZE_FACTOR, Segment, SegmentKind
from regxl.render.formatting import format_number, format_percent, format_ratio, shorten_text
from regxl.render.sentences import advice, caveats, format_case_names, format_model_names, verdicts
from regxl.render.sentences.decision import get_advised_model
from regxl.render.sentences.segments import describe_segment, list_leader_segments

_MIN_RECALIBRATION_GAIN = 0.02
"""A smaller gain, measured in sample, is unlikely to survive on new data."""
_SMALL_CASE_COUNT = 20
"""Up to this many cases, the deciding cases are reported before the bias, since they are more informative."""
_MAX_BIASED_SEGMENTS = 2
_MAX_SAMPLE_GROWTH = 5
"""A lead that needs more than this multiple of the cases will not be proven within a few reviews."""


@dataclass(frozen=True)
class Concern:
    action: str
    """A short imperative phrase."""
    finding: str
    """One sentence."""


def list_concerns(findings: Findings) -> Iterator[Concern]:
    """Lazily yield the concerns about the advised model, the most severe first."""
    model = get_advised_model(findings)
    is_small_sample = len(findings.cases) <= _SMALL_CASE_COUNT
    yield from _list_input_concerns(findings)
    yield from _list_model_failures(findings)
    yield from _list_weight_effects(findings)
    if is_small_sample:
        yield from _list_deciding_cases(findings)
    yield from _list_biases(findings, model)
    yield from _list_pooling_effects(findings)
    segments = _select_segments(findings, model)
    biased_segments = [segment for segment in segments if segment.finding is not SegmentKind.LARGER]
    yield from (_describe_segment(findings, segment) for segment in biased_segments[:_MAX_BIASED_SEGMENTS])
    if not is_small_sample:
        yield from _list_deciding_cases(findings)
    yield from _list_remedies(findings, model, is_small_sample)
    noisy_segments = [segment for segment in segments if segment.finding is SegmentKind.LARGER]
    yield from (_describe_segment(findings, segment) for segment in noisy_segments[:1])
    yield from _list_sample_size_needs(findings)


def _list_input_concerns(findings: Findings) -> Iterator[Concern]:
    for scale in findings.other_scales[:1]:
        name = format_model_names(findings, scale.model)
        yield Concern(
            f"Check the scale of {name}", f"{name} looks as if it is on another scale, and fits when {scale.remedy}."
        )
    if mismatch := findings.amounts_against_rates:
        sides = "Both sides" if mismatch.amounts == "both" else f"The {mismatch.amounts} values"
        yield Concern(
            "Divide the amounts by the weights", f"{sides} look like amounts, but the weights treat them as rates."
        )
    priority = findings.options.priority
    is_priority_used = findings.metric_selection.reason in (SelectionReason.PRIORITY, SelectionReason.MAPE_SUBSTITUTE)
    if priority and priority.better and not is_priority_used:
        yield Concern("Choose another priority metric", f"Your priority, {priority.label}, has no overall score.")


def _list_model_failures(findings: Findings) -> Iterator[Concern]:
    for win in findings.constant_wins:
        if win.metric == findings.deciding_metric.label and not findings.fallback_selection:
            constant = "zero" if win.constant == ConstantPredictor.ZERO else f"the mean, {format_number(win.value)},"
            yield Concern(
                "Find a model that beats a constant", f"Predicting {constant} every time does better on {win.metric}."
            )
    if outlier := findings.outlier:
        case = format_case_names(findings, [outlier.row], [outlier.key], starts_sentence=True)
        yield Concern(
            "Check the outlier",
            f"{case} alone holds {format_percent(outlier.share)} of the squared error.",
        )
    for step in findings.harmful_steps:
        yield Concern(
            f"Review the {format_model_names(findings, step.model)} step", advice.describe_forecast_step(findings, step)
        )
    for sentence in caveats.describe_coverage(findings):
        yield Concern("Refit the quantiles", sentence)


def _list_weight_effects(findings: Findings) -> Iterator[Concern]:
    # Exposure is the right weight for rates, so the unweighted winner is no concern.
    metrics_by_reason = {SelectionReason.EXPOSURE: (), SelectionReason.DEFAULT: ("MAE", "RMSE")}
    metrics = metrics_by_reason.get(findings.metric_selection.reason, (findings.deciding_metric.label,))
    for effect in [effect for effect in findings.weight_effects if effect.metric in metrics][:1]:
        winners = format_model_names(findings, *effect.unweighted, max_count=2)
        yield Concern("Confirm the weights", f"Without the weights, {effect.metric} would pick {winners}.")


def _list_pooling_effects(findings: Findings) -> Iterator[Concern]:
    pooling = findings.pooling
    if pooling and pooling.pooled and pooling.on_average not in ((), pooling.pooled):
        winners = format_model_names(findings, *pooling.on_average, max_count=2)
        yield Concern(
            "Decide how to weight the groups",
            f"When each group counts once, {pooling.metric} picks {winners}.",
        )


def _list_deciding_cases(findings: Findings) -> Iterator[Concern]:
    drivers, indexes, origin = findings.drivers, findings.deciding_cases, findings.cases.origin
    if drivers and indexes:
        cases = format_case_names(findings, [*map(origin.get_label, indexes)], [*map(origin.format_key, indexes)])
        leader, rival = (format_model_names(findings, model) for model in drivers.errors)
        has_other_models = len(findings.models) > len(drivers.errors)
        lead = f"{drivers.metric} lead over {rival}" if has_other_models else f"{drivers.metric} lead"
        yield Concern("Check the deciding cases", f"Without {cases}, {leader} loses its {lead}.")


def _list_biases(findings: Findings, model: str) -> Iterator[Concern]:
    biases = {bias.model: bias for bias in findings.material_biases}
    if model not in biases:
        return
    bias, name = biases[model], format_model_names(findings, model)
    is_under_predicted = bias.mean_error > 0
    verb = f"{'under' if is_under_predicted else 'over'}-{'forecasts' if findings.is_planning else 'predicts'}"
    actual_to_expected = findings.actual_to_expected.get(model) if findings.is_pricing else None
    if actual_to_expected:
        same_sign_count = sum((other.mean_error > 0) == is_under_predicted for other in biases.values())
        finding = f"{name} {verb}: its A/E is {format_ratio(actual_to_expected)}."
        if same_sign_count == len(findings.models) > 1:
            finding = f"Every model {verb}: {name}'s A/E is {format_ratio(actual_to_expected)}."
        yield Concern("Review the base rate", finding)
        return
    share = bias.share_of_observed
    size = format_ratio(abs(share)) if share else f"{format_number(abs(bias.mean_error), 3)} on average"
    yield Concern("Correct the bias", f"{name} {verb} by {size}.")


def _select_segments(findings: Findings, model: str) -> list[Segment]:
    """Return the segments of `model`, then those of the current model and of the harmful forecast steps."""
    if not findings.dataset.factors:
        return []
    segments = list_leader_segments(findings) if model == findings.leader else []
    for name in (model, findings.reviewed_model, *(step.model for step in findings.harmful_steps)):
        segments += [segment for segment in findings.segments if segment.model == name]
    # A bias at high predictions and its opposite at low ones are one fault, so each factor is reported once.
    first_segments: dict[tuple[str, bool], Segment] = {}
    for segment in segments:
        first_segments.setdefault((segment.factor, segment.finding is SegmentKind.LARGER), segment)
    return list(first_segments.values())


def _describe_segment(findings: Findings, segment: Segment) -> Concern:
    factor = "size" if segment.factor == PREDICTION_SIZE_FACTOR else shorten_text(segment.factor)
    verbs = {SegmentKind.REVERSAL: "Choose the model", SegmentKind.LARGER: "Investigate the errors"}
    action = f"{verbs.get(segment.finding, 'Correct the bias')} by {factor}"
    if findings.reviewed_model == segment.model != get_advised_model(findings):
        action = f"Switch to {format_model_names(findings, get_advised_model(findings))}"
    return Concern(action, describe_segment(findings, segment))


def _list_remedies(findings: Findings, model: str, is_small_sample: bool) -> Iterator[Concern]:
    decomposition = findings.leader_decomposition if model == findings.leader else None
    if decomposition and decomposition.needs_recalibrating and decomposition.most_gain >= _MIN_RECALIBRATION_GAIN:
        yield Concern(
            f"Recalibrate {format_model_names(findings, model)}", next(advice.describe_recalibration(findings))
        )
    if findings.blend and findings.blend.gain >= MATERIAL_SHARE and not is_small_sample:
        yield Concern("Try an average of two models", next(advice.describe_blend(findings)))


def _list_sample_size_needs(findings: Findings) -> Iterator[Concern]:
    """Yield the cases needed to settle the lead on the deciding metric, or the decision about the current model."""
    if [lead.metric for lead in findings.leads] != [findings.deciding_metric.label]:
        return
    tests, decision = findings.leads[0].duels, findings.decision
    if decision:
        tests = tuple(test for test in tests if test.rival in (decision.current, decision.challenger))
    case_count = next((test.cases_needed for test in tests if test.cases_needed), None)
    if case_count:
        is_attainable = case_count <= _MAX_SAMPLE_GROWTH * len(findings.cases)
        action = "Compare again with more data" if is_attainable else "Choose on cost or simplicity"
        yield Concern(action, verdicts.describe_required_sample(findings, tests))
