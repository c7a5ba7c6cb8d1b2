"""`regxl.compare`, and its result."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from regxl.analysis.drivers import DEFAULT_DRIVER_COUNT, find_drivers
from regxl.analysis.experience import MAX_LISTED_LEVELS, build_experience_table
from regxl.analysis.findings import PUBLISHED_FINDINGS, Findings
from regxl.analysis.leads import PairedTest
from regxl.analysis.lift import DEFAULT_BIN_COUNT, compute_double_lift, compute_lift
from regxl.api.columns import ArrayLike
from regxl.api.inputs import build_table_from_values, check_time_units
from regxl.api.scores import compute_scales
from regxl.cells.values import read_positive_integer
from regxl.core.absolute_errors import find_crossovers
from regxl.core.losses import Losses
from regxl.core.metric_names import parse_metric, parse_metrics
from regxl.dataset.build import build_dataset
from regxl.dataset.notes import CellNote
from regxl.errors import ErrorValue, InputError
from regxl.formulas.datasets import read_model_headings
from regxl.inference.roles.amounts import infer_amounts
from regxl.options import Role, check_independence, check_season, read_options
from regxl.render import diagnosis_tables, tables
from regxl.render.explanation import build_explanation
from regxl.render.headline import build_headline
from regxl.render.rank import build_rank_table

if TYPE_CHECKING:
    import pandas as pd


class Result:
    """Scores, findings and tables for one set of cases."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self.cases_used = len(findings.cases)
        self.cases_left_out = sum(findings.dataset.excluded_counts.values())

    if TYPE_CHECKING:

        def __getattr__(self, finding: str) -> Any: ...

    @cached_property
    def scores(self) -> pd.DataFrame:
        """One row per metric and one column per model. An undefined score is NaN, and `undefined` has the reason."""
        import pandas as pd

        findings = self._findings
        values = np.array([findings.scorer.get_scores(metric) for metric in findings.metrics])
        return pd.DataFrame(values, index=[metric.label for metric in findings.metrics], columns=list(findings.models))

    @cached_property
    def headline(self) -> str:
        return build_headline(self._findings)

    @cached_property
    def explanation(self) -> list[str]:
        return build_explanation(self._findings)

    @property
    def notes(self) -> list[CellNote]:
        """Each value that was left out or converted from text."""
        return list(self._findings.dataset.iterate_notes())

    def crossover(self, a: str, b: str) -> float | None:
        """Return the lowest power at which `a` and `b` tie, or None unless MAE and RMSE have opposite leaders."""
        return next(iter(find_crossovers(self._findings.scorer, *self._find_model_indexes(a, b))), None)

    def flip(self, a: str, b: str, metric: str = "RMSE") -> int | None:
        """Return the fewest cases whose removal ends the lead: 0 if `a` and `b` tie, and None if no removal does."""
        return Losses(self._findings.scorer, parse_metric(metric)).count_cases_to_flip(*self._find_model_indexes(a, b))

    def test(self, a: str, b: str, metric: str = "RMSE") -> PairedTest:
        """Return the paired test of `a` − `b` on `metric`, not adjusted for other models."""
        return self._findings.run_paired_test(parse_metric(metric), *self._find_model_indexes(a, b))

    def rank(self, metric: str | None = None) -> pd.DataFrame:
        """Return the models in rank order with their gaps to the leader. `metric` defaults to the deciding one."""
        ranking_metric = parse_metric(metric) if metric else self._findings.deciding_metric
        return _build_frame(build_rank_table(self._findings, self._findings.get_ranking(ranking_metric)))

    def drivers(self, a: str, b: str, metric: str = "RMSE", top: int = DEFAULT_DRIVER_COUNT) -> pd.DataFrame:
        """Return the `top` cases that contribute most to the difference between `a` and `b` on `metric`."""
        driver_count = read_positive_integer(top, "top", DEFAULT_DRIVER_COUNT)
        drivers = find_drivers(
            self._findings.scorer, parse_metric(metric), *self._find_model_indexes(a, b), driver_count
        )
        return _build_frame(tables.build_drivers_table(self._findings.cases.origin.noun, drivers))

    def by_group(self, metric: str = "RMSE") -> pd.DataFrame:
        """Return each model's score by group, then "Pooled" and "Average of groups". An undefined score is NaN."""
        import pandas as pd

        group_scores = self._findings.score_by_group(parse_metric(metric))
        index = pd.Index([*group_scores.labels, "Pooled", "Average of groups"], dtype=object, name="Group")
        values = np.vstack(
            [group_scores.table.scores.T, [*group_scores.pooled.scores.values()], group_scores.table.averages]
        )
        return pd.DataFrame(values, index=index, columns=list(self._findings.models))

    def lift(self, bins: int = DEFAULT_BIN_COUNT) -> pd.DataFrame:
        """Return each model's mean observed and predicted values in `bins` equal-weight bins of its prediction."""
        cases = self._findings.cases
        bin_count = read_positive_integer(bins, "bins", DEFAULT_BIN_COUNT)
        return _build_frame(
            tables.build_lift_table(compute_lift(cases, model, bin_count) for model in cases.model_indexes)
        )

    def double_lift(self, a: str, b: str, bins: int = DEFAULT_BIN_COUNT) -> pd.DataFrame:
        """Return the mean observed and predicted values in `bins` equal-weight bins of the ratio of `a` to `b`."""
        bin_count = read_positive_integer(bins, "bins", DEFAULT_BIN_COUNT)
        return _build_frame(
            tables.build_double_lift_table(
                compute_double_lift(self._findings.cases, *self._find_model_indexes(a, b), bin_count)
            )
        )

    def ave(self, factor: str, bins: int | None = None) -> pd.DataFrame:
        """Return actual against expected by the column with the heading `factor`. Raise InputError if there is none."""
        cases, factors = self._findings.cases_with_dependence, self._findings.dataset.factors
        if factor not in factors:
            raise InputError(f'factor="{factor}" is not a factor. The factors are: {", ".join(factors) or "none"}.')
        bin_count = None if bins is None else read_positive_integer(bins, "bins", 1)
        experience = build_experience_table(
            cases, factor, factors[factor], cases.model_indexes, bin_count, MAX_LISTED_LEVELS
        )
        return _build_frame(diagnosis_tables.build_experience_table(experience))

    def murphy(self) -> pd.DataFrame:
        """Return the Murphy diagram: each model's mean elementary score by threshold."""
        return _build_frame(tables.build_murphy_table(*self._findings.murphy_scores))

    def _find_model_indexes(self, a: str, b: str) -> tuple[int, int]:
        return self._findings.find_model_index(str(a)), self._findings.find_model_index(str(b))

    def __repr__(self) -> str:
        return "\n".join([self.headline, "", self.scores.to_string(), "", *self.explanation[1:]])


