"""Generate VBA from the formula declarations: a worksheet function for each, and its Function Wizard help."""

import re
from collections.abc import Iterable

from regxl.formulas.declaration import CATEGORY, Formula

MAX_HELP_LENGTH = 255
# The VBA editor reads at most 1,023 characters a line.
_MAX_LINE_LENGTH = 1000
RESERVED_WORDS = re.compile(
    "abs|addressof|and|any|array|as|attribute|boolean|byref|byte|byval|call|case|cbool|cbyte|ccur|cdate|cdbl|cdec|cdecl|"
    "cint|circle|clng|clnglng|clngptr|close|const|csng|cstr|currency|cvar|cverr|date|debug|decimal|declare|"
    "def(bool|byte|cur|date|dbl|dec|int|lng|lnglng|lngptr|obj|sng|str|var)|"
    "dim|do|doevents|double|each|else|elseif|empty|end|endif|enum|eqv|erase|event|exit|false|fix|for|friend|function|get|"
    "global|gosub|goto|if|imp|implements|in|input|inputb|int|integer|is|lbound|len|lenb|let|like|lineinput|lock|long|"
    "longlong|longptr|loop|lset|me|mod|new|next|not|nothing|null|on|open|option|optional|or|paramarray|preserve|print|"
    "private|pset|public|put|raiseevent|redim|rem|resume|return|rset|scale|seek|select|set|sgn|shared|single|spc|static|"
    "stop|string|sub|tab|then|to|true|type|typeof|ubound|unlock|until|variant|wend|while|with|withevents|write|xor",
    re.IGNORECASE,
)


def generate_functions_module(formulas: Iterable[Formula]) -> str:
    lines = ["' Generated from regxl's declarations.", "Option Explicit"]
    for formula in formulas:
        # VBA allows no required argument after an optional one, and REG_TEST(,a,b) omits its first.
        names = [_validate_parameter_name(formula, argument.name) for argument in formula.arguments]
        parameters = ", ".join(f"Optional {name} As Variant" for name in names)
        lines += [
            "",
            f"Public Function {formula.name}({parameters}) As Variant",
            f'    {formula.name} = EvaluateFormula("{formula.name}", {formula.spills}, Array({", ".join(names)}))',
            "End Function",
        ]
    return "\n".join(lines) + "\n"


def generate_help_module(formulas: Iterable[Formula]) -> str:
    lines = [
        "' Generated from regxl's declarations.",
        "Option Explicit",
        "Option Private Module",
        "",
        "Public Sub DescribeFunctions()",
        "    Dim macroPrefix As String, summary As String, arguments() As String",
        "    ' Qualified by the file name, since the add-in and a template may both be open.",
        """    macroPrefix = "'" & Replace(Application.ThisWorkbook.Name, "'", "''") & "'!\"""",
    ]
    for formula in formulas:
        lines += ["", f"    summary = {_format_help_expression(formula.name, formula.summary)}"]
        lines.append(f"    ReDim arguments(0 To {len(formula.arguments) - 1})")
        for index, argument in enumerate(formula.arguments):
            text = f"Optional. {argument.help}" if argument.is_optional else argument.help
            lines.append(
                f"    arguments({index}) = {_format_help_expression(f'{argument.name} in {formula.name}', text)}"
            )
        lines.append(
            f'    Application.MacroOptions Macro:=macroPrefix & "{formula.name}", Description:=summary, '
            f'Category:="{CATEGORY}", ArgumentDescriptions:=arguments'
        )
    return "\n".join([*lines, "End Sub"]) + "\n"


def _validate_parameter_name(formula: Formula, name: str) -> str:
    if RESERVED_WORDS.fullmatch(name) or not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
        raise ValueError(f"VBA does not allow {name!r} as an argument of {formula.name}. Rename the argument.")
    return name


def _format_help_expression(subject: str, text: str) -> str:
    """Return an ASCII VBA expression for `text`. Raise ValueError, naming `subject`, if it is empty or too long.

    VBA source is read in the code page of each user's Windows, so other characters are written with ChrW.
    """
    code_units = memoryview(text.encode("utf-16-le")).cast("H")
    parts = re.findall("[ -~]+|.", "".join(map(chr, code_units)), re.DOTALL)
    expression = " & ".join(
        '"{}"'.format(part.replace('"', '""')) if " " <= part[0] <= "~" else f"ChrW({ord(part)})" for part in parts
    )
    if not 0 < len(code_units) <= MAX_HELP_LENGTH or len(expression) > _MAX_LINE_LENGTH:
        raise ValueError(
            f"The help for {subject} has {len(code_units)} characters; Excel takes 1 to {MAX_HELP_LENGTH}."
        )
    return expression
