"""The ribbon's Python procedures, called without the VBA."""

import pytest

from regxl import __version__, commands
from regxl.errors import InputError
from regxl.excel import ribbon_procedures
from regxl.excel.constants import FORMULA_PROTOCOL


def test_protocol_check_accepts_only_known_protocols():
    assert ribbon_procedures.check_protocol(FORMULA_PROTOCOL) == __version__
    with pytest.raises(InputError, match="newer regxl"):
        ribbon_procedures.check_protocol(FORMULA_PROTOCOL + 1)


def test_setup_report_rejects_a_wrong_test_result():
    with pytest.raises(InputError, match=r"gave 2\.0"):
        ribbon_procedures.report_setup("regxl.xlam", "16.0", 2.0)


@pytest.mark.parametrize("roles", [["model"], ["observed", "model", "weights", "weights"]])
def test_selection_requires_one_observed_range_and_at_most_one_of_weights(roles):
    with pytest.raises(InputError, match="one contiguous range"):
        ribbon_procedures.build_range_request([(role, "Data", "A1:A5") for role in roles])


def test_required_sheets_have_their_last_required_column():
    request = commands.build_range_request("Data!F1:F5", ["Data!B1:C5", "Models!A1:B5"], "")
    assert dict(ribbon_procedures.list_required_sheets(request, ["Data", "Models"])) == {"Data": 6, "Models": 2}
