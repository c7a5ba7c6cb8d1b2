"""File operations for Export copy: the workbook's path, its snapshot and the save dialog."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.ui.dialogs.TemplateDescription import FILESAVE_AUTOEXTENSION


def get_path_or_title(document: Any) -> str:
    """Return the path of a local file, and the title of an unsaved or remote workbook."""
    return uno.fileUrlToSystemPath(document.URL) if document.URL.startswith("file:") else document.Title


def get_default_directory(context: Any) -> str:
    return uno.fileUrlToSystemPath(context.getValueByName("/singletons/com.sun.star.util.thePathSettings").Work)


def is_encrypted(document: Any) -> bool:
    return any(argument.Name in ("Password", "EncryptionData") and argument.Value for argument in document.Args)


def save_snapshot(document: Any, path: str) -> None:
    """Write the workbook as it is in memory. storeToURL changes neither its location nor its modified flag."""
    filter_name = "Calc MS Excel 2007 VBA XML" if path.lower().endswith(".xlsm") else "Calc MS Excel 2007 XML"
    document.storeToURL(uno.systemPathToFileUrl(path), (PropertyValue(Name="FilterName", Value=filter_name),))


def choose_save_path(context: Any, default_path: str) -> str:
    """Return the path that the user chooses, or `default_path` if they cancel."""
    picker = context.ServiceManager.createInstanceWithArguments(
        "com.sun.star.ui.dialogs.FilePicker", (FILESAVE_AUTOEXTENSION,)
    )
    picker.appendFilter("Excel Workbook (.xlsx)", "*.xlsx")
    path = Path(default_path)
    picker.setDefaultName(path.name)
    if path.is_absolute() and path.parent.is_dir():
        picker.setDisplayDirectory(path.parent.as_uri())
    return uno.fileUrlToSystemPath(picker.getSelectedFiles()[0]) if picker.execute() else default_path
