"""Sentences that qualify a ranking: constant predictors, weights, groups, the baseline, bias, coverage and tails."""

from collections.abc import Iterator

from regxl.analysis.diagnostics import Bias, ConstantPredictor
from regxl.analysis.findings import Findings
from regxl.analysis.quantiles import find_miscovered_interval
from regxl.analysis.value_added import ValueAdded
from regxl.cells.text import format_count
from regxl.options import Role
from regxl.render.formatting import format_list, format_number, format_percent, format_ratio, group_items, shorten_text
from regxl.render.sentences import format_case_names, format_model_names, format_scores


def describe_constant_wins(findings: Findings) -> Iterator[str]:
    models = "every model" if len(findings.models) > 1 else "the model"
    for constant, wins in group_items(findings.constant_wins, lambda win: win.constant).items():
        scores = format_list(
            (f"{win.metric} ({format_scores(findings, win.metric, win.score, win.best_model_score)})" for win in wins),
            8,
        )
        metrics = "that metric" if len(wins) == 1 else "these metrics"
        if constant == ConstantPredictor.MEAN:
            yield (
                f"Predicting the observed mean, {format_number(wins[0].value)}, every time beats {models} on {scores}. "
                f"By {metrics} no model beats the average, though that average could not be known in advance."
            )
            continue
        conclusion = f"By {metrics} no model is better than no prediction at all."
        are_median_metrics = (
            findings.rankings[win.metric].metric.level == 0.5 or win.metric == "MedAE" for win in wins
        )
        if findings.metrics_won_by_zero and all(are_median_metrics):
            share = format_percent(findings.zero_share) + (" of the weight" if findings.unweighted else " of the cases")
            conclusion = f"With {share} at 0, the median is 0, so do not use {metrics} to choose a model for totals."
        yield f"Predicting zero every time beats {models} on {scores}. {conclusion}"


def describe_weight_effects(findings: Findings) -> Iterator[str]:
    effects_by_winners = group_items(findings.weight_effects, lambda effect: (effect.unweighted, effect.weighted))
    clauses = []
    for winners, effects in effects_by_winners.items():
        unweighted, weighted = (format_model_names(findings, *models) for models in winners)
        metrics = format_list((effect.metric for effect in effects), 6)
        clauses.append(f"{unweighted} would be best on {metrics}, instead of {weighted}")
    if clauses:
        yield f"The weights change a winner. Without them {'; '.join(clauses)}."


def describe_pooling(findings: Findings) -> Iterator[str]:
    """Yield whether the pooled score and the mean of the group scores agree, then each model's group wins."""
    pooling = findings.pooling
    if pooling is None or len(findings.models) < 2:
        return
    heading = findings.dataset.get_heading(Role.GROUP)
    groups = format_count(pooling.groups, "group") + (f" ({shorten_text(heading)})" if heading else "")
    skipped = f", skipping {pooling.skipped:,} where it is undefined" if pooling.skipped else ""
    pooled, on_average = (
        f"{'picks' if len(best) == 1 else 'ties'} {format_model_names(findings, *best)}"
        for best in (pooling.pooled, pooling.on_average)
    )
    if not pooling.on_average:
        yield f"{pooling.metric} is undefined for some model within each of the {groups}."
    elif not pooling.pooled:
        yield f"Averaged over the {groups}, {pooling.metric} {on_average}{skipped}."
    elif pooling.on_average != pooling.pooled:
        yield (
            f"The winner depends on the averaging: {pooling.metric} over all cases {pooled}, "
            f"but its average over the {groups} {on_average}{skipped}."
        )
    else:
        yield f"{pooling.metric} {pooled} both over all cases and averaged over the {groups}{skipped}."
    win_counts = sorted(pooling.wins.items(), key=lambda item: -item[1])
    wins = [f"{format_model_names(findings, model)} in {count:,}" for model, count in win_counts if count]
    winners = f"the best {pooling.metric} goes to {format_list(wins, 6)}" if wins else "no model wins outright"
    ties = f", with {format_count(pooling.ties, 'tie')}" if pooling.ties else ""
    conflicts = ""
    if pooling.split_decisions:
        conflicts = f" MAE and RMSE disagree in {format_count(pooling.split_decisions, 'group')}."
    yield f"Group by group, {winners}{ties}.{conflicts}"


