"""Sentences on the ranking: the best model on each metric, and why the metrics disagree."""

import math
from collections.abc import Iterator

from regxl.analysis.conflict import Conflict
from regxl.analysis.findings import Findings
from regxl.analysis.metric_ranking import MATERIAL_SHARE, MetricRanking
from regxl.cells.text import format_count
from regxl.render.formatting import capitalize_first_letter, format_list, format_number, format_percent, group_items
from regxl.render.sentences import format_case_names, format_model_names, format_scores

_MIN_REPORTED_ERROR_SHARE = 0.2
_MAX_REPORTED_FLIP_COUNT = 20
_MAX_NAMED_TIES = 8


def describe_model_scores(findings: Findings, model: str, *labels: str) -> str:
    return format_list(
        (f"{label} {format_scores(findings, label, findings.rankings[label].scores[model])}" for label in labels), 12
    )


def select_informative_rankings(findings: Findings) -> list[MetricRanking]:
    """Return the rankings of two or more models, without those that add no information.

    Those are the metrics that a zero prediction wins, and WAPE and Accuracy where they only repeat MAE. The deciding
    metric is always kept."""
    redundant_labels = {"WAPE", "Accuracy"} - {metric.label for metric in findings.key_metrics}
    omitted_labels = (findings.metrics_won_by_zero | redundant_labels) - {findings.deciding_metric.label}
    return [
        ranking
        for label, ranking in findings.rankings.items()
        if label not in omitted_labels and len(ranking.order) > 1
    ]


def format_best_model(findings: Findings, ranking: MetricRanking) -> str:
    """Return the text of a "Best" cell: the winners, qualified if the margin is small or a zero prediction wins."""
    if len(findings.models) == 1 or not ranking.best:
        return ranking.metric.sign_convention
    if ranking.metric.label in findings.metrics_won_by_zero:
        return "no model beats predicting zero"
    best = "a tie"
    if len(ranking.best) <= _MAX_NAMED_TIES:
        best = " = ".join(format_model_names(findings, model) for model in ranking.best)
    return f"{best}, by under {MATERIAL_SHARE:.1%}" if 0 < ranking.margin < MATERIAL_SHARE else best


def describe_winners(findings: Findings) -> Iterator[str]:
    """Yield the best model on each metric, then any outlier and any dominant model."""
    if len(findings.models) == 1:
        scores = describe_model_scores(findings, findings.leader, *findings.rankings)
        name = format_model_names(findings, findings.leader)
        yield f"With one model there is nothing to rank. {name} has {scores}."
    elif findings.are_all_identical:
        scores = describe_model_scores(findings, findings.leader, "MAE", "RMSE", "MedAE")
        names = format_model_names(findings, *findings.models)
        yield f"{names} are identical, so there is no difference on any metric ({scores})."
    else:
        sentences = list(_describe_best_models(findings))
        yield from sentences if len(sentences) <= 2 else [" ".join(sentences)]
    if outlier := findings.outlier:
        row = format_case_names(findings, [outlier.row], [outlier.key])
        yield (
            f"RMSE is {format_number(outlier.rmse_over_mae, 2)} times MAE because it squares the errors: "
            f"{row} alone holds {format_percent(outlier.share)} of the squared error."
        )
    if findings.dominant:
        rivals = "the other model's" if len(findings.models) == 2 else "every other model's"
        dominant = format_model_names(findings, findings.dominant)
        yield (
            f"{dominant}'s absolute errors, sorted by size, are never larger than "
            f"{rivals}, so the choice among MAE, RMSE, MedAE and MaxAE does not matter."
        )


def _describe_best_models(findings: Findings) -> Iterator[str]:
    """Yield a sentence for each set of winners, then one for the metrics with an immaterial margin."""
    clear_rankings, close_labels = [], []
    for ranking in select_informative_rankings(findings):
        is_close = len(ranking.best) == 1 and 0 < ranking.margin < MATERIAL_SHARE
        if is_close and ranking.metric is not findings.deciding_metric:
            close_labels.append(ranking.metric.label)
        else:
            clear_rankings.append(ranking)
    for best, rankings in group_items(clear_rankings, lambda ranking: ranking.best).items():
        verb = "is best on"
        if len(best) > 1:
            verb = "tie on" if len(best) == len(findings.models) else "tie for best on"
        scores = (f"{ranking.metric.label} ({_format_margin(findings, ranking)})" for ranking in rankings)
        yield f"{format_model_names(findings, *best)} {verb} {format_list(scores, 12)}."
    if close_labels:
        labels = format_list(close_labels, 8)
        yield f"On {labels} the best two are within {format_percent(MATERIAL_SHARE)} of each other."


def _format_margin(findings: Findings, ranking: MetricRanking) -> str:
    """Return the best score against the runner-up's, who is named if there are more than two models."""
    label, runner_up = ranking.metric.label, ranking.runner_up
    best_score = ranking.scores[ranking.best[0]]
    if runner_up is None:
        return format_scores(findings, label, best_score)
    scores = format_scores(findings, label, best_score, ranking.scores[runner_up])
    return f"{scores} for {format_model_names(findings, runner_up)}" if len(findings.models) > 2 else scores


