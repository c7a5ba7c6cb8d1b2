"""The explanation of a comparison: the headline, the data checks, then the sentences on each topic."""

from collections.abc import Callable, Iterable

import numpy as np

from regxl.analysis.findings import Findings
from regxl.render.headline import build_headline
from regxl.render.sentences import advice, caveats, inputs, ranking, segments, verdicts
from regxl.render.sentences.changes import summarize_changes
from regxl.render.sentences.data_checks import list_check_messages
from regxl.render.sentences.named_models import describe_inferred_models

SentenceGenerator = Callable[[Findings], Iterable[str]]
"""A function that returns the sentences on one topic, or none if the topic does not apply."""

SENTENCE_GENERATORS: tuple[SentenceGenerator, ...] = (
    inputs.describe_cases_used,
    describe_inferred_models,
    inputs.describe_input_warnings,
    summarize_changes,
    ranking.describe_winners,
    ranking.describe_recommendation,
    ranking.describe_conflict,
    segments.describe_gap_sources,
    ranking.describe_crossover,
    verdicts.describe_significance,
    caveats.describe_constant_wins,
    caveats.describe_weight_effects,
    caveats.describe_pooling,
    caveats.describe_baseline,
    advice.describe_harmful_steps,
    caveats.describe_coverage,
    caveats.describe_bias,
    caveats.describe_tails,
    segments.describe_segments,
    advice.describe_recalibration,
    advice.describe_blend,
    inputs.describe_undefined_scores,
)


def build_explanation(findings: Findings) -> list[str]:
    return [
        build_headline(findings),
        *list_check_messages(findings),
        *collect_sentences(findings, *SENTENCE_GENERATORS),
    ]


@np.errstate(all="ignore")
def collect_sentences(findings: Findings, *generators: SentenceGenerator) -> list[str]:
    """Return the sentences of `generators`. If every error is 0, only `describe_cases_used` is run."""
    return [
        text
        for generator in generators
        if not findings.are_all_exact or generator is inputs.describe_cases_used
        for text in generator(findings)
    ]
