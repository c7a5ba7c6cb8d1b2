"""The declaration of every REG_ function."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from regxl.core.metric import Metric
from regxl.core.metrics import METRICS
from regxl.core.quantiles import COVERAGE, WIS, WQL
from regxl.formulas import functions
from regxl.formulas.declaration import Argument, Formula
from regxl.formulas.tidy import tabulate_tidy


def _make_required_argument(argument: Argument) -> Argument:
    return replace(argument, is_optional=False)


_OBS = Argument("obs", "The observed values. Whole columns and headers are fine.")
_OBS_OR_ERRORS = Argument("obs", "The observed values, or signed errors when the predictions are left out.")
_OBS_OF_PAIR = Argument("obs", "The observed values. Leave out to read a and b as signed errors.", is_optional=True)
_PRED = Argument("pred", "The predictions, in the same order, or one number for all cases.", is_optional=True)
_PREDS = Argument("preds", "One column a model. Separate ranges go in brackets: (C:C,F:F).", is_optional=True)
_A = Argument("a", "The first model's predictions.")
_B = Argument("b", "The second model's predictions.")
_WEIGHTS = Argument("weights", "A weight of 0 or more for each case, such as exposure.", is_optional=True)
_METRIC = Argument(
    "metric", 'A metric such as "MAE" or "Deviance(1.5)". The default is RMSE.', "text", is_optional=True
)
_CLUSTER = Argument("cluster", "A label for each case; cases that share one may be related.", is_optional=True)
_GROUPS = Argument("groups", "A label for each case, such as a product or a region. It may be several columns.")
_HORIZON = Argument(
    "horizon", "How many periods ahead the forecasts are, for rows in time order.", "number", is_optional=True
)
_BINS = Argument("bins", "The number of bins of equal weight. The default is 10.", "number", is_optional=True)
_HISTORY = Argument("history", "The series before the holdout, oldest first. A blank keeps its position.")
_SEASON = Argument("season", "The periods in a season, such as 12. The default is 1.", "number", is_optional=True)

_LOSS_METRICS_HELP = (
    "It takes any metric that sums per-case losses: not MedAE, MdAPE, MaxAE, Gini, TheilU or a measure of bias."
)
_TIME_ORDER_HELP = (
    "It is √(Σ(error / previous)² / Σ((observed − previous) / previous)²), as in R's `forecast::accuracy`. A period "
    "counts only if the one before it is a case too. A table's time column gives the order and the gaps. A panel has "
    "a score only by series, and weighted cases have none."
)


def _build_metric_formula(metric: Metric) -> Formula:
    """Return the declaration of the scalar formula for `metric`, such as REG_MAE."""
    name = "REG_" + metric.name.upper().replace("/", "")
    arguments = [_OBS, _make_required_argument(_PRED)] if metric.needs_observed else [_OBS_OR_ERRORS, _PRED]
    details = f"It rewards {metric.rewards}. {metric.better.capitalize()} is better." if metric.better else ""
    compute: Callable[..., float] = functions.compute_score
    if metric.needs_timeline:
        details += f" {_TIME_ORDER_HELP}"
        example_arguments = "A:A, B:B"
    elif parameter := metric.parameter:
        compute = functions.compute_parametric_score
        arguments += [Argument(parameter.name, parameter.help, "number"), _WEIGHTS]
        example_arguments = f"A:A, B:B, {parameter.example:g}, D:D"
    elif metric.needs_scale:
        compute = functions.compute_scaled_score
        arguments += [_HISTORY, _SEASON, _WEIGHTS]
        example_arguments = "A:A, B:B, F:F"
    else:
        arguments.append(_WEIGHTS)
        example_arguments = "A:A, B:B, D:D"
    return Formula(
        name,
        f"{metric.title}. {metric.definition}",
        tuple(arguments),
        partial(compute, metric),
        f"={name}({example_arguments})",
        details=details,
        metric=metric,
    )


def _build_quantile_formula(metric: Metric, remark: str) -> Formula:
    name = f"REG_{metric.name}"
    levels_help = 'Each column\'s level, in cells or one text: "0.1, 0.5, 0.9". Headings such as q10 will do.'
    return Formula(
        name,
        f"{metric.title}. {metric.definition}",
        (
            _OBS,
            Argument("quantiles", "One column for each quantile."),
            Argument("levels", levels_help, "texts"),
            _WEIGHTS,
        ),
        partial(functions.compute_quantile_score, metric),
        f'={name}(A:A, B:C, "0.1; 0.9", D:D)',
        details=f"It rewards {metric.rewards}. Lower is better. {remark}",
        metric=metric,
    )


_INTERVAL_FORMULAS = (
    _build_quantile_formula(WIS, "For the median alone it is MAE."),
    _build_quantile_formula(WQL, "For the median alone it is WAPE."),
    Formula(
        "REG_COVERAGE",
        f"{COVERAGE.title}. {COVERAGE.definition}",
        (_OBS, Argument("lower", "The lower bounds."), Argument("upper", "The upper bounds."), _WEIGHTS),
        functions.compute_coverage,
        "=REG_COVERAGE(A:A, B:B, C:C, D:D)",
        details="An 80% interval should score near 0.8. Bounds that cross cover nothing, and if most do it is `#NUM!`.",
        metric=COVERAGE,
    ),
)

_COMPARISON_FORMULAS = (
    Formula(
        "REG_COMPARE",
        "A table of scores for all models on the same cases, with the best on each metric.",
        (
            _OBS_OR_ERRORS,
            _PREDS,
            _WEIGHTS,
            Argument(
                "metrics",
                'Metrics in cells or one text, such as "MAE, WAPE, Deviance(1.5)".',
                "texts",
                is_optional=True,
            ),
        ),
        functions.tabulate_scores,
        "=REG_COMPARE(A:A, B:C, D:D)",
        spills=True,
        details="The default rows are ME, MAE, RMSE, MedAE and MaxAE. Ties read `A = B`. ME and A/E measure bias and "
        "have no winner. A score that is undefined spoils only its own entry, and the last column gives the reason.",
    ),
    Formula(
        "REG_CHECK",
        "Each cell that was refused, left out or converted from text, with its address and the reason.",
        (_OBS_OR_ERRORS, _PREDS, _WEIGHTS),
        functions.tabulate_cell_notes,
        "=REG_CHECK(A:A, B:C, D:D)",
        spills=True,
        details="Use it when another formula shows an error. The cause, such as a pasted total, comes first. "
        "It lists the first 1,000 cells and counts the rest. It also warns of a formula that reads the value that "
        "it predicts, and of a code such as -999.",
    ),
    Formula(
        "REG_EXPLAIN",
        "Plain sentences, one a row: who wins on what, why the metrics disagree, and how sure that is.",
        (
            _OBS_OR_ERRORS,
            _PREDS,
            _WEIGHTS,
            Argument("units", 'The units of the observed values, such as "$ thousands".', "text", is_optional=True),
            Argument(
                "metric", "The metric that matters most to you, to get a recommendation.", "text", is_optional=True
            ),
            _CLUSTER,
            _HORIZON,
        ),
        functions.tabulate_explanation,
        '=REG_EXPLAIN(A:A, B:C, D:D, "dollars", "RMSE")',
        spills=True,
    ),
    Formula(
        "REG_STEPS",
        "The working, as an exam answer shows it: each error, the sums, the division and the root.",
        (_OBS_OR_ERRORS, _PRED, _WEIGHTS),
        functions.tabulate_steps,
        "=REG_STEPS(A:A, B:B)",
        spills=True,
        details="It shows the first 100 cases; the sums cover them all.",
    ),
    Formula(
        "REG_CROSSOVER",
        "The power p, between 1 (MAE) and 2 (RMSE), at which two models tie on the sum of |error|^p.",
        (_OBS_OF_PAIR, _A, _B, _WEIGHTS),
        functions.compute_crossover,
        "=REG_CROSSOVER(A:A, B:B, C:C)",
        details="The RMSE winner is better if a miss twice as large costs more than 2^p times as much. `#N/A` where "
        "MAE and RMSE do not disagree. If the lead changes hands more than once, this is the lowest such power.",
    ),
    Formula(
        "REG_FLIP",
        "The fewest cases whose removal ends the leader's lead: 0 for a tie, and #N/A if no removal does.",
        (_OBS_OF_PAIR, _A, _B, _WEIGHTS, _METRIC),
        functions.count_flip_cases,
        '=REG_FLIP(A:A, B:B, C:C, D:D, "MAE")',
        details=f"Each row counts as one case, whatever its weight. {_LOSS_METRICS_HELP}",
    ),
    Formula(
        "REG_DRIVERS",
        "The cases that contribute most to the difference between two models: row, both errors and share.",
        (
            _OBS_OF_PAIR,
            _A,
            _B,
            _WEIGHTS,
            _METRIC,
            Argument("top", "How many cases. The default is 10.", "number", is_optional=True),
        ),
        functions.tabulate_drivers,
        '=REG_DRIVERS(A:A, B:B, C:C, D:D, "RMSE", 5)',
        spills=True,
        details="The shares of all cases add up to 1. One can exceed 1, and is negative if the case works against "
        f"the leader. In a tie there is no difference to share, and they are `#DIV/0!`. {_LOSS_METRICS_HELP}",
    ),
    Formula(
        "REG_TEST",
        "A paired test of a − b: the difference, its 95% interval, the statistic, the p-value and a verdict.",
        (_OBS_OF_PAIR, _A, _B, _WEIGHTS, _METRIC, _CLUSTER, _HORIZON),
        functions.tabulate_paired_test,
        '=REG_TEST(A:A, B:B, C:C, D:D, "RMSE")',
        spills=True,
        details="The difference and its bounds are in the metric's own units. With no cluster or horizon, it allows "
        "for related rows where their order shows them; a horizon of 1 takes them as independent. "
        f"{_LOSS_METRICS_HELP}",
    ),
    Formula(
        "REG_RANK",
        "The models in order: each one's score, its gap to the leader, that gap's 95% interval and a verdict.",
        (
            _OBS_OR_ERRORS,
            _PREDS,
            _WEIGHTS,
            _METRIC,
            _CLUSTER,
            Argument("time", "The date or period of each case. The rows can be in any order.", is_optional=True),
        ),
        functions.tabulate_ranking,
        '=REG_RANK(A:A, B:C, D:D, "MAE")',
        spills=True,
        details="The best set is the leader and each model over which its lead is not real. The intervals are widened "
        "for the number of models, so one that leaves out 0 goes with a real lead. MedAE, MdAPE, MaxAE, Gini and "
        "TheilU have no test.",
    ),
    Formula(
        "REG_BYGROUP",
        "Scores for each group, then pooled over all cases and averaged over the groups.",
        (
            _OBS_OR_ERRORS,
            _PREDS,
            _GROUPS,
            _WEIGHTS,
            _METRIC,
        ),
        functions.tabulate_group_scores,
        '=REG_BYGROUP(A:A, B:C, E:E, D:D, "MAE")',
        spills=True,
        details="Several columns of groups give a row for each combination. Where obs is a block of cells, groups may "
        "be a column of labels beside it or a row of labels above it. Numbers and dates come in order, and other "
        "groups in order of first appearance. An undefined group spoils only its own row; the average skips it for "
        "every model and says so.",
    ),
    Formula(
        "REG_TOPERRORS",
        "The groups that hold most of a model's absolute error: observed total, error, its share, and bias.",
        (
            _OBS,
            Argument("pred", "The model's predictions. Further columns compete for each group's best model."),
            _GROUPS,
            _WEIGHTS,
            Argument("top", "How many groups. The default is 10.", "number", is_optional=True),
        ),
        functions.tabulate_top_errors,
        "=REG_TOPERRORS(A:A, B:C, E:E, D:D, 5)",
        spills=True,
        details="Totals are weighted, so unit prices as weights give money. A positive bias is over-forecasting.",
    ),
    Formula(
        "REG_TIDY",
        "A long or wide table rearranged for the other formulas, with a row for each case and a column for each model.",
        (
            Argument("table", "The table with its header. Whole columns are fine."),
            Argument("model_column", "The heading of the column that names the models.", "texts", is_optional=True),
            Argument("keys", 'The headings that identify a case, such as "SKU, Month".', "texts", is_optional=True),
        ),
        tabulate_tidy,
        "=REG_TIDY(A:D)",
        spills=True,
        details="The keys come first, and the observed values just before the models. A value that a model lacks is "
        "empty, and dates are text such as 2024-03-01. See [layouts](layouts.md).",
    ),
    Formula(
        "REG_LIFT",
        "Mean observed and predicted values in bins of equal weight, from the lowest prediction up.",
        (_OBS, _make_required_argument(_PREDS), _WEIGHTS, _BINS),
        functions.tabulate_lift,
        "=REG_LIFT(A:A, B:C, D:D, 5)",
        spills=True,
        details="Each model has its own rows. Equal predictions stay together, so there can be fewer bins than asked.",
    ),
    Formula(
        "REG_DOUBLELIFT",
        "Mean observed values and both models' predictions in bins of equal weight, ordered by a / b.",
        (_OBS, _A, _B, _WEIGHTS, _BINS),
        functions.tabulate_double_lift,
        "=REG_DOUBLELIFT(A:A, B:B, C:C, D:D, 5)",
        spills=True,
        details="The end bins are where the models disagree most. `a` must be 0 or more, and `b` above 0.",
    ),
    Formula(
        "REG_DISLOCATION",
        "How many cases move by how much from the current predictions to the proposed ones, with A/E in each band.",
        (
            _OBS,
            Argument("current", "The predictions of the model in use."),
            Argument("proposed", "The predictions that would replace them."),
            _WEIGHTS,
        ),
        functions.tabulate_dislocation,
        "=REG_DISLOCATION(A:A, B:B, C:C, D:D)",
        spills=True,
        details="The edges are ±5%, ±10%, ±20% and ±50%. A change on an edge is in the band nearer to no change.",
    ),
    Formula(
        "REG_MURPHY",
        "Elementary scores for the mean, by threshold. The model that is lower at a threshold decides better there.",
        (_OBS, _make_required_argument(_PREDS), _WEIGHTS),
        functions.tabulate_murphy,
        "=REG_MURPHY(A:A, B:C, D:D)",
        spills=True,
        details="At threshold t a case scores |observed − t| if t lies between its observed and predicted values, and "
        "0 otherwise. The 41 thresholds span the predictions, and are closest together where those are.",
    ),
    Formula(
        "REG_AVE",
        "Actual against expected for each level or band of a factor: weight, both means, A/E and its 95% interval.",
        (
            _OBS,
            _make_required_argument(_PREDS),
            Argument("factor", "A label or a number for each case, such as an area or an age."),
            _WEIGHTS,
            Argument(
                "bins",
                "The number of bands of equal weight for numbers. The default is 10.",
                "number",
                is_optional=True,
            ),
            _CLUSTER,
        ),
        functions.tabulate_experience,
        "=REG_AVE(A:A, B:C, E:E, D:D)",
        spills=True,
        details="Each model has its own rows, in the factor's order. Without `bins`, a factor of up to 20 numbers is "
        "not banded. Blanks are a level. Of more than 500 labels, the lightest are pooled.",
    ),
    Formula(
        "REG_DECOMPOSE",
        "Each model's score as miscalibration − discrimination + uncertainty, by isotonic recalibration.",
        (
            _OBS,
            _make_required_argument(_PREDS),
            _WEIGHTS,
            replace(_METRIC, help="MSE, which is the default, MAE, WAPE, or a Deviance or Pinball loss."),
        ),
        functions.tabulate_decomposition,
        "=REG_DECOMPOSE(A:A, B:C, D:D)",
        spills=True,
        details="Miscalibration is the most that correcting the model's level could gain. Discrimination is what its "
        "order of the cases is worth, and uncertainty is the best constant's score. RMSE and R2 have no parts that add "
        "up, so they give those of MSE, as Accuracy gives those of WAPE. The header names the metric.",
    ),
    Formula(
        "REG_SEGMENTS",
        "Where a model is biased, its errors are larger, or the ranking turns round, beyond what chance gives.",
        (
            _OBS,
            _make_required_argument(_PREDS),
            Argument("factors", "One column for each factor: labels or numbers that describe the cases."),
            _WEIGHTS,
            _METRIC,
            _CLUSTER,
            Argument("time", "The period of each case; cases that share one may be related.", is_optional=True),
        ),
        functions.tabulate_segments,
        "=REG_SEGMENTS(A:A, B:C, E:E, D:D)",
        spills=True,
        details="It searches each factor and the size of the prediction, for the six best models, and lists up to 20 "
        f"segments. The p-values allow for the whole search. {_LOSS_METRICS_HELP}",
    ),
)

FORMULAS = {
    formula.name: formula
    for formula in (*map(_build_metric_formula, METRICS), *_INTERVAL_FORMULAS, *_COMPARISON_FORMULAS)
}
