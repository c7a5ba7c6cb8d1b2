"""Sentences on the paired tests: verdicts, dependence, scope and required sample size."""

from collections.abc import Iterator, Sequence

from regxl.analysis.findings import Findings
from regxl.analysis.leads import MIN_CLAIMS, SIGNIFICANCE_LEVEL, Lead, PairedTest, Verdict
from regxl.analysis.metric_ranking import MetricRanking
from regxl.cells.text import format_count
from regxl.cells.values import format_cell
from regxl.options import Role
from regxl.render.formatting import format_list, format_p_value, group_items, shorten_text
from regxl.render.sentences import format_model_names

UNPROVEN_PHRASES = {
    Verdict.UNTESTABLE: "cannot be tested",
    Verdict.FEW_CLAIMS: "cannot be tested on so few claims",
    Verdict.FEW_CASES: "rests on a few cases",
}
"""The predicate that a headline uses for a lead or gap with each verdict."""

_UNTESTED_VERDICTS = (Verdict.UNTESTABLE, Verdict.FEW_CLAIMS)
_MAX_SMALL_SAMPLE_SIZE = 300
_MAX_SMALL_CLUSTER_COUNT = 10
_MAX_SAMPLE_MULTIPLE = 1000
_MAX_CLAUSES = 3
_MAX_LABEL_LENGTH = 20


def describe_significance(findings: Findings) -> Iterator[str]:
    for lead in findings.leads:
        if sentence := describe_lead(findings, lead):
            yield " ".join(filter(None, [sentence, describe_required_sample(findings, lead.duels)]))
            yield from describe_scope(findings, lead.duels)
    has_real_lead = any(test.verdict is Verdict.REAL for lead in findings.leads for test in lead.duels)
    if has_real_lead and len(findings.cases) <= _MAX_SMALL_SAMPLE_SIZE:
        yield _format_small_sample_warning(findings)


def describe_dependence(findings: Findings, tests: Sequence[PairedTest]) -> str:
    """Return the dependence that the tests allowed for, and the clusters or periods that they are conditional on."""
    sources = [*_list_labelled_dependence(findings), *_list_inferred_dependence(findings, tests)]
    if (findings.options.horizon or 1) > 1:
        sources.append(f"a horizon of {findings.options.horizon}")
    text = f"allowing for {format_list(sources)}" if sources else "assuming independent rows"
    scope = format_scope(tests)
    return f"{text}, for {scope} only" if scope else text


def _list_labelled_dependence(findings: Findings) -> list[str]:
    cases, dependence = findings.cases, findings.dependence
    sources = []
    if cases.clusters and dependence.clusters:
        sources.append(
            format_count(len(cases.clusters), "cluster") + _format_heading_suffix(dependence.clusters, "cluster")
        )
    if cases.periods and dependence.time:
        periods = format_count(len(cases.periods), "period") if len(cases.periods) < len(cases) else "time order"
        sources.append(periods + _format_heading_suffix(dependence.time, "time"))
    return sources


def _list_inferred_dependence(findings: Findings, tests: Sequence[PairedTest]) -> list[str]:
    sources = []
    if not findings.dependence.time and any(test.serial for test in tests):
        sources.append("correlation between neighbouring rows")
    if cycle := next((test.cycle for test in tests if test.cycle), 0):
        sources.append(f"correlation between rows {cycle:,} apart")
    if repeats := max((test.repeats for test in tests), default=0):
        sources.append(f"{repeats:,} rows for each observed value")
    if any(test.single_origin for test in tests):
        sources.append("errors that accumulate from one forecast origin")
    return sources


def format_scope(tests: Sequence[PairedTest]) -> str:
    """Return `these 2 periods` for tests that are conditional on them, and an empty string for other tests."""
    effects = next((test.conditional_on for test in tests if test.conditional_on), ())
    return format_list(f"these {len(effect.labels)} {effect.unit}" for effect in effects)


