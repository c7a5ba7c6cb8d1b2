"""Policy detection on an in-memory registry. tests/hosts/test_wine_setup.py runs the same cases on Wine's registry."""

import ntpath
import runpy
import sys
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest

import regxl.excel
from tests.excel.policy_cases import (
    BLOCKING_POLICIES,
    NO_USER_LOCATIONS,
    NON_BLOCKING_POLICIES,
    SIGNED_ADDINS,
    SIGNED_MACROS,
)

APP_DATA = r"C:\Users\Test\AppData\Roaming"
ADDIN_PATH = PureWindowsPath(APP_DATA, "Microsoft", "Excel", "XLSTART", "regxl.xlam")
USER_KEY = r"HKCU\Software\Microsoft\Office\16.0\Excel"
CERTAIN_POLICIES = {"signed macros and no mix", "no add-ins", "no VBA", "Excel 2013"}


class FakeRegistry:
    """The functions of `regxl.excel.registry`, which imports only on Windows."""

    def __init__(self):
        self.values = {}

    def read_values(self, key):
        entries = ((path.lower().rpartition("\\"), value) for path, value in self.values.items())
        return {name: value for (parent, _, name), value in entries if parent == key.lower()}

    def list_subkeys(self, key):
        keys = {ntpath.dirname(path) for path in self.values}
        return [subkey for subkey in keys if ntpath.dirname(subkey).lower() == key.lower()]


@pytest.fixture
def find_policies(monkeypatch):
    """A function that returns the blocking policies for a dictionary of registry values."""
    registry = FakeRegistry()
    monkeypatch.setenv("APPDATA", APP_DATA)
    monkeypatch.setattr(regxl.excel, "registry", registry, raising=False)
    monkeypatch.delitem(sys.modules, "regxl.excel.policies", raising=False)
    # Unlike an import, runpy leaves no module with the fake registry in sys.modules.
    namespace = runpy.run_module("regxl.excel.policies")
    namespace.update(Path=PureWindowsPath, os=SimpleNamespace(path=ntpath))

    def find_blocking_policies(values, is_signed=False):
        registry.values = values
        return namespace["find_blocking_policies"](ADDIN_PATH, "python.exe", is_signed)

    return find_blocking_policies


@pytest.mark.parametrize("name", BLOCKING_POLICIES)
def test_blocking_policy_is_reported_with_a_request_for_it(find_policies, name):
    values, expected_fragment = BLOCKING_POLICIES[name]
    policies = find_policies(values)
    assert expected_fragment in policies[0].description
    assert "Ask IT to" in policies[0].fix
    assert {policy.is_certain for policy in policies} == {name in CERTAIN_POLICIES}


@pytest.mark.parametrize("name", NON_BLOCKING_POLICIES)
def test_non_blocking_setting_is_not_reported(find_policies, name):
    assert find_policies(NON_BLOCKING_POLICIES[name]) == []


def test_signed_addin_satisfies_signature_policies(find_policies):
    values = SIGNED_ADDINS | SIGNED_MACROS | NO_USER_LOCATIONS
    assert [policy.is_certain for policy in find_policies(values)] == [True] * 3
    assert find_policies(values, is_signed=True) == []


def test_user_setting_points_to_the_trust_center(find_policies):
    [policy] = find_policies({rf"{USER_KEY}\Security\DisableAllAddins": 1})
    assert "Trust Center" in policy.fix


@pytest.mark.parametrize(("path", "expected_count"), [(ADDIN_PATH, 1), (ADDIN_PATH.with_name("other.xlam"), 0)])
def test_disabled_item_blocks_only_its_own_addin(find_policies, path, expected_count):
    item = b"\1\0\0\0" + str(path).encode("utf-16-le")
    assert len(find_policies({rf"{USER_KEY}\Resiliency\DisabledItems\1A2B": item})) == expected_count