def describe_recommendation(findings: Findings) -> Iterator[str]:
    """Yield the best model on the priority metric, and its material losses on the other metrics."""
    priority, recommendation = findings.options.priority, findings.recommendation
    if priority and priority.better is None and len(findings.models) > 1:
        yield f"Your priority, {priority.label}, measures bias and cannot choose a model: opposite errors cancel."
    if priority is None or recommendation is None:
        return
    chosen = format_model_names(findings, *recommendation.models)
    prefix = f"On your priority, {recommendation.metric}, "
    if len(recommendation.models) > 1:
        yield f"{prefix}{chosen} tie, so choose between them on other grounds."
        return
    lead = findings.get_lead(priority)
    caveat = "" if lead and lead.is_real else ", though its lead is not proven"
    caveat = caveat if priority.sums_losses else f", though {recommendation.metric} has no test of a lead"
    if any(win.metric == recommendation.metric for win in findings.constant_wins):
        yield f"{prefix}{chosen} is the best model, but a constant does better still."
        return
    material_labels = {
        ranking.metric.label
        for ranking in select_informative_rankings(findings)
        if ranking.compute_shortfall(recommendation.models[0]) >= MATERIAL_SHARE
    }
    losses = []
    for tradeoff in recommendation.gives_up:
        if tradeoff.metric in material_labels:
            scores = format_scores(findings, tradeoff.metric, tradeoff.score, tradeoff.best_score)
            losses.append(f"{tradeoff.metric} ({scores} for {format_model_names(findings, tradeoff.best)})")
    immaterial_cost = "nothing that matters" if recommendation.gives_up else "nothing"
    cost = format_list(losses, 6) if losses else f"{immaterial_cost} on the other metrics"
    yield f"{prefix}choose {chosen}{caveat}. You give up {cost}."


def describe_conflict(findings: Findings) -> Iterator[str]:
    """Yield why two metrics have different winners, and which removal of cases would end each lead."""
    conflict = findings.conflict
    if conflict is None:
        yield from _describe_tie_break(findings)
        return
    if not findings.is_conflict_material:
        return
    lenient_winner, strict_winner = _format_conflict_winners(findings, conflict)
    reason = "RMSE counts large misses for more than MAE does"
    if conflict.strict_metric == "MAE":
        reason = "MAE counts the size of every miss, and MedAE only the middle one"
    text = (
        f"{reason}. {lenient_winner} is closer than {strict_winner} "
        f"on {conflict.closer_cases:,} of the {len(findings.cases):,} cases"
    )
    if conflict.squared_error_share >= _MIN_REPORTED_ERROR_SHARE:
        rows = format_case_names(findings, conflict.rows, conflict.keys)
        verb = "holds" if len(conflict.rows) == 1 else "hold"
        share = format_percent(conflict.squared_error_share)
        text += f" and loses most on {rows}, which {verb} {share} of its squared error"
    yield f"{text}."
    if min(filter(None, conflict.flips.values()), default=math.inf) <= _MAX_REPORTED_FLIP_COUNT:
        yield _describe_flips(findings, conflict)


def _describe_flips(findings: Findings, conflict: Conflict) -> str:
    lenient_winner, strict_winner = _format_conflict_winners(findings, conflict)
    clauses = []
    for metric, flip_count in conflict.flips.items():
        is_strict = metric == conflict.strict_metric
        leader, rival = (strict_winner, lenient_winner) if is_strict else (lenient_winner, strict_winner)
        if not flip_count:
            removal = "no removal of cases"
        elif is_strict and flip_count <= len(conflict.rows):
            removal = f"removing {format_case_names(findings, conflict.rows, conflict.keys)}"
        else:
            removal = f"removing as few as {format_count(flip_count, 'case')}"
        suffix = f" over {rival}" if len(findings.models) > 2 else ""
        clauses.append(f"{removal} ends {leader}'s {metric} lead{suffix}")
    return f"{capitalize_first_letter('; '.join(clauses))}."


def _format_conflict_winners(findings: Findings, conflict: Conflict) -> tuple[str, str]:
    """Return the display names of the lenient metric's winner and the strict metric's winner."""
    return format_model_names(findings, conflict.lenient_winner), format_model_names(findings, conflict.strict_winner)


def _describe_tie_break(findings: Findings) -> Iterator[str]:
    """Yield why models tie on only one of MAE and RMSE: RMSE² is MAE² plus the variance of the absolute errors."""
    mae_winners, rmse_winners = findings.rankings["MAE"].best, findings.rankings["RMSE"].best
    winners = format_model_names(findings, *(model for model in mae_winners if model in rmse_winners))
    if winners and set(mae_winners) - set(rmse_winners):
        yield f"RMSE breaks the tie on MAE in favour of {winners}, whose errors are more even in size."
    elif winners and set(rmse_winners) - set(mae_winners):
        yield f"MAE breaks the tie on RMSE in favour of {winners}, whose errors are smaller on average but less even."


def describe_crossover(findings: Findings) -> Iterator[str]:
    """Yield the cost ratio of a doubled error at which the winner changes."""
    conflict = findings.conflict
    if conflict is None or not conflict.crossovers:
        return
    lenient_winner, strict_winner = _format_conflict_winners(findings, conflict)
    lower, upper = (
        _format_inside_bounds(2**power, 2, 4) for power in (conflict.crossovers[0], conflict.crossovers[-1])
    )
    scope = f"Of {lenient_winner} and {strict_winner}, " if len(findings.models) > 2 else ""
    rule = f"{scope}{strict_winner} is better if a miss twice as large costs more than {upper} times as much"
    if len(conflict.crossovers) == 1:
        power = _format_inside_bounds(conflict.crossovers[0], 1, 2)
        yield f"{rule}, otherwise {lenient_winner} (crossover power {power}; MAE assumes 2 times and RMSE 4)."
    else:
        yield (
            f"{rule}, and {lenient_winner} if less than {lower} times. "
            "In between, the lead changes hands more than once."
        )


def _format_inside_bounds(value: float, lower: float, upper: float) -> str:
    """Return `value` with three digits, or with as many as keep it strictly between `lower` and `upper`."""
    texts = (format_number(value, digits) for digits in range(3, 16))
    return next((text for text in texts if lower < float(text) < upper), format_number(value))