def describe_baseline(findings: Findings) -> Iterator[str]:
    """Yield each model's gain over the baseline on the deciding metric, the largest first."""
    metric = findings.deciding_metric.label
    gains = sorted((value for value in findings.value_added if value.metric == metric), key=lambda value: -value.gain)
    clauses = [
        f"{metric} is {direction} for {format_list(_format_gain(findings, value) for value in values)}"
        for direction, values in group_items(gains, _get_gain_direction).items()
    ]
    if findings.baseline is not None and clauses:
        baseline = format_model_names(findings, findings.models[findings.baseline])
        yield f"Against the baseline, {baseline}: {'; '.join(clauses)}."


def _get_gain_direction(value_added: ValueAdded) -> str:
    if not value_added.gain:
        return "the same"
    return "better" if value_added.gain > 0 else "worse"


def _format_gain(findings: Findings, value_added: ValueAdded) -> str:
    name = format_model_names(findings, value_added.model)
    if not value_added.gain:
        return name
    if value_added.share is None:
        return f"{name} by {format_number(abs(value_added.gain))}"
    return f"{name} by {format_percent(abs(value_added.share))}"


def describe_bias(findings: Findings) -> Iterator[str]:
    """Yield the contenders' material biases: as A/E in a pricing comparison, otherwise as mean errors."""
    contenders = [findings.models[index] for index in findings.contender_indexes]
    biases = [bias for bias in findings.material_biases if bias.model in contenders]
    if findings.is_pricing:
        ratios = [
            f"{format_ratio(findings.actual_to_expected[bias.model])} for {format_model_names(findings, bias.model)}"
            for bias in biases
            if bias.model in findings.actual_to_expected
        ]
        if ratios:
            yield (
                f"The predicted total differs from the observed total: A/E is {format_list(ratios)}. "
                "To compare only how the models tell risks apart, use Rebase, which scales each to the observed total."
            )
            return
    clauses = []
    for verb, sign in (("under-predicts", 1), ("over-predicts", -1)):
        if same_sign_biases := [bias for bias in biases if bias.mean_error * sign > 0]:
            clauses.append(_format_biases(findings, same_sign_biases, verb))
    if clauses:
        yield f"On average {'; '.join(clauses)}. That is the bias, in which opposite errors cancel."


def _format_biases(findings: Findings, biases: list[Bias], verb: str) -> str:
    """Return a list such as `A under-predicts by 2 (5%) and B by 3 (8%)`."""
    phrases = []
    for index, bias in enumerate(biases):
        name = format_model_names(findings, bias.model)
        subject = f"{name} {verb}" if index == 0 else name
        share = f" ({format_percent(abs(bias.share_of_observed))})" if bias.share_of_observed else ""
        phrases.append(f"{subject} by {format_number(abs(bias.mean_error))}{share}")
    return format_list(phrases)


def describe_coverage(findings: Findings) -> Iterator[str]:
    """Yield the miscovered interval and the quantile crossings of the best model that has quantiles."""
    models = (*findings.get_ranking(findings.deciding_metric).order, *findings.models)
    model = next((model for model in models if model in findings.quantiles), None)
    if model is None:
        return
    name, scores = format_model_names(findings, model), findings.quantiles[model]
    if interval := find_miscovered_interval(scores, len(findings.cases)):
        yield (
            f"{name}'s {format_ratio(interval.level)} interval holds {format_ratio(interval.coverage, 0)} of the "
            f"observed values, so it is too {'narrow' if interval.coverage < interval.level else 'wide'}."
        )
    if scores.crossed:
        yield f"{name}'s quantiles cross in {format_count(scores.crossed, 'case')}."


def describe_tails(findings: Findings) -> Iterator[str]:
    # Where most cases are zeros, every model has a tail.
    if findings.tails and not findings.metrics_won_by_zero:
        tail, *others = findings.tails
        other_names = format_model_names(findings, *(other.model for other in others))
        suffix = f" The same goes for {other_names}." if others else ""
        name, case = format_model_names(findings, tail.model), format_case_names(findings, [tail.row], [tail.key])
        yield (
            f"{name}'s median error is only {format_number(tail.median)}, "
            f"but its largest is {format_number(tail.largest)}, at {case}.{suffix}"
        )
