"""Translates one evaluated REG_ call to its cases, and to the plain formula of its score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from typing import Any

from pyopenvba.formula._calc import nodes
from pyopenvba.formula._calc.nodes import Node

from regxl.cells.locators import LineLocator
from regxl.cells.values import read_positive_integer
from regxl.core.metric import Metric
from regxl.core.quantiles import COVERAGE
from regxl.dataset.validation import RowValidation
from regxl.errors import InputError
from regxl.export.cases import PlainCases, build_number_conditions
from regxl.export.engine import CallRecord
from regxl.export.operands import Operand
from regxl.export.result import FreezeReason, FreezeRequiredError
from regxl.export.scores import ScoreBuilder, is_pairwise
from regxl.export.syntax import split_union
from regxl.formulas.arguments import read_argument
from regxl.formulas.catalogue import FORMULAS
from regxl.formulas.history import build_history_table
from regxl.formulas.intervals import read_levels
from regxl.formulas.pairing import RangesByRole, pair_lines
from regxl.formulas.ranges import build_formula_table
from regxl.formulas.summary_cells import exclude_summaries
from regxl.options import Role
from regxl.schema import ColumnSchema

type RangeArguments = tuple[tuple[Role, tuple[Operand, ...]], ...]
type CaseBuilder = Callable[[RangeArguments, bool, bool, bool], PlainCases]

# Each entry holds a copy of its ranges' numbers.
_CASE_CACHE_SIZE = 16
_MODEL_ARGUMENTS = ("pred", "preds", "quantiles", "lower", "upper")
_OTHER_ARGUMENTS = {Role.WEIGHTS: "weights", Role.GROUP: "groups"}


@dataclass(frozen=True, eq=False)
class BoundCall:
    """A call's operands by argument name. An omitted argument has none."""

    name: str
    operands: dict[str, list[Operand]]
    record: CallRecord
    build_cases: CaseBuilder

    @classmethod
    def create(cls, name: str, arguments: Sequence[Node], record: CallRecord, build_cases: CaseBuilder) -> BoundCall:
        """Pair each of `arguments` with its areas in `record`. Raise FreezeRequiredError if their counts differ."""
        operands = {}
        for argument, node, areas in zip(FORMULAS[name].arguments, arguments, record.arguments, strict=False):
            if areas is not None:
                if len(split_union(node)) != len(areas):
                    raise FreezeRequiredError(FreezeReason.RANGE_SHAPE)
                operands[argument.name] = list(map(Operand, split_union(node), areas, strict=True))
        return cls(name, operands, record, build_cases)

    def read_setting(self, name: str) -> Any:
        """Return the number or text that regxl reads from the argument `name`."""
        arguments = zip_longest(FORMULAS[self.name].arguments, self.record.arguments)
        return next(read_argument(argument, areas) for argument, areas in arguments if argument.name == name)

    def select_cases(self, split_models: bool, is_pairwise: bool, skips_missing: bool = False) -> PlainCases:
        """Return the call's cases. With `split_models`, one range may hold several models.

        Raise InputError if regxl rejects the ranges.
        """
        if "obs" not in self.operands:
            raise InputError(f"{self.name} requires the argument obs. Pass the range of observed values.")
        model_names = [name for name in _MODEL_ARGUMENTS if name in self.operands]
        names_by_role = {Role.MODEL: model_names, Role.OBSERVED: ["obs"]} if model_names else {Role.MODEL: ["obs"]}
        names_by_role |= {role: [name] for role, name in _OTHER_ARGUMENTS.items() if name in self.operands}
        arguments = tuple((role, tuple(self.operands[name])) for role, names in names_by_role.items() for name in names)
        return self.build_cases(arguments, split_models, is_pairwise, skips_missing)


def create_case_builder() -> CaseBuilder:
    """Return `_build_cases` with a new cache, so that the calls of one export with equal ranges share their cases."""
    return lru_cache(_CASE_CACHE_SIZE)(_build_cases)


