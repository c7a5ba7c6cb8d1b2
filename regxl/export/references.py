"""Removes the link to the add-in, and updates the references that an export invalidates, in every part."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import PureWindowsPath

from regxl.cells.addresses import Reference
from regxl.errors import InputError
from regxl.export.archive import WORKBOOK, Archive, find_elements, get_relationship_attribute, remove_element
from regxl.export.syntax import STRING_LITERAL, calls_regxl
from regxl.export.workbook import Workbook

SPILL_FUNCTION = "ANCHORARRAY"
"""How a file stores the `#` of `A1#`."""

_ADDIN_FILE_NAME = "regxl.xlam"
_PARTS_WITH_FORMULAS = re.compile(r"xl/(workbook|(worksheets|macrosheets|charts|tables)/[^/]*)\.xml")
_FORMULA_ELEMENTS = "f|formula[12]?|definedName|calculatedColumnFormula|totalsRowFormula"
_FORMULA_ELEMENT = re.compile(rf"(<(?:\w+:)?(?:{_FORMULA_ELEMENTS})(?:\s[^<>]*)?(?<!/)>)([^<]+)")
_LINK_NUMBER = re.compile(rf"{STRING_LITERAL}|(?<![\w\]])(')?\[(\d+)\](?(1)|(?=[\w.:]*!))")
_SPILL_REFERENCE = re.compile(
    rf"{STRING_LITERAL}|_xlfn\.{SPILL_FUNCTION}\(((?:'(?:[^']|'')+'|[\w.]+)!)?(\$?[A-Z]+\$?\d+)\)"
)


def replace_spill_references(workbook: Workbook, ranges: Sequence[Reference]) -> None:
    """Replace each reference to the spill range of one of `ranges` by its address."""
    ranges_by_anchor = {(cells.sheet.casefold(), cells.top, cells.left): cells for cells in ranges}

    def replace_reference(default_sheet: str, match: re.Match[str]) -> str:
        if not match[2]:
            return match[0]
        prefix = match[1] or ""
        anchor = Reference.parse(prefix + match[2], default_sheet)
        cells = ranges_by_anchor.get((anchor.sheet.casefold(), anchor.top, anchor.left))
        return prefix + cells.absolute_address if cells else match[0]

    sheets_by_part = {part.lower(): sheet for sheet, part in workbook.worksheet_parts.items()}
    sheets_by_part |= {part.lower(): sheet for part, sheet in workbook.table_parts.items()}
    for part in _list_formula_parts(workbook.archive, SPILL_FUNCTION.encode()):
        transform = partial(_SPILL_REFERENCE.sub, partial(replace_reference, sheets_by_part.get(part, "")))
        _rewrite_formulas(workbook.archive, part, transform)


def remove_addin_links(archive: Archive) -> None:
    """Remove the external links that served only REG_ calls, and renumber the references to the others."""
    links = {link.identifier: link for link in archive.list_relationships(WORKBOOK) if link.kind == "externalLink"}
    if not links:
        return
    used_numbers = {match[2] for _, text in _iterate_formulas(archive, b"[") for match in _LINK_NUMBER.finditer(text)}
    new_numbers: dict[str, int] = {}
    with archive.edit_part(WORKBOOK) as document:
        for number, element in enumerate(find_elements(document, "externalReference"), 1):
            link = links[get_relationship_attribute(element).value]
            if str(number) not in used_numbers and _is_addin_link(archive, link.target):
                archive.remove_part(WORKBOOK, link)
                remove_element(element)
            else:
                new_numbers[str(number)] = len(new_numbers) + 1
        if not new_numbers:
            for element in find_elements(document, "externalReferences"):
                remove_element(element)

    def renumber_link(match: re.Match[str]) -> str:
        return f"{match[1] or ''}[{new_numbers[match[2]]}]" if match[2] in new_numbers else match[0]

    for part in _list_formula_parts(archive, b"["):
        _rewrite_formulas(archive, part, partial(_LINK_NUMBER.sub, renumber_link))


def check_no_calls_remain(workbook: Workbook) -> None:
    """Raise InputError for a REG_ call that is in neither a cell nor a name."""
    sheets_by_part = {part.lower(): sheet for sheet, part in workbook.worksheet_parts.items()}
    for part, text in _iterate_formulas(workbook.archive, b"REG_"):
        if calls_regxl(text):
            location = sheets_by_part.get(part, part)
            raise InputError(
                f"A conditional format, data validation or chart in {location} has the formula ={text}. "
                "Put the REG_ call in a cell, and refer to that cell."
            )


def _is_addin_link(archive: Archive, part: str) -> bool:
    """Return whether the link `part` targets regxl.xlam or, for a template or renamed add-in, lists a REG_ name."""
    file_names = [PureWindowsPath(link.target).name.lower() for link in archive.list_relationships(part)]
    names = [element.getAttribute("name") for element in find_elements(archive.parse_part(part), "definedName")]
    return _ADDIN_FILE_NAME in file_names or any(calls_regxl(f"{name}(") for name in names)


def _list_formula_parts(archive: Archive, marker: bytes) -> list[str]:
    """Return the parts that can hold formulas and contain `marker`."""
    return [part for part in archive.list_parts() if _PARTS_WITH_FORMULAS.fullmatch(part) and marker in archive[part]]


def _iterate_formulas(archive: Archive, marker: bytes) -> Iterator[tuple[str, str]]:
    """Yield the part and the text of each formula in the parts that contain `marker`."""
    for part in _list_formula_parts(archive, marker):
        for _, text in _FORMULA_ELEMENT.findall(archive[part].decode()):
            yield part, html.unescape(text)


def _rewrite_formulas(archive: Archive, part: str, transform: Callable[[str], str]) -> None:
    def rewrite_element(match: re.Match[str]) -> str:
        text = html.unescape(match[2])
        new_text = transform(text)
        return match[0] if new_text == text else match[1] + html.escape(new_text, quote=False)

    archive[part] = _FORMULA_ELEMENT.sub(rewrite_element, archive[part].decode()).encode()
