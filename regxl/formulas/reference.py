"""Generates docs/functions.md from the declarations. Run `python -m regxl.formulas.reference` to rewrite it."""

from pathlib import Path

from regxl.formulas.catalogue import FORMULAS
from regxl.formulas.declaration import Formula

_INTRODUCTION = """\
# Function reference

<!-- Generated from regxl/formulas/catalogue.py by `python -m regxl.formulas.reference`. -->

Most formulas take the observed values first and the predictions second. `=REG_MAE(A:A, B:B)` scores one model with
[one number](#one-number), and `=REG_COMPARE(A:A, B:C)` scores several in [a table](#tables-that-spill). The examples
have observed values in A, two models in B and C, weights in D, groups in E and a history in F.

Error is observed − predicted, so a positive mean error means under-prediction. Ratios are fractions: 0.05, not 5.
Arguments in [brackets] may be left out. The [cell rules](data.md#cell-rules) say what happens to headers, blanks,
text and errors.

- **Signed errors.** Leave out the predictions and the first range is read as errors: `=REG_MAE(errors)`,
  `=REG_RMSE(errors,,weights)`, `=REG_COMPARE(error_columns)`. In the two-model formulas, leave out `obs` instead.
- **Metric names** are those of the one-number formulas without `REG_`, in any letter case, with any parameter in
  brackets: `"mae"`, `"A/E"`, `"Deviance(1.5)"`. `wMAPE`, `MAD`, `Poisson`, `Gamma` and `Tweedie(1.5)` are understood
  too. MASE and RMSSE need a history, which the tables do not take: for MASE in a comparison, see
  [reviews](reviews.md#mase).
- **A table that cannot be computed** spills the error value, with the reason in the cell beside it. One that left rows
  out says so in a row headed `Cases left out` or `Left out`.
"""


def build_reference_page() -> str:
    parts = [_INTRODUCTION]
    for title, spills in (("One number", False), ("Tables that spill", True)):
        parts.append(f"## {title}\n")
        parts += [_format_entry(formula) for formula in FORMULAS.values() if formula.spills == spills]
    return "\n".join(parts)


def _format_entry(formula: Formula) -> str:
    arguments = "".join(f"- `{argument.name}`: {argument.help}\n" for argument in formula.arguments)
    description = f"{formula.summary} {formula.details}".strip()
    return (
        f"### {formula.name}\n\n`{formula.signature}`\n\n{description}\n\n{arguments}\nExample: `{formula.example}`\n"
    )


if __name__ == "__main__":
    Path("docs", "functions.md").write_text(build_reference_page(), "utf-8", newline="\n")