def _build_cases(arguments: RangeArguments, split_models: bool, is_pairwise: bool, skips_missing: bool) -> PlainCases:
    ranges: RangesByRole = {}
    for role, operands in arguments:
        ranges[role] = (*ranges.get(role, ()), [operand.area for operand in operands])
    table, columns, _ = build_formula_table(ranges, split_models)
    validation = RowValidation(table, columns)
    validation.check_cells(strict=not skips_missing)
    lines = list(zip(*pair_lines(ranges, split_models), strict=True))
    operands_by_area = {id(operand.area): operand for _, operands in arguments for operand in operands}
    return PlainCases(validation, lines, operands_by_area, is_pairwise, skips_missing)


def translate_score(call: BoundCall) -> str:
    """Return the plain formula of a scalar call. Raise FreezeRequiredError if it has none on this data."""
    if FORMULAS[call.name].spills:
        raise FreezeRequiredError(FreezeReason.NESTED_TABLE)
    metric = FORMULAS[call.name].metric
    if metric is None:
        raise FreezeRequiredError(FreezeReason.NO_PLAIN_FORM)
    try:
        return _bind_arguments(call, metric).build_formula(call.record.rows[0][0])
    except InputError:
        raise FreezeRequiredError(FreezeReason.INVALID_DATA) from None


def _bind_arguments(call: BoundCall, metric: Metric) -> ScoreBuilder:
    """Return a builder for `metric` in which each name of its formula is bound to an argument of `call`."""
    if not all(argument.is_optional or argument.name in call.operands for argument in FORMULAS[call.name].arguments):
        raise FreezeRequiredError(FreezeReason.INVALID_DATA)
    levels = read_levels(call.read_setting("levels")) if "levels" in call.operands else []
    cases = call.select_cases(len(levels) > 1, is_pairwise(metric, "weights" in call.operands))
    models = cases.models
    builder = ScoreBuilder.create(metric, cases)
    if levels:
        if len(levels) != len(models):
            raise FreezeRequiredError(FreezeReason.INVALID_DATA)
        builder.bind_quantiles(models, levels)
        builder.conditions += [
            condition for operand in call.operands["levels"] for condition in _build_unchanged_conditions(operand)
        ]
    elif metric is COVERAGE:
        builder.bind_column("lower", models[0])
        builder.bind_column("upper", models[1])
    else:
        builder.bind_model(models[0])
        if metric.parameter:
            builder.bind_parameter(call.read_setting(metric.parameter.name), call.operands[metric.parameter.name][0])
        if metric.needs_scale:
            _bind_history(call, builder)
        if metric.needs_timeline:
            builder.bind_lagged(cases, 1, "1", models[0])
    return builder


def _bind_history(call: BoundCall, builder: ScoreBuilder) -> None:
    """Bind the naive forecast of a scaled metric to the `history` and `season` arguments of `call`."""
    operands = call.operands["history"]
    table = build_history_table([operand.area for operand in operands])
    exclude_summaries([table], [0], is_block=False)
    validation = RowValidation(table, ColumnSchema({Role.OBSERVED: (0,)}))
    validation.check_cells(strict=True)
    line = table.locators[0]
    assert isinstance(line, LineLocator)
    history = PlainCases(
        validation, [(Role.OBSERVED, [line])], {id(line.area): operands[0]}, is_pairwise=False, skips_missing=False
    )
    builder.conditions += history.conditions
    season = read_positive_integer(call.read_setting("season"), "season", 1)
    season_text = "1"
    for operand in call.operands.get("season", ()):
        season_text = operand.format_range()
        builder.conditions += build_number_conditions(operand)
        if not operand.is_literal:
            builder.conditions.append(f"{season_text}=MAX(1,INT({season_text}))")
    builder.bind_lagged(history, season, season_text)


def _build_unchanged_conditions(operand: Operand) -> list[str]:
    """Return the conditions that `operand` keeps the values that were written into the formula."""
    if isinstance(operand.node, nodes.Number | nodes.Text | nodes.ArrayLiteral):
        return []
    area = operand.area
    cells = [[area.get_column(index).get_cell(row) for index in range(area.width)] for row in range(area.height)]
    if not all(isinstance(cell, float | str) for row in cells for cell in row):
        raise FreezeRequiredError(FreezeReason.RANGE_SHAPE)
    literal = nodes.render(nodes.ArrayLiteral(tuple(map(tuple, cells))))
    return [f"AND({operand.format_range()}={literal})"]
