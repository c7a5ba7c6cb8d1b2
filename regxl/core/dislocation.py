"""Dislocation: the cases in bands of the change from the current model's prediction to a challenger's."""

from dataclasses import dataclass

import numpy as np

from regxl.core.aggregators import GroupAggregator
from regxl.core.cases import Cases, Floats, Labels
from regxl.core.contrasts import list_groupings
from regxl.core.experience import compute_experience

CHANGE_SIZES = (0.05, 0.1, 0.2, 0.5)
"""The edges of the bands on either side of no change."""
_EDGES = (None, *(-size for size in reversed(CHANGE_SIZES)), *CHANGE_SIZES, None)
_EDGE_TOLERANCE = 1e-12
"""110 / 100 − 1 is a little over 0.1 in floating point."""


@dataclass(frozen=True)
class DislocationBand:
    """A change exactly on an edge is in the band nearer to no change. The ratios of an empty band are NaN."""

    lower: float | None
    upper: float | None
    """Fractions of the current prediction; None at an open end."""
    case_count: int
    case_share: float
    weight_share: float
    actual_to_expected: float
    """Under the current model. Above 1, it predicts too little in this band."""
    interval: tuple[float, float]
    """The 95% interval of `actual_to_expected`."""
    challenger_actual_to_expected: float


def compute_dislocation(cases: Cases, current: int, challenger: int) -> list[DislocationBand]:
    """Return every band, from the largest decrease to the largest increase. Raise InputError for signed errors."""
    cases.require_observed("Dislocation")
    bands = _assign_bands(cases.predicted[current], cases.predicted[challenger])
    weights = GroupAggregator(bands, cases.weights).total_weight
    current_experience, challenger_experience = compute_experience(
        cases, (current, challenger), bands, [labels.codes for labels in list_groupings(cases)]
    )
    return [
        DislocationBand(
            lower=_EDGES[index],
            upper=_EDGES[index + 1],
            case_count=case_count,
            case_share=case_count / len(cases),
            weight_share=float(weights[index] / weights.sum()),
            actual_to_expected=current_experience.ratio[index],
            interval=(current_experience.lower[index], current_experience.upper[index]),
            challenger_actual_to_expected=challenger_experience.ratio[index],
        )
        for index, case_count in enumerate(bands.counts.tolist())
    ]


@np.errstate(all="ignore")
def _assign_bands(current: Floats, proposed: Floats) -> Labels:
    """Return each case's band of relative change. Any change from a `current` of 0 is in an outermost band."""
    changes = np.where(proposed == current, 0.0, (proposed - current) / np.abs(current))
    distances = np.searchsorted(np.add(CHANGE_SIZES, _EDGE_TOLERANCE), np.abs(changes))
    return Labels(len(CHANGE_SIZES) + np.where(changes < 0, -distances, distances), range(len(_EDGES) - 1))
