"""The commands and their options. Invalid input prints one message and exits with status 2."""

import io
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np

from regxl.analysis.findings import Findings
from regxl.analysis.resolution import resolve_options
from regxl.cli import setup, terminal
from regxl.cli.options import add_options, collect_keywords, format_command
from regxl.cli.progress import show_progress
from regxl.dataset.dataset import Dataset
from regxl.errors import InputError
from regxl.options import AnalysisOptions, Keywords, merge_keywords, read_options
from regxl.version import __version__

_INPUT_ERROR_STATUS = 2
_PATH_TYPE = click.Path(path_type=Path, readable=False)
_output_option = partial(click.option, "--output", "-o", type=_PATH_TYPE, metavar="REPORT.xlsx")


def main() -> None:
    """Run the command line in `sys.argv`, and exit with its status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        with np.errstate(all="ignore"):
            app(prog_name="regxl")
    except InputError as error:
        print(f"regxl: {terminal.escape_control_characters(str(error))}", file=sys.stderr)
        sys.exit(_INPUT_ERROR_STATUS)


@click.group(
    commands=setup.COMMANDS, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, message="regxl %(version)s")
def app() -> None:
    """Score regression models on the same cases, and learn why the metrics disagree."""


@app.command(name="demo")
@_output_option(default="regxl-demo.xlsx", show_default=True, help="Where to write the workbook.")
def run_demo(output: Path) -> None:
    """Print the worked examples and write their comparison workbook."""
    from regxl.examples import WORKED_EXAMPLES, build_example_sheets
    from regxl.render.sheet.output import write_report

    sheets = build_example_sheets()
    write_report(output, sheets)
    for example, (findings, _) in zip(WORKED_EXAMPLES, sheets.values(), strict=True):
        terminal.print_comparison(findings, example.title, [example.description])
    terminal.print_text(f"Wrote {output}")


@app.command(name="compare")
@click.argument("files", type=_PATH_TYPE, nargs=-1, required=True, metavar="FILE [FILE]...")
@add_options
@_output_option(help="Write the comparison sheet.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
def compare_files(files: tuple[Path, ...], output: Path | None, as_json: bool, **options: Any) -> None:
    """Compare the models in a workbook, or a CSV, TSV or Parquet file.

    The data may be side by side, long or wide, and several files are joined by key. No FILE is ever changed.
    COL is a heading or a column letter.
    """
    from regxl.render import json_document
    from regxl.render.explanation import build_explanation

    if output:
        from regxl.render.sheet.changes import choose_comparison_name
        from regxl.render.sheet.context import SheetContext
        from regxl.render.sheet.output import check_destination, write_report

        check_destination(output, *files, *map(Path, options["previous"]))
    # A terminal in another encoding gives bytes that no workbook can hold.
    options["units"] = tuple(map(click.format_filename, options["units"]))
    file_names = ", ".join(click.format_filename(file.name) for file in files)
    other_arguments = ["-o", str(output)] if output else []
    if as_json:
        other_arguments.append("--json")
    dataset, analysis_options = _load_confirmed_data(files, file_names, collect_keywords(options), other_arguments)
    with show_progress() as report_progress:
        report_progress(f"Scoring {len(dataset.cases):,} cases")
        findings = Findings(dataset, analysis_options, adds_suggested_metrics=True)
        if as_json:
            json_text = json.dumps(json_document.build_json_document(findings), indent=2, allow_nan=False)
        else:
            # Findings cache what this computes, so the slow step runs while progress is shown.
            build_explanation(findings)
        if output:
            report_progress(f"Writing {output}")
            context = SheetContext(file_name=file_names, row_filters=options["only"])
            write_report(output, {choose_comparison_name(findings): (findings, context)})
    if as_json:
        print(json_text)
        return
    terminal.print_comparison(findings, file_names, terminal.describe_used_columns(dataset))
    if output:
        terminal.print_text(f"Wrote {output}")


def _load_confirmed_data(
    files: Sequence[Path], subject: str, keywords: Keywords, other_arguments: list[str]
) -> tuple[Dataset, AnalysisOptions]:
    """Return the data in `files` and the analysis options, prompting if the schema needs confirmation.

    Exit with status 2 if it does, and there is no terminal or the user cancels."""
    from regxl.cli import confirmation
    from regxl.confirmation import LoadedData, load_or_confirm
    from regxl.dataset.sources import FileSource

    sources = [FileSource(file) for file in files]
    while True:
        load_options, analysis_options = read_options(keywords)
        if load_options.history:
            load_options = replace(load_options, history=FileSource(Path(load_options.history)))
        with show_progress() as report_progress:
            for source in sources:
                source.progress = report_progress
            outcome = load_or_confirm(sources, load_options)
        if isinstance(outcome, LoadedData):
            return outcome.dataset, resolve_options(outcome.dataset, analysis_options)
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            break
        accepted_keywords = confirmation.prompt_for_keywords(outcome, subject)
        if accepted_keywords is None:
            sys.exit(_INPUT_ERROR_STATUS)
        keywords = merge_keywords(keywords, accepted_keywords)
        command = format_command(list(map(str, files)), keywords, other_arguments)
        print(terminal.escape_control_characters(f"To repeat this without the question: {command}\n"), file=sys.stderr)
    confirmation.print_commands(
        outcome,
        subject,
        lambda changes: format_command(list(map(str, files)), merge_keywords(keywords, changes), other_arguments),
    )
    sys.exit(_INPUT_ERROR_STATUS)


@app.command(name="export")
@click.argument("workbook", type=_PATH_TYPE)
@_output_option(metavar="COPY.xlsx", required=True, help="Where to write the copy. An .xlsm keeps your own macros.")
def export_copy(workbook: Path, output: Path) -> None:
    """Write a copy of an .xlsx or .xlsm that needs no add-in.

    Scores become plain formulas, and other REG_ results become values, which are listed. WORKBOOK is never changed.
    """
    from regxl.export import describe_export, export_workbook

    with show_progress() as report_progress:
        report_progress(f"Exporting {workbook.name}")
        result = export_workbook(workbook, output)
    terminal.print_text(*describe_export(result))


@app.command(name="build")
@click.argument("output_directory", type=_PATH_TYPE, default=".", metavar="[DIRECTORY]")
def build_excel_files(output_directory: Path) -> None:
    """Write regxl.xlam and fresh copies of the template to DIRECTORY. No file is overwritten."""
    from regxl.excel.project import build_addin
    from regxl.excel.template import PLAIN_FILE_NAME, build_plain_template, build_template

    builders = {
        output_directory / "regxl.xlam": build_addin,
        output_directory / "workbook_template.xlsm": build_template,
        output_directory / PLAIN_FILE_NAME: build_plain_template,
    }
    if existing_path := next((path for path in builders if path.exists()), None):
        raise InputError(f"{existing_path} exists already. Choose another output directory.")
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
        for path, builder in builders.items():
            builder(path)
            terminal.print_text(f"Wrote {path}")
    except OSError as error:
        raise InputError(
            f"{output_directory} cannot be written to: {error.strerror}. Choose another output directory."
        ) from None
