"""The manual's examples produce the documented output, its reference tables are complete, and its links resolve."""

import dataclasses
import doctest
import inspect
import re
import shlex
import shutil
from functools import partial

import pytest

import regxl
from regxl.analysis.findings import PUBLISHED_FINDINGS
from regxl.api import result, tables
from regxl.cli.commands import app
from regxl.excel import template
from regxl.formulas import evaluation
from regxl.formulas.reference import build_reference_page
from regxl.options import OPTIONS
from tests.cli_runner import run_cli, run_compare_json
from tests.doc_examples import (
    CODE_BLOCK_PATTERN,
    FORMULA_PATTERN,
    PAGES,
    evaluate_formula,
    find_code_blocks,
    find_commands,
    parse_cell_values,
    parse_last_csv_block,
    parse_table_rows,
    write_example_files,
)
from tests.support import ROOT

DOCTEST_FLAGS = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
# These modify or start a spreadsheet program, so only their options are checked here. tests/hosts runs them.
HOST_COMMANDS = ("install", "uninstall", "doctor")
COMMAND_LINES = sorted({shlex.join(arguments) for text in PAGES.values() for arguments in find_commands(text)})


@pytest.fixture(scope="module")
def example_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("examples")
    write_example_files(directory)
    return directory


@pytest.fixture
def working_directory(example_directory, tmp_path, monkeypatch):
    """Change to a copy of `example_directory`, so that no example sees another's output."""
    monkeypatch.chdir(shutil.copytree(example_directory, tmp_path / "examples"))


@pytest.fixture
def prebuilt_templates(monkeypatch):
    """Make `regxl build` copy the committed templates, which takes seconds less than building them.

    tests/test_template.py checks that they equal a fresh build."""
    monkeypatch.setattr(template, "build_template", partial(shutil.copy, ROOT / "workbook_template.xlsm"))
    monkeypatch.setattr(template, "build_plain_template", partial(shutil.copy, ROOT / template.PLAIN_FILE_NAME))


def get_section(page, heading):
    """Return the text under `heading`, including its subsections."""
    return re.search(rf"^(#+) {heading}\n(.*?)(?=^(?!\1#)#+ |\Z)", PAGES[page], re.MULTILINE | re.DOTALL)[2]


def find_code_names(*texts):
    """Return the identifier or option that starts each code span in `texts`."""
    return {name for text in texts for name in re.findall(r"`([\w-]+)[^`]*`", text)}


def find_documented_names(page, heading):
    """Return the names in the first column of the tables under `heading`."""
    return find_code_names(*(row[0] for row in parse_table_rows(get_section(page, heading))))


def find_anchors(text):
    """Return the anchors that GitHub generates for the headings in `text`."""
    headings = re.findall(r"^#+ (.*)", CODE_BLOCK_PATTERN.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def format_flag(option_name):
    return "--" + option_name.replace("_", "-")


def test_function_reference_is_up_to_date():
    assert PAGES["docs/functions.md"] == build_reference_page(), "run: python -m regxl.formulas.reference"


@pytest.mark.parametrize("module", [result, tables, evaluation])
def test_docstring_examples_pass(module):
    results = doctest.testmod(module)
    assert results.attempted and not results.failed


@pytest.mark.usefixtures("working_directory")
@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if find_code_blocks(text, "python")])
def test_python_examples_pass(page):
    source = "\n".join(find_code_blocks(PAGES[page], "python"))
    examples = doctest.DocTestParser().get_doctest(source, {}, page, None, 0)
    results = doctest.DocTestRunner(optionflags=DOCTEST_FLAGS).run(examples)
    assert results.attempted and not results.failed


@pytest.mark.usefixtures("working_directory", "prebuilt_templates")
@pytest.mark.parametrize("command_line", COMMAND_LINES)
def test_command_succeeds(command_line):
    arguments = shlex.split(command_line)
    if arguments[0] in HOST_COMMANDS:
        arguments.append("--help")
    exit_code, stdout, stderr = run_cli(*arguments)
    assert exit_code == 0 and stdout, stderr


@pytest.mark.usefixtures("working_directory")
@pytest.mark.parametrize(
    ("command_line", "expected_output"),
    [
        pytest.param(*block.split("\n", 1), id=block.split("\n")[0])
        for text in PAGES.values()
        for block in find_code_blocks(text, "console")
    ],
)
def test_command_prints_documented_output(command_line, expected_output):
    exit_code, stdout, stderr = run_cli(*shlex.split(command_line.removeprefix("$ regxl ")))
    expects_error = expected_output.startswith("regxl:")
    assert exit_code == (2 if expects_error else 0), stderr
    output = stderr if expects_error else stdout
    assert doctest.OutputChecker().check_output(expected_output, output, DOCTEST_FLAGS), output


