"""The Excel add-in: its VBA, its bridge to Python, its installer, its self-test and the template.

A saved copy of the template keeps its VBA and calls the current Python package and add-in. Changes must follow these
rules, which tests/excel/test_saved_templates.py checks against the released templates:

- Never rename or remove a formula, or reorder its arguments. Add optional arguments at the end.
- Add items to a packed array only at its end, and give each a default in `wire`.
- The requests of Compare models, Refresh and Export copy may change. Send them through `CallVersionedProcedure`, and
  increment `RIBBON_PROTOCOL`.
- Never change the macro `RegxlFormula`, the keys, arguments or replies of `STABLE_PROCEDURES`, the registry value
  names, or the module names `regxl.excel.server` and `regxl.excel.udfs`.
- Saved templates load xlwings32-0.37.8.dll or xlwings64-0.37.8.dll, so those files must stay in the directory that the
  registry records.
"""
