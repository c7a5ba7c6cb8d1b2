"""Builds the extension's .oxt archive from the formula declarations."""

import hashlib
import json
import site
import sys
import zipfile
from html import escape
from pathlib import Path

from regxl import interpreter
from regxl.calc.office import format_version
from regxl.formulas.catalogue import FORMULAS
from regxl.formulas.declaration import Argument, Formula
from regxl.version import __version__

EXTENSION_IDENTIFIER = "org.regxl.calc"
MIN_LIBREOFFICE_VERSION = (25, 2)
"""Older versions can lose REG_ formulas when they open an .xlsx file."""
FORMULA_SERVICE = "org.regxl.Formulas"
"""An .ods file stores each formula under this name, so it can never change."""
MENU_SERVICE = "org.regxl.Menu"
MENU_TITLES = {
    "compare": "Compare models…",
    "refresh": "Refresh",
    "export": "Export copy…",
    "examples": "Open examples",
    "check": "Check setup",
}
"""By the command that `Menu.trigger` receives."""

_SOURCE_DIRECTORY = Path(__file__).with_name("extension")
_PACKAGE_PATH = "pythonpath/regxl_calc"
_REG_CELLS_HELP = (
    "Calc only. Wrap a range in this, inside another REG_ formula, if it holds error values or is a whole column. "
    "Join several with & to pass separate ranges as one argument."
)
_ARRAY_HELP = " Enter it with Ctrl+Shift+Enter."
# Calc cannot pass a union of ranges to an add-in, whether it is written with a comma or with Calc's own `~`.
_EXCEL_UNION_HELP = "go in brackets: (C:C,F:F)"
_CALC_UNION_HELP = "are joined: REG_CELLS(C:C)&REG_CELLS(F:F)"
_MEDIA_TYPES = {
    # LibreOffice reads a type library from IDL source too, so none has to be compiled.
    "formulas.idl": "application/vnd.sun.star.uno-typelibrary;type=RDB",
    # A list of the components. Given their code instead, LibreOffice runs it in a helper process, which is reported
    # to fail on macOS: https://github.com/Amourspirit/python_libre_pythonista_ext/issues/13
    "regxl.components": "application/vnd.sun.star.uno-components",
    "CalcAddIns.xcu": "application/vnd.sun.star.configuration-data",
    "Addons.xcu": "application/vnd.sun.star.configuration-data",
}
_COMPONENTS_MODULE = f"""\
import unohelper
from regxl_calc.formulas import Formulas
from regxl_calc.menu import Menu

g_ImplementationHelper = unohelper.ImplementationHelper()
g_ImplementationHelper.addImplementation(Formulas, "{FORMULA_SERVICE}", ("{FORMULA_SERVICE}",))
g_ImplementationHelper.addImplementation(Menu, "{MENU_SERVICE}", ("{MENU_SERVICE}",))
"""


