"""Converts the package to the file type of the copy's suffix: .xlsm with macros, or .xlsx without."""

from regxl.errors import InputError
from regxl.export.archive import CONTENT_TYPES, PACKAGE_ROOT, WORKBOOK, Archive

WORKBOOK_TYPES = {
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml",
    ".xlsm": "application/vnd.ms-excel.sheet.macroEnabled.main+xml",
}

_VBA_PROJECT_TYPE = "application/vnd.ms-office.vbaProject"
# A compound file names its streams in UTF-16.
_REGXL_MODULE = "RegxlFunctions".encode("utf-16-le")


def convert_file_type(archive: Archive, suffix: str) -> bool:
    """Convert `archive` to the type of `suffix`, and return whether macros were removed.

    Raise InputError if the workbook cannot have that type.
    """
    relationships = archive.list_relationships(WORKBOOK)
    projects = [
        relationship
        for relationship in relationships
        if relationship.kind == "vbaProject" and relationship.target in archive
    ]
    if suffix == ".xlsm" and any(_REGXL_MODULE in archive[project.target] for project in projects):
        raise InputError(
            "The workbook's macros are regxl's own, which need the add-in's Python. Give the copy the suffix .xlsx."
        )
    if suffix == ".xlsx" and any(relationship.kind.endswith("Macrosheet") for relationship in relationships):
        raise InputError(
            "The workbook has Excel 4.0 macro sheets, which an .xlsx cannot hold. Give the copy the suffix .xlsm."
        )
    if WORKBOOK_TYPES[suffix].encode() not in archive[CONTENT_TYPES]:
        archive.set_content_type(WORKBOOK, WORKBOOK_TYPES[suffix])
    if suffix == ".xlsm" or not projects:
        return False
    for project in projects:
        archive.remove_part(WORKBOOK, project)
    archive.remove_content_type("ContentType", _VBA_PROJECT_TYPE)
    # The buttons of a custom ribbon call the macros.
    for relationship in archive.list_relationships(PACKAGE_ROOT):
        if relationship.kind == "extensibility":
            archive.remove_part(PACKAGE_ROOT, relationship)
    return True