@pytest.mark.parametrize(
    ("page", "match"),
    [
        pytest.param(page, match, id=f"{page} {match[1]}")
        for page, text in PAGES.items()
        for match in FORMULA_PATTERN.finditer(text)
    ],
)
def test_formula_returns_documented_result(page, match):
    """Check the value after "gives" or the table after "returns:". Any other formula must not return an error."""
    preceding_text, following_text = PAGES[page][: match.start()], PAGES[page][match.end() :]
    actual = evaluate_formula(match[1], parse_last_csv_block(preceding_text))
    value_match = re.match(r"\sgives\s`?(#[A-Z/0]+!?|-?\d+(?:\.(\d+))?)", following_text)
    table_match = re.match(r"\sreturns:\n\n((?:\|.*\n)+)", following_text)
    if value_match and isinstance(actual, float):
        expected, decimals = value_match.groups("")
        assert f"{actual:.{len(decimals)}f}" == expected
        assert decimals or actual.is_integer()
    elif value_match:
        assert str(actual) == value_match[1]
    elif table_match:
        actual_rows = [[None if cell == "" else cell for cell in row] for row in actual]
        assert actual_rows == parse_cell_values(parse_table_rows(table_match[1]))
    else:
        first_cell = actual[0][0] if isinstance(actual, list) else actual
        assert not isinstance(first_cell, regxl.ErrorValue), actual


def test_readme_quotes_the_headline_of_its_example():
    text = PAGES["README.md"]
    match = FORMULA_PATTERN.search(text)
    # The table's first row and column hold the column letters and row numbers.
    rows = parse_cell_values(row[1:] for row in parse_table_rows(text[: match.start()])[1:])
    quote = re.search(r"(?:^> .*\n)+", text, re.MULTILINE)[0]
    assert evaluate_formula(match[1], rows)[0][0] == " ".join(quote.replace("> ", "").split())


def test_every_command_is_documented():
    commands = find_commands(get_section("docs/command-line.md", "Commands"))
    assert {arguments[0] for arguments in commands} >= app.commands.keys()


def test_every_option_is_documented():
    page = "docs/command-line.md"
    flags = {flag for parameter in app.commands["compare"].params for flag in parameter.opts if flag.startswith("-")}
    assert flags >= {format_flag(name) for name, option in OPTIONS.items() if option.is_cli_option}
    assert find_documented_names(page, "Options of regxl compare") == flags
    repeatable_flags = find_code_names(*(row[0] for row in parse_table_rows(PAGES[page]) if row[0].endswith("…")))
    assert repeatable_flags == {format_flag(name) for name, option in OPTIONS.items() if option.is_repeatable}


def test_every_documented_option_exists():
    flags = {flag for command in app.commands.values() for parameter in command.params for flag in parameter.opts}
    documented_flags = {flag for text in PAGES.values() for flag in re.findall(r"`(--[a-z-]+)", text)}
    assert documented_flags - flags <= {"--help"}


@pytest.mark.usefixtures("working_directory")
def test_every_json_key_is_documented():
    reports = [
        run_compare_json("holdout.csv", "--by", "Area", "--cluster", "Policy"),
        run_compare_json("parts.csv", "--sum-to", "Period"),
        run_compare_json("wide.csv"),
        run_compare_json("sales.csv", "--errors", "--model", "Old", "--mase-scale", "New"),
        run_compare_json("sales.csv", "--model", "Old", "--unit-value", "New"),
    ]
    rows = parse_table_rows(get_section("docs/command-line.md", "JSON"))[1:]
    descriptions = {key.strip("`"): description for key, description in rows}
    assert descriptions.keys() == {key for report in reports for key in report}
    for key in ("cases", "columns", "notes", "groups", "pricing"):
        values = [report[key] for report in reports if report.get(key)]
        nested_keys = {name for value in values for name in (value[0] if key == "notes" else value)}
        assert find_code_names(descriptions[key]) - {"--by"} == nested_keys
    documented_findings = find_documented_names("docs/python.md", "Findings")
    assert documented_findings == reports[0]["findings"].keys() == set(PUBLISHED_FINDINGS)


def test_every_exported_name_is_documented():
    public_names = [name for name in regxl.__all__ if not name.startswith("_")]
    assert [name for name in public_names if not re.search(rf"[`.]{name}\b", PAGES["docs/python.md"])] == []


def test_every_python_parameter_is_documented():
    page = "docs/python.md"
    for function_cell, parameter_cell in parse_table_rows(get_section(page, "One number"))[1:]:
        documented_parameters = re.findall(r"(\w+)(?:=\w+)?", parameter_cell.split("`")[1])
        for name in find_code_names(function_cell):
            assert list(inspect.signature(getattr(regxl, name)).parameters) == documented_parameters
    assert find_documented_names(page, "Comparing models") == inspect.signature(regxl.compare).parameters.keys()
    assert find_documented_names(page, "Comparing a table") == OPTIONS.keys()


def test_every_result_member_is_documented():
    page = "docs/python.md"
    comparison = regxl.compare({"A": [1, -2, 4], "B": [2, 3, -1]})
    members = {member for member in dir(comparison) if not member.startswith("_")}
    test_fields = {field.name for field in dataclasses.fields(comparison.test("A", "B"))}
    assert find_documented_names(page, "A test's result") == test_fields
    assert find_documented_names(page, "The result") - test_fields == members
    assert {verdict.name for verdict in regxl.Verdict} <= find_code_names(get_section(page, "A test's result"))


@pytest.mark.parametrize("page", PAGES)
def test_every_link_resolves(page):
    for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (ROOT / page).parent / link if link else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in find_anchors(target.read_text("utf-8")), f"{link}#{anchor}"


def test_readme_links_to_every_page():
    assert [page for page in PAGES if page != "README.md" and f"]({page}" not in PAGES["README.md"]] == []