def describe_scope(findings: Findings, tests: Sequence[PairedTest]) -> Iterator[str]:
    """Yield, for conditional tests, whether the lead holds in each cluster or period."""
    tests = [test for test in tests if test.conditional_on and test.difference]
    for index, effect in enumerate(tests[0].conditional_on if tests else ()):
        rivals_by_exceptions: dict[tuple[str | float, ...], list[str]] = {}
        for test in tests:
            if test.conditional_on[index].exceptions:
                rivals_by_exceptions.setdefault(test.conditional_on[index].exceptions, []).append(test.rival)
        clauses = [
            f"over {format_model_names(findings, *rivals, max_count=3)} in {format_labels(exceptions)}"
            for exceptions, rivals in rivals_by_exceptions.items()
        ]
        outcome = f"does not hold {', nor '.join(clauses[:_MAX_CLAUSES])}" if clauses else "holds in each of them"
        yield f"With only {len(effect.labels)} {effect.unit}, the result may not extend to others. The lead {outcome}."


def format_labels(labels: Sequence[str | float]) -> str:
    return format_list(shorten_text(format_cell(label), _MAX_LABEL_LENGTH) for label in labels)


def _format_heading_suffix(heading: str, default_heading: str) -> str:
    return "" if heading == default_heading else f" ({shorten_text(heading)})"


def explain_untested_verdict(findings: Findings, verdict: Verdict) -> str:
    """Return the reason why a lead with `verdict` could not be tested."""
    cases = findings.cases
    clusters = cases.clusters if findings.dependence.clusters else None
    if verdict is Verdict.FEW_CLAIMS:
        claims = format_count(findings.nonzero_count, "value")
        return f"there are too few claims to tell: {claims} above 0, where it takes {MIN_CLAIMS}"
    if len(cases) == 1:
        return "there is only one case"
    if clusters and len(clusters) == 1:
        return "there is only one cluster"
    if clusters:
        return "the gap is the same in every cluster"
    unit = "period" if findings.dependence.time else "case"
    return f"the gap is the same in every {unit}"


def describe_pair_verdict(findings: Findings, ranking: MetricRanking, test: PairedTest) -> str:
    """Return the verdict of `test` with its assumptions. `findings` must have exactly two models."""
    metric = ranking.metric.label
    if test.verdict is Verdict.NO_DIFFERENCE:
        return f"There is no difference between the two models on {metric}."
    subject = f"{format_model_names(findings, *ranking.best)}'s {metric} lead"
    subject = subject if test.difference else f"The models tie on {metric}, so it"
    if test.verdict in _UNTESTED_VERDICTS:
        return f"{subject} cannot be tested: {explain_untested_verdict(findings, test.verdict)}."
    sentence = f"{subject} {_format_verdict_phrase(test)}, {describe_dependence(findings, [test])}."
    sentence = " ".join([sentence, *describe_scope(findings, [test])])
    if test.verdict is Verdict.REAL and len(findings.cases) <= _MAX_SMALL_SAMPLE_SIZE:
        return f"{sentence} {_format_small_sample_warning(findings)}"
    return f"{sentence} {describe_required_sample(findings, [test])}".strip()


def format_short_verdict(test: PairedTest) -> str:
    """Return the verdict of `test` as the text of a table cell."""
    if test.verdict is Verdict.FEW_CASES and test.adjusted_p_value >= SIGNIFICANCE_LEVEL:
        return f"{Verdict.TOO_CLOSE.value}, and {test.verdict.value}"
    return "the lead is real" if test.verdict is Verdict.REAL else test.verdict.value


def _format_verdict_phrase(test: PairedTest, p_value_suffix: str = "") -> str:
    if test.verdict is not Verdict.FEW_CASES:
        return f"is {test.verdict.value}{p_value_suffix}"
    if test.adjusted_p_value < SIGNIFICANCE_LEVEL:
        return f"rests on a few cases, which the plain test that you asked for{p_value_suffix} does not allow for"
    return f"is too close to call{p_value_suffix}, as it rests on a few cases"


