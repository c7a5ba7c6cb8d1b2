"""The first formula of a session loads only what it needs."""

import subprocess
import sys

from tests.support import ROOT

SCRIPT = """
import sys
import regxl.calc.worker, regxl.excel.bridge
assert regxl.excel.bridge.call_procedure("greet", 1)[2] == regxl.__version__
assert regxl.evaluate("REG_MAE", [[10], [20], [35]], [[11], [22], [32]]) == 2
print(*sys.modules)
"""


def test_one_number_formula_does_not_import_the_analysis_or_large_libraries():
    process = subprocess.run([sys.executable, "-c", SCRIPT], cwd=ROOT, capture_output=True, text=True, check=True)
    unneeded_modules = {"regxl.analysis", "regxl.commands", "regxl.checks", "scipy", "pandas", "pyarrow", "xlsxwriter"}
    assert unneeded_modules.intersection(process.stdout.split()) == set()
