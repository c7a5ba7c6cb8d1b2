"""Build the document that `regxl compare --json` prints."""

import math
from dataclasses import asdict, is_dataclass
from enum import Enum
from itertools import islice
from typing import Any

from regxl.analysis.findings import PUBLISHED_FINDINGS, Findings
from regxl.render import tables
from regxl.render.explanation import build_explanation
from regxl.render.headline import build_headline
from regxl.render.roles import group_columns_by_role

_MAX_NOTES = 1000


def build_json_document(findings: Findings) -> dict[str, Any]:
    dataset, excluded_counts = findings.dataset, findings.dataset.excluded_counts
    names = [column.heading or column.letter for column in dataset.columns]
    columns = {
        label.lower().replace(" ", "_"): [names[index] for index in indexes]
        for label, indexes in group_columns_by_role(dataset).items()
    }
    document = {
        "headline": build_headline(findings),
        "cases": {
            "used": len(findings.cases),
            "left_out": sum(excluded_counts.values()),
            "left_out_by_reason": excluded_counts,
        },
        "scores": {
            name: {metric.label: findings.get_ranking(metric).scores[name] for metric in findings.metrics}
            for name in findings.models
        },
        "best": findings.best,
        "explanation": build_explanation(findings),
        "undefined": findings.undefined,
        "findings": {name: getattr(findings, name) for name in PUBLISHED_FINDINGS},
        "columns": {"table": dataset.address, **columns, "not_used": dataset.unscored_columns},
        "notes": list(islice(dataset.iterate_notes(), _MAX_NOTES)),
    }
    if group_comparison := findings.group_comparison:
        document["groups"] = {
            "metric": group_comparison.table.metric.label,
            "labels": group_comparison.labels,
            "scores": dict(zip(findings.models, group_comparison.table.scores.tolist(), strict=True)),
            "average": group_comparison.average.scores,
        }
    if findings.is_pricing:
        document["pricing"] = {
            "lift": tables.build_lift_table(findings.lifts.values()),
            "double_lift": tables.build_double_lift_table(findings.double_lift) if findings.double_lift else None,
            "murphy": tables.build_murphy_table(*findings.murphy_scores),
        }
    return _convert_to_json_types(document)


def _convert_to_json_types(value: Any) -> Any:
    """Return `value` as JSON-serializable types. A non-finite float becomes None, since JSON has no NaN."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _convert_to_json_types(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_convert_to_json_types(item) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        return _convert_to_json_types(asdict(value))
    return value.value if isinstance(value, Enum) else value