def _create_finding_property(name: str) -> property:
    def get_finding(result: Result) -> Any:
        return getattr(result._findings, name)

    return property(get_finding)


for _name in ("best", "undefined", *PUBLISHED_FINDINGS):
    setattr(Result, _name, _create_finding_property(_name))


def compare(
    obs: ArrayLike,
    preds: ArrayLike = None,
    weights: ArrayLike = None,
    metrics: str | Sequence[str] = (),
    *,
    metric: str | None = None,
    units: str = "",
    groups: ArrayLike = None,
    cluster: ArrayLike = None,
    time: ArrayLike = None,
    exposure: ArrayLike = None,
    amounts: str | None = None,
    cap: float | None = None,
    rebase: bool = False,
    horizon: int | None = None,
    independent: bool = False,
    baseline: str = "",
    current: str = "",
    unit_value: ArrayLike = None,
    history: ArrayLike = None,
    season: int = 1,
    mase_scale: ArrayLike = None,
) -> Result:
    """Score the models in `preds`, a dict or a DataFrame, on the cases that they all share.

    With only one of `obs` and `preds`, it holds signed errors. `metric` is your priority, for a recommendation.

    >>> result = compare({"A": [0, 0, 0, 8], "B": [3, 3, 3, 3]})
    >>> result.best["MAE"], result.best["RMSE"], result.conflict.rows
    (['A'], ['B'], (4,))
    """
    observed, models = (None, obs) if preds is None else (obs, preds)
    columns, names = _split_models(models)
    texts = {"metric": metric, "units": units, "baseline": baseline, "current": current}
    load_options, analysis_options = read_options(
        {name: str(text) for name, text in texts.items() if text is not None}
        | {"horizon": horizon, "independent": independent, "amounts": amounts, "cap": cap, "rebase": rebase}
    )
    check_independence(analysis_options.independent, cluster is not None)
    metric_names = metrics if isinstance(metrics, Iterable) and not isinstance(metrics, str) else [metrics or ""]
    analysis_options = replace(analysis_options, metrics=tuple(parse_metrics(",".join(map(str, metric_names)))))
    values_by_role: dict[Role, Sequence[ArrayLike]] = {
        Role.OBSERVED: [observed],
        Role.MODEL: columns,
        Role.MASE_SCALE: [mase_scale],
        Role.UNIT_VALUE: [unit_value],
        Role.WEIGHTS: [weights],
        Role.GROUP: [groups],
        Role.CLUSTER: [cluster],
        Role.TIME: [time],
        Role.EXPOSURE: [exposure],
    }
    table, schema = build_table_from_values(values_by_role, split=True, model_names=list(map(str, names)))
    check_time_units(observed, history)
    with np.errstate(all="ignore"):
        schema = read_model_headings(table, replace(schema, cap=load_options.cap, rebase=load_options.rebase))
        schema, ambiguities = infer_amounts(table, schema, load_options.amounts)
    if ambiguities:
        ambiguity = ambiguities[0]
        choices = " or ".join(f'amounts="{keywords["amounts"][0]}"' for keywords in ambiguity.candidates)
        raise InputError(f"{ambiguity.reason} Pass {choices}.")
    check_season(None if season == 1 else season, history)
    scales = None if history is None else compute_scales(history, season, strict=False)
    return Result(Findings(build_dataset(table, schema, scales=scales), analysis_options))


def _split_models(models: ArrayLike) -> tuple[list[ArrayLike], list[Any]]:
    """Return the values of `models`, and their names if it has any. Raise InputError if it is None or an empty dict."""
    if models is None or (isinstance(models, Mapping) and not models):
        raise InputError(f"preds={models!r} has no model. Pass at least one series of predictions.")
    if isinstance(models, Mapping):
        return list(models.values()), list(models)
    if not hasattr(models, "iloc"):
        return [models], []
    if models.ndim == 2:
        return [models], list(models.columns)
    return [models], [] if models.name is None else [models.name]


def _build_frame(rows: tables.Rows) -> pd.DataFrame:
    """Return `rows`, whose first is the header, as a DataFrame with NaN for error values."""
    import pandas as pd

    body = [[np.nan if isinstance(cell, ErrorValue) else cell for cell in row] for row in rows[1:]]
    return pd.DataFrame(body, columns=rows[0])