def build_extension(path: Path, python_path: str = sys.executable) -> None:
    """Write to `path` an .oxt whose worker runs in the interpreter `python_path`."""
    settings = {
        "launch": {
            "python_path": python_path,
            "python_flags": interpreter.get_isolation_flags(),
            "user_base": site.getuserbase(),
        },
        "fingerprint": compute_fingerprint(),
        "service": FORMULA_SERVICE,
        "spills": {name: formula.spills for name, formula in FORMULAS.items()},
    }
    contents = {
        "formulas.idl": _build_idl_interface(),
        "regxl_components.py": _COMPONENTS_MODULE,
        "regxl.components": _build_component_list(),
        "CalcAddIns.xcu": _build_function_configuration(),
        "Addons.xcu": _build_menu_configuration(),
        **_read_modules(),
        f"{_PACKAGE_PATH}/settings.json": json.dumps(settings),
        "description.xml": _build_description(),
        "META-INF/manifest.xml": _build_manifest(),
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in contents.items():
            archive.writestr(name, text)


def compute_fingerprint() -> str:
    """Return a hash of the formula signatures and the extension's source.

    The extension compares it with its own copy, so that a different regxl version never misreads an argument.
    """
    signatures = [(formula.signature, formula.spills) for formula in FORMULAS.values()]
    return hashlib.sha256(json.dumps([signatures, _read_modules()]).encode()).hexdigest()


def _read_modules() -> dict[str, str]:
    """Return the source of each extension module, by its path in the archive."""
    return {f"{_PACKAGE_PATH}/{path.name}": path.read_text("utf-8") for path in sorted(_SOURCE_DIRECTORY.glob("*.py"))}


def _build_component_list() -> str:
    implementations = "".join(
        f'<implementation name="{service}"><service name="{service}"/></implementation>\n'
        for service in (FORMULA_SERVICE, MENU_SERVICE)
    )
    return (
        '<components xmlns="http://openoffice.org/2010/uno-components">\n'
        f'<component loader="com.sun.star.loader.Python" uri="./regxl_components.py">\n{implementations}</component>\n'
        "</components>\n"
    )


def _build_idl_interface() -> str:
    methods = "".join(map(_build_idl_method, FORMULAS.values()))
    methods += "string REG_CELLS([in] com::sun::star::table::XCellRange argument0);\n"
    return f"module org {{ module regxl {{ interface XFormulas {{\n{methods}}}; }}; }};\n"


def _build_idl_method(formula: Formula) -> str:
    # Only `any` can be omitted or take an array. Calc passes the calling workbook as the first parameter.
    parameters = "".join(f", [in] any argument{index}" for index in range(len(formula.arguments)))
    return_type = "sequence< sequence< any > >" if formula.spills else "any"
    return f"{return_type} {formula.name}([in] com::sun::star::beans::XPropertySet document{parameters});\n"


def _build_function_configuration() -> str:
    """Return CalcAddIns.xcu, which registers each formula and its help in the Function Wizard."""
    functions = []
    for formula in FORMULAS.values():
        description = formula.summary + _ARRAY_HELP if formula.spills else formula.summary
        functions.append(_build_function_node(formula.name, description, formula.arguments))
    functions.append(_build_function_node("REG_CELLS", _REG_CELLS_HELP, (Argument("range", "A reference to cells."),)))
    service = _build_node(FORMULA_SERVICE, _build_group("AddInFunctions", *functions))
    return _build_configuration("CalcAddIns", _build_group("AddInInfo", service))


def _build_function_node(name: str, description: str, arguments: tuple[Argument, ...]) -> str:
    parameters = (
        _build_node(
            f"argument{index}",
            _build_localized_property("DisplayName", argument.name),
            _build_localized_property("Description", argument.help.replace(_EXCEL_UNION_HELP, _CALC_UNION_HELP)),
        )
        for index, argument in enumerate(arguments)
    )
    return _build_node(
        name,
        _build_localized_property("DisplayName", name),
        _build_localized_property("Description", description),
        _build_property("Category", "Add-In"),
        # The name in .xlsx files.
        _build_localized_property("CompatibilityName", name),
        _build_group("Parameters", *parameters),
    )


def _build_menu_configuration() -> str:
    """Return Addons.xcu, which adds the regxl menu to spreadsheet windows."""
    context = _build_property("Context", "com.sun.star.sheet.SpreadsheetDocument")
    items = (
        _build_node(
            f"item{index}",
            _build_localized_property("Title", title),
            _build_property("URL", f"service:{MENU_SERVICE}?{command}"),
            context,
        )
        for index, (command, title) in enumerate(MENU_TITLES.items())
    )
    menu = _build_node(
        EXTENSION_IDENTIFIER, _build_localized_property("Title", "regxl"), context, _build_group("Submenu", *items)
    )
    return _build_configuration("Addons", _build_group("AddonUI", _build_group("OfficeMenuBar", menu)))


def _build_configuration(name: str, content: str) -> str:
    return (
        '<oor:component-data xmlns:oor="http://openoffice.org/2001/registry" '
        f'oor:name="{name}" oor:package="org.openoffice.Office">\n{content}</oor:component-data>\n'
    )


def _build_group(name: str, *children: str) -> str:
    """Return a configuration node that extends the existing node `name`."""
    return f'<node oor:name="{name}">\n{"".join(children)}</node>\n'


def _build_node(name: str, *children: str) -> str:
    """Return a configuration node that creates or replaces the node `name`."""
    return f'<node oor:name="{name}" oor:op="replace">\n{"".join(children)}</node>\n'


def _build_property(name: str, value: str) -> str:
    return f'<prop oor:name="{name}"><value>{escape(value)}</value></prop>\n'


def _build_localized_property(name: str, value: str) -> str:
    """Return a property with an en-US value, which is the fallback for every locale."""
    return f'<prop oor:name="{name}"><value xml:lang="en-US">{escape(value)}</value></prop>\n'


def _build_description() -> str:
    min_version = format_version(MIN_LIBREOFFICE_VERSION)
    return f"""\
<description xmlns="http://openoffice.org/extensions/description/2006"
    xmlns:d="http://openoffice.org/extensions/description/2006"
    xmlns:l="http://libreoffice.org/extensions/description/2011">
  <identifier value="{EXTENSION_IDENTIFIER}"/>
  <version value="{__version__}"/>
  <display-name><name lang="en">regxl</name></display-name>
  <dependencies>
    <l:LibreOffice-minimal-version value="{min_version}" d:name="LibreOffice {min_version} or newer"/>
  </dependencies>
</description>
"""


def _build_manifest() -> str:
    entries = "".join(
        f'<manifest:file-entry manifest:full-path="{path}" manifest:media-type="{media_type}"/>\n'
        for path, media_type in _MEDIA_TYPES.items()
    )
    return f'<manifest:manifest xmlns:manifest="http://openoffice.org/2001/manifest">\n{entries}</manifest:manifest>\n'
