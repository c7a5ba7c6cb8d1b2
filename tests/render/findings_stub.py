"""Stubs of Findings that hold only the attributes that the function under test reads."""

from types import SimpleNamespace


class CasesStub(SimpleNamespace):
    def __len__(self):
        return self.case_count


def build_stub(case_count=10, first_row=2, cases=None, **attributes):
    """Return findings on the models A and B. `cases` and `attributes` override the defaults."""
    origin = SimpleNamespace(noun="row", get_label=lambda index: first_row + index)
    case_defaults = {"periods": None, "clusters": None, "errors_only": False, "origin": origin}
    defaults = {
        "cases": CasesStub(case_count=case_count, **case_defaults | (cases or {})),
        "models": ("A", "B"),
        "leader": "A",
        "reviewed_model": "A",
        "rankings": {},
        "deciding_metric": SimpleNamespace(label="MAE"),
        "dependence": SimpleNamespace(time=None, clusters=None),
        "is_pricing": False,
        "is_planning": False,
        "decision": None,
        "fallback_selection": None,
    }
    return SimpleNamespace(**defaults | attributes)
