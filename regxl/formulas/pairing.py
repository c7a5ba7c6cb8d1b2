"""Pairs the lines of a formula's ranges, to make the columns of one table. A line is a row or a column of cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from regxl.cells.area import Area
from regxl.cells.locators import LineLocator, RepeatedLocator
from regxl.errors import ErrorValue, InputError
from regxl.limits import MAX_CELLS, check_model_count
from regxl.options import Role

Range = Sequence[Area]
type RangesByRole = dict[Role, tuple[Range, ...]]
type _ColumnLines = list[LineLocator]
"""The lines of one table column: several for a block or a multi-area range, whose lines are concatenated."""

_MAX_GROUP_COLUMNS = 12
_MAX_SHAPES_LISTED = 4
_ARGUMENT_NAMES = {Role.OBSERVED: "obs", Role.MODEL: "pred", Role.GROUP: "groups"}


def get_argument_name(role: Role) -> str:
    return _ARGUMENT_NAMES.get(role, role.value.name)


def pair_lines(ranges: RangesByRole, split_models: bool) -> tuple[list[Role], list[_ColumnLines]]:
    """Return each table column's role and its lines. Raise InputError if the ranges differ in size or exceed a limit.

    With `split_models`, one range may hold several models. With no observed range, the models' ranges hold signed
    errors."""
    all_areas = [area for role_ranges in ranges.values() for areas in role_ranges for area in areas]
    _check_cell_count(all_areas)
    splitter = _RangeSplitter(includes_sheet_name=len({area.sheet for area in all_areas if area.sheet}) > 1)
    model_ranges = ranges[Role.MODEL]
    if ranges.get(Role.OBSERVED):
        base_range = ranges[Role.OBSERVED][0]
        spans_columns = len({area.left for area in base_range}) > 1
        base_lines = splitter.split_range(Role.OBSERVED, base_range, is_block=spans_columns)
        model_columns = splitter.match_models(model_ranges, base_range, base_lines, split_models)
        columns = [base_lines, *model_columns]
        roles = [Role.OBSERVED] + [Role.MODEL] * len(model_columns)
    else:
        columns = splitter.split_signed_errors(model_ranges, split_models)
        roles = [Role.MODEL] * len(columns)
        base_range = model_ranges[0]
        base_lines = columns[0]
    for role, role_ranges in ranges.items():
        if role in (Role.OBSERVED, Role.MODEL):
            continue
        for areas in role_ranges:
            role_columns = splitter.match_columns(role, areas, base_range, base_lines)
            columns += role_columns
            roles += [role] * len(role_columns)
    return roles, columns


def split_into_lines(areas: Range, base_range: Range) -> list[Range]:
    """Return a range for each column of `areas`, or for each row if `base_range` is one row."""
    line_count = _count_lines(areas) if base_range[0].height > 1 else sum(area.height for area in areas)
    check_model_count(line_count, "factors")
    if base_range[0].height == 1:
        return [
            [area.crop(replace(area.reference, top=row, bottom=row))]
            for area in areas
            for row in range(area.top, area.top + area.height)
        ]
    # An array that is on no sheet has `left` 0, and so do its columns.
    return [
        [replace(area, columns=[area.get_column(index)], width=1, left=area.left + index if area.left else 0)]
        for area in areas
        for index in range(area.width)
    ]


def format_shapes(areas: Range) -> str:
    """Return the sizes of the first few `areas`, as in `10 × 1 and 8 × 2`."""
    return " and ".join(f"{area.height:,} × {area.width:,}" for area in areas[:_MAX_SHAPES_LISTED])


@dataclass(slots=True)
class _RangeSplitter:
    """Splits ranges into lines. The base range, which the others must match, is `obs` or the first range of errors."""

    includes_sheet_name: bool

    def split_range(self, role: Role, areas: Range, argument_name: str = "", is_block: bool = False) -> _ColumnLines:
        """Return one line for each area that is a row or a column, and one for each column of any other area."""
        argument_name = argument_name or get_argument_name(role)
        lines = []
        for area in areas:
            is_horizontal = area.height == 1 and area.width > 1
            line_count = 1 if is_horizontal else area.width
            is_in_block = is_block or (line_count > 1 and role is Role.OBSERVED)
            lines += [
                LineLocator(area, index, is_horizontal, argument_name, self.includes_sheet_name, is_in_block)
                for index in range(line_count)
            ]
        return lines

    def split_signed_errors(self, model_ranges: Sequence[Range], split_models: bool) -> list[_ColumnLines]:
        """Return a column for each line of `model_ranges`. Raise InputError if their lengths differ."""
        lines = []
        for areas in model_ranges:
            check_model_count(_count_lines(areas) if split_models else 1)
            if _count_lines(areas) > 1 and not split_models:
                raise InputError(
                    f"Signed errors must be one row or one column, not {format_shapes(areas)} cells. "
                    "To score predictions, give obs and pred."
                )
            lines += self.split_range(Role.MODEL, areas, argument_name="errors")
        if len({line.length for line in lines}) > 1:
            shapes = format_shapes([area for areas in model_ranges for area in areas])
            raise InputError(f"The ranges of errors differ in size: {shapes}. Select the same rows in each.")
        return [[line] for line in lines]

    def match_models(
        self, model_ranges: Sequence[Range], base_range: Range, base_lines: _ColumnLines, split_models: bool
    ) -> list[_ColumnLines]:
        """Return a column for each model in `model_ranges`. Raise InputError if there are too many."""
        model_areas = [area for areas in model_ranges for area in areas]
        if split_models and len(base_lines) == 1:
            columns = [[line] for area in model_areas for line in self._split_model_area(area, base_lines[0])]
        else:
            if split_models and len(base_range) == 1:
                model_ranges = [[area] for area in model_areas]
            columns = [self._match_lines(Role.MODEL, areas, base_range, base_lines) for areas in model_ranges]
        check_model_count(len(columns))
        return columns

    def match_columns(
        self, role: Role, areas: Range, base_range: Range, base_lines: _ColumnLines
    ) -> list[_ColumnLines]:
        """Return the columns of `areas`: one with the shape of `base_range`, or for groups possibly several."""
        try:
            return [self._match_lines(role, areas, base_range, base_lines)]
        except InputError:
            if role is not Role.GROUP or len(base_range) > 1:
                raise
        return self._match_groups(areas, base_range, base_lines)

    def _match_lines(self, role: Role, areas: Range, base_range: Range, base_lines: _ColumnLines) -> _ColumnLines:
        """Return a line of equal length for each of `base_lines`. A model may be one cell, which is repeated."""
        if role is Role.MODEL and _count_cells(areas) == 1 < _count_cells(base_range):
            return self.split_range(role, areas) * len(base_lines)
        if _count_lines(areas) == len(base_lines):
            lines = self.split_range(role, areas)
            if all(line.length == base_line.length for line, base_line in zip(lines, base_lines, strict=True)):
                return lines
        raise _build_size_error(role, areas, base_range)

    def _match_groups(self, areas: Range, base_range: Range, base_lines: _ColumnLines) -> list[_ColumnLines]:
        """Return a column for each line of `areas`, which labels every case, or every row or column of a block."""
        columns: list[_ColumnLines] = []
        base_line = base_lines[0]
        address_arguments = get_argument_name(Role.GROUP), self.includes_sheet_name
        for area in areas:
            if area.height == base_line.length and not (base_line.is_horizontal and area.width == base_line.length):
                for index in range(area.width):
                    columns.append([LineLocator(area, index, False, *address_arguments)] * len(base_lines))
            elif len(base_lines) == 1 and area.width == base_line.length:
                for row in range(min(area.height, _MAX_GROUP_COLUMNS + 1)):
                    columns.append([LineLocator(area, row, True, *address_arguments)])
            elif area.width == len(base_lines) > 1 and _is_header_of(area, base_range[0]):
                row_count = base_range[0].stored_height
                columns += [
                    [
                        RepeatedLocator(area, row, True, *address_arguments, cell_index=index, repeat_count=row_count)
                        for index in range(area.width)
                    ]
                    for row in range(area.height)
                ]
            else:
                raise _build_size_error(Role.GROUP, areas, base_range)
        if len(columns) > _MAX_GROUP_COLUMNS:
            raise InputError(
                f"groups may be at most {_MAX_GROUP_COLUMNS} columns or rows, and is {format_shapes(areas)} cells. "
                "Select fewer.",
                ErrorValue.NUM,
            )
        return columns

    def _split_model_area(self, area: Area, base_line: LineLocator) -> list[LineLocator]:
        """Return a line for each model: the columns, or the rows if only they fit or `base_line` is a row too."""
        if _count_cells([area]) == 1:
            return self.split_range(Role.MODEL, [area])
        fits_columns = area.height == base_line.length
        fits_rows = area.width == base_line.length
        if not (fits_columns or fits_rows):
            raise _build_size_error(Role.MODEL, [area], [base_line.area])
        is_horizontal = fits_rows and (not fits_columns or base_line.is_horizontal)
        model_count = area.height if is_horizontal else area.width
        check_model_count(model_count)
        return [
            LineLocator(area, index, is_horizontal, "pred", self.includes_sheet_name) for index in range(model_count)
        ]


def _is_header_of(labels: Area, block: Area) -> bool:
    """Return whether `labels` is one row, or a few rows above `block`.

    The position matters, so that a block of labels with one row too few is not taken for rows of headings."""
    return labels.height == 1 or (labels.height <= _MAX_GROUP_COLUMNS and 0 < labels.top + labels.height <= block.top)


def _count_lines(areas: Range) -> int:
    return sum(1 if area.height == 1 else area.width for area in areas)


def _count_cells(areas: Range) -> int:
    return sum(area.height * area.width for area in areas)


def _build_size_error(role: Role, areas: Range, base_range: Range) -> InputError:
    sizes = f"{get_argument_name(role)} is {format_shapes(areas)} cells, against {format_shapes(base_range)}"
    return InputError(f"The ranges differ in size: {sizes}. Select the same rows in each.")


def _check_cell_count(areas: Range) -> None:
    """Raise InputError if `areas` exceed MAX_CELLS, counting rows only to the greatest stored height."""
    max_height = max(area.stored_height for area in areas)
    cell_count = sum(min(area.height, max_height) * area.width for area in areas)
    if cell_count > MAX_CELLS:
        raise InputError(
            f"The ranges hold {cell_count:,} cells, and the limit is {MAX_CELLS:,}. Select fewer rows or columns.",
            ErrorValue.NUM,
        )
