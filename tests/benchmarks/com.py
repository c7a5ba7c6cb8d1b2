"""Formulas and ribbon commands through xlwings' real DLL and COM server under Wine, beside stock xlwings UDFs.

Each side's arguments are built once, as the VARIANTs that Excel would pass. The times therefore cover COM and Python,
and omit reading the cells and regxl's packing loop, which only Excel can time.
"""

import contextlib
import math
from functools import partial

import numpy as np

from regxl.excel.constants import RIBBON_PROTOCOL, UDF_MODULE
from tests.benchmarks import data
from tests.benchmarks.timing import Comparison, compare_with_tenth
from tests.hosts.wine import WineBridge, lock_wine_prefix
from tests.hosts.wine_values import Array

STOCK_MODULE = "tests.hosts.wine_stock_udfs"
STOCK_PEER = "a stock xlwings MAE"
LAUNCH_SCRIPT = """
from regxl.excel.launch import LaunchSettings
settings = LaunchSettings.from_current_interpreter()
print(settings.dll, settings.command, sep="|")
""".strip()
REPORTED_FORMULA_COUNT = 8
"""The VBA reports this many formulas at each end of a column."""


def pack_column(cells):
    """Return what RegxlCells.bas makes of one column. tests/excel/test_functions.py checks that they are equal."""
    non_numbers = {row: cell for row, cell in enumerate(cells) if type(cell) is not float}
    values = [0.0 if row in non_numbers else cell for row, cell in enumerate(cells)]
    numbers = Array("Double", [(0, len(cells) - 1)], values)
    if not non_numbers:
        return Array.of(len(cells), 1, numbers, None, None)
    positions = Array("Long", [(0, len(non_numbers) - 1)], list(non_numbers))
    return Array.of(len(cells), 1, numbers, positions, Array.of(*non_numbers.values()))


def pack_area(columns, height=None, records=None):
    packed_columns = Array.of(*map(pack_column, columns))
    return Array.of("Data", 1, 1, height or len(columns[0]), len(columns), packed_columns, records)


def pack_range(*columns, height=None):
    return Array.of(pack_area(columns, height))


def pack_stock_range(*columns):
    return Array("Variant", [(1, len(columns[0])), (1, len(columns))], [cell for column in columns for cell in column])


def pack_review_sheet(row_count):
    """Return `make_review` and its column of error formulas, as the ribbon sends a used range."""
    frame = data.make_review(row_count)
    frame["Miss"] = (frame["actual"] - frame["Current forecast"]).abs()
    columns = [list(column) for column in zip(*data.convert_to_cells(frame), strict=True)]
    last_row = row_count + 1
    records = [Array.of("dates", 2, 2, last_row, 2)]
    for top in (2, last_row - REPORTED_FORMULA_COUNT + 1):
        rows = range(top, top + REPORTED_FORMULA_COUNT)
        records.append(Array.of("formulas", top, 7, rows[-1], 7, Array.of(*map(data.format_error_formula, rows))))
    return Array.of(pack_area(columns, records=Array.of(*records)), Array.of(last_row, 1, last_row))


def measure_call(bridge, server, repeat_count, module, name, *arguments):
    """Return the best time of a UDF, and its reply."""
    return bridge.measure_best_time(server, repeat_count, module, name, Array.of(*arguments))


def compare_mae(measure, row_count, target):
    columns = np.random.default_rng(row_count).normal(100, 10, (2, row_count)).tolist()
    seconds = stock_seconds = math.inf
    # Short calls alternate, so that a change in machine load affects both sides.
    round_count, repeat_count = (15, 200) if row_count <= 100 else (1, 4)
    for _ in range(round_count):
        best_seconds, reply = measure(repeat_count, UDF_MODULE, "REG_MAE", *map(pack_range, columns))
        stock_best_seconds, expected = measure(repeat_count, STOCK_MODULE, "mae", *map(pack_stock_range, columns))
        seconds, stock_seconds = min(seconds, best_seconds), min(stock_seconds, stock_best_seconds)
    assert math.isclose(reply.items[2], expected)
    return Comparison("COM: `REG_MAE`", row_count, seconds, STOCK_PEER, stock_seconds, target)


def compare_filled_down(measure):
    """Time repeated calls on the same cells, which share a cached summary search as filled-down formulas do."""
    row_count = data.FILLED_DOWN_ROW_COUNT
    observed, predicted, *_ = data.make_sales_columns(row_count).values()
    seconds, reply = measure(40, UDF_MODULE, "REG_PINBALL", pack_range(observed), pack_range(predicted), 0.9)
    assert type(reply.items[2]) is float
    stock_seconds, _ = measure(40, STOCK_MODULE, "mae", pack_stock_range(observed), pack_stock_range(predicted))
    return Comparison("COM: each filled-down `REG_PINBALL`", row_count, seconds, STOCK_PEER, stock_seconds, 2)


def compare_tables(measure):
    columns, seconds = data.make_sales_columns(data.TABLES_ROW_COUNT), 0
    for name, arguments in data.TABLE_ARGUMENTS.items():
        ranges = [pack_range(*map(columns.get, letters)) for letters in arguments]
        best_seconds, reply = measure(2, UDF_MODULE, name, *ranges)
        assert type(reply.items[2]) is str and reply.items[0], reply.items
        seconds += best_seconds
    stock_ranges = pack_stock_range(columns["A"]), pack_stock_range(columns["B"], columns["C"])
    stock_seconds, _ = measure(2, STOCK_MODULE, "maes", *stock_ranges)
    peer = "ten of the same"
    return Comparison("COM: ten different tables", data.TABLES_ROW_COUNT, seconds, peer, 10 * stock_seconds, 2)


def measure_ribbon(measure, row_count):
    """Return the seconds to propose a schema, and to render its sheet."""
    sheets = Array.of(pack_review_sheet(row_count))
    propose_seconds, proposal = measure(2, UDF_MODULE, f"propose@{RIBBON_PROTOCOL}", sheets, 2, 2)
    request, needs_setup = proposal.items[4:6]
    assert request and not needs_setup, proposal.items
    render_seconds, rendered = measure(2, UDF_MODULE, f"build@{RIBBON_PROTOCOL}", request, sheets, Array.of("Data"))
    assert rendered.items[4] == "Comparison", rendered.items
    return propose_seconds, render_seconds


def compare_ribbon_growth(measure, row_count=100_000):
    works = ("COM: schema, formula evidence and checks", "COM: review page")
    times = zip(works, measure_ribbon(measure, row_count), measure_ribbon(measure, row_count // 10), strict=True)
    return [compare_with_tenth(work, row_count, seconds, tenth_seconds) for work, seconds, tenth_seconds in times]


def run_comparisons():
    with lock_wine_prefix() as rig, contextlib.closing(WineBridge(rig)) as bridge:
        dll, command = rig.run("-c", LAUNCH_SCRIPT).stdout.strip().split("|")
        status, server = bridge.activate_server(dll, command, 1)
        assert status == 0, server
        measure = partial(measure_call, bridge, server)
        yield compare_mae(measure, 100, 1)
        yield compare_mae(measure, 100_000, 5)
        yield compare_filled_down(measure)
        yield compare_tables(measure)
        yield from compare_ribbon_growth(measure)
