"""The table of REG_RANK: the models in rank order, each tested against the leader."""

import math

from regxl.analysis.findings import Findings
from regxl.analysis.leads import PairedTest, Verdict
from regxl.analysis.metric_ranking import MetricRanking
from regxl.cells.python_values import Cell
from regxl.errors import ErrorValue, InputError
from regxl.render.sentences.verdicts import describe_dependence, explain_untested_verdict, format_short_verdict
from regxl.render.tables import Rows

_MISSING_BOUNDS = (ErrorValue.NA, ErrorValue.NA)


def build_rank_table(findings: Findings, ranking: MetricRanking) -> Rows:
    """Return a row for each model of `ranking`, with its gap to the leader, the interval and the verdict.

    Raise InputError if the metric measures bias, or if no model has a score."""
    metric, scores = ranking.metric, ranking.scores
    if not metric.better:
        raise InputError(f'metric="{metric.label}" measures bias, so it cannot rank the models. Use MAE or RMSE.')
    if not ranking.order:
        raise next(iter(ranking.score_errors.values()))
    lead = findings.get_lead(metric)
    leader, *rivals = ranking.order
    dependence = f", tested {describe_dependence(findings, lead.duels)}" if lead else ""
    rows: Rows = [
        ["Model", metric.label, "Gap", "Lower 95%", "Upper 95%", "Verdict"],
        [leader, scores[leader], 0.0, 0.0, 0.0, f"leader{dependence}"],
    ]
    if lead:
        rows += [_build_tested_row(findings, test, scores[test.rival]) for test in lead.duels]
    else:
        for rival in rivals:
            difference = 0.0 if rival in ranking.best else scores[rival] - scores[leader]
            rows.append([rival, scores[rival], difference, *_MISSING_BOUNDS, f"{metric.label} has no test"])
    for model, error in ranking.score_errors.items():
        rows.append([model, error.error, ErrorValue.NA, *_MISSING_BOUNDS, str(error)])
    return rows


def _build_tested_row(findings: Findings, test: PairedTest, score: float) -> list[Cell]:
    bounds = _MISSING_BOUNDS if math.isnan(test.lower) else (test.lower, test.upper)
    reason = f": {explain_untested_verdict(findings, test.verdict)}" if test.verdict is Verdict.UNTESTABLE else ""
    return [test.rival, score, test.difference, *bounds, format_short_verdict(test) + reason]
