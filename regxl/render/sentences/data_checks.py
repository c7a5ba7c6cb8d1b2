"""Sentences on the results of the data checks."""

from regxl.analysis.findings import Findings
from regxl.checks import Check, run_checks
from regxl.render.sentences import format_model_names

_CAUSES = {
    Check.LEAK: "a model's formula reads the value that it predicts",
    Check.TRAINING_ROWS: "training rows are scored with the test rows",
    Check.TRAILING_ZEROS: "every observed value of the last periods is 0",
    Check.MISSING_VALUE_CODE: "a code for missing values is scored as a number",
    Check.TOTAL_SERIES: "totals are scored with the series that they sum",
    Check.NO_HOLDOUT: "there is no holdout",
}


def list_check_messages(findings: Findings) -> list[str]:
    return [finding.message for finding in findings.checks]


def format_invalid_headline(findings: Findings) -> str:
    """Return the headline for a comparison with an unresolved check, which recommends no model; otherwise ""."""
    result = next((result for result in run_checks(findings.dataset) if result.is_blocking), None)
    if result is None:
        return ""
    text = f"This comparison may be invalid: {_CAUSES[result.check]} (see {result.cell[:60]})."
    ranking = findings.get_ranking(findings.deciding_metric)
    if len(findings.models) > 1 and len(ranking.best) == 1:
        text += f" As it stands, {format_model_names(findings, *ranking.best)} is ahead on {ranking.metric.label}."
    return text
