"""The worked examples that `regxl demo` prints and the template shows."""

from dataclasses import dataclass, field

from regxl.analysis.findings import Findings
from regxl.api.inputs import build_table_from_values
from regxl.dataset.build import build_dataset
from regxl.options import AnalysisOptions, Role
from regxl.render.sheet.context import SheetContext


@dataclass(frozen=True)
class Example:
    sheet_name: str
    title: str
    description: str
    models: dict[str, list[float]]
    """Predictions, or signed errors where there is no `observed`."""
    observed: list[float] | None = None
    weights: list[float] | None = None
    options: AnalysisOptions = field(default_factory=AnalysisOptions)

    def build_findings(self) -> Findings:
        columns = {Role.OBSERVED: [self.observed], Role.MODEL: [*self.models.values()], Role.WEIGHTS: [self.weights]}
        return Findings(build_dataset(*build_table_from_values(columns, True, list(self.models))), self.options)  # type: ignore[arg-type]


_POINTS = AnalysisOptions(units="points")
_THOUSANDS = AnalysisOptions(units="$ thousands")
_PREDICTED: list[float] = [14, 15, 18, 19, 25, 18, 12, 12, 15, 22]
_OBSERVED: list[float] = [12, 15, 20, 16, 20, 19, 16, 20, 16, 16]

BASKETBALL = Example(
    "Basketball",
    "Basketball: MAE and RMSE for one model",
    "A model predicts ten players' points. The rows are a reconstruction that gives a tutorial's figures.",
    {"Predicted": _PREDICTED},
    _OBSERVED,
    options=_POINTS,
)
OUTLIER = Example(
    "Basketball outlier",
    "Basketball: one outlier",
    "The same game, but the last player scores 76. RMSE rises far more than MAE.",
    {"Predicted": _PREDICTED},
    [*_OBSERVED[:-1], 76],
    options=_POINTS,
)
LARGE_ERROR = Example(
    "One large miss",
    "Insurer: one large miss",
    "A is exact on three policies and far out on the fourth. B is a little out on all of them.",
    {"A": [0, 0, 0, 8], "B": [3, 3, 3, 3]},
    options=_THOUSANDS,
)
TAIL = Example(
    "Typical against tail",
    "Insurer: the typical case against the tail",
    "A is close on four claims of five. Its median error says nothing about the fifth.",
    {"A": [0, 1, 1, 2, 11], "B": [3.5] * 5},
    options=_THOUSANDS,
)
EXPOSURE = Example(
    "Exposure weights",
    "Insurer: exposure changes the winner",
    "P misses only one type of case, but that type has four times the exposure of the others.",
    {"P": [0, 0, 5], "Q": [2, 2, 2]},
    weights=[1, 1, 4],
    options=AnalysisOptions(weights_meaning="exposure"),
)

WORKED_EXAMPLES = (BASKETBALL, OUTLIER, LARGE_ERROR, TAIL, EXPOSURE)


def build_example_sheets() -> dict[str, tuple[Findings, SheetContext]]:
    return {
        example.sheet_name: (example.build_findings(), SheetContext(title=example.title)) for example in WORKED_EXAMPLES
    }
