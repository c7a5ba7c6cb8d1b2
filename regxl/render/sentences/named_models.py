"""Sentences on the current model and the baseline, if they were inferred from their headings."""

from collections.abc import Iterator

from regxl.analysis.findings import Findings
from regxl.options import OPTIONS
from regxl.render.sentences import format_model_names


def describe_inferred_models(findings: Findings) -> Iterator[str]:
    for option in sorted(findings.options.inferred, reverse=True):
        model = format_model_names(findings, getattr(findings.options, option))
        yield (
            f"By its heading, {model} is taken as the {OPTIONS[option].label.lower()}. "
            f'The option {option} names another, or "none".'
        )