def describe_lead(findings: Findings, lead: Lead) -> str:
    """Return a clause for each verdict among the rivals, the beaten rivals last. Return "" if all models tie."""
    tests_by_verdict = group_items((test for test in lead.duels if test.difference), lambda test: test.verdict)
    if not tests_by_verdict:
        return ""
    tied_models = [test.rival for test in lead.duels if not test.difference]
    leaders = format_model_names(findings, lead.leader, *tied_models, max_count=3)
    subject = f"The {lead.metric} lead of {leaders}" if tied_models else f"{leaders}'s {lead.metric} lead"
    clauses = []
    suffix = ""
    for verdict, tests in sorted(tests_by_verdict.items(), key=lambda item: item[0] is Verdict.REAL):
        rivals = format_model_names(findings, *(test.rival for test in tests), max_count=3)
        if len(tests) > 2 and len(tests) == len(lead.duels):
            rivals = "every other model"
        if verdict in _UNTESTED_VERDICTS:
            clauses.append(f"over {rivals} cannot be tested, as {explain_untested_verdict(findings, verdict)}")
            continue
        p_value = _format_p_value_bound(tests, "adjusted p" if len(lead.duels) > 1 else "p")
        clauses.append(f"over {rivals} {_format_verdict_phrase(tests[0], f' ({p_value})')}")
        suffix = f", {describe_dependence(findings, lead.duels)}"
    separator = "; their lead " if tied_models else "; its lead "
    return f"{subject} {separator.join(clauses)}{suffix}."


def _format_p_value_bound(tests: Sequence[PairedTest], name: str) -> str:
    """Return the largest adjusted p-value of significant `tests`, or the smallest of other tests, as a bound."""
    p_values = [test.adjusted_p_value for test in tests]
    is_significant = p_values[0] < SIGNIFICANCE_LEVEL
    bound = max(p_values) if is_significant else min(p_values)
    text = format_p_value(bound, name)
    if len(tests) == 1 or "=" not in text:
        return text
    if is_significant:
        return f"{text} or less"
    return f"{text} or more" if bound < 0.995 else text


def describe_required_sample(findings: Findings, tests: Sequence[PairedTest]) -> str:
    """Return the sample size that would settle the first of `tests` that has an estimate, or "" if none has."""
    test = next((test for test in tests if test.cases_needed), None)
    if test is None:
        return ""
    subject = "a gap of that size"
    if len(tests) > 1:
        subject = f"the gap to {format_model_names(findings, test.rival)}, if it stays this size"
    return _describe_cases_needed(findings, test, subject)


def _describe_cases_needed(findings: Findings, test: PairedTest, subject: str) -> str:
    cases = findings.cases
    if test.cases_needed is None:
        return ""
    if test.cases_needed > _MAX_SAMPLE_MULTIPLE * len(cases):
        return f"Not even {_MAX_SAMPLE_MULTIPLE:,} times as many cases would settle {subject}."
    source = "" if test.short_of == "cases" else f", from more {test.short_of},"
    if test.short_of == "clusters" and findings.dependence.clusters not in (None, Role.CLUSTER.value.name):
        source = f", from more {shorten_text(str(findings.dependence.clusters))} values,"
    sentence = f"About {test.cases_needed:,} cases{source} would settle {subject}."
    has_few_clusters = 0 < len(cases.clusters or ()) <= _MAX_SMALL_CLUSTER_COUNT
    if test.short_of == "clusters" and findings.dependence.time and has_few_clusters:
        return f'{sentence} To judge on these clusters alone, over time, set the clusters to "none".'
    return sentence


def _format_small_sample_warning(findings: Findings) -> str:
    cases = format_count(len(findings.cases), "case")
    return f"With only {cases}, one rare, large error could still overturn the lead."
