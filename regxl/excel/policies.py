"""Detect the security settings that can block the add-in. regxl reports them, and never changes or bypasses one."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from regxl.excel import registry

_NO_MACRO_ALTERNATIVE = "Meanwhile, regxl compare FILE needs no macro."
_CHILD_PROCESS_RULE = "D4F940AB-401B-4EFC-AADC-AD5F3C50688A"
_WIN32_CALL_RULE = "92E97FA1-2EDF-4476-BDD6-9DD0B4DDDC7B"
_ASR_RULES_KEY = r"Microsoft\Windows Defender\Windows Defender Exploit Guard\ASR\Rules"
_INTUNE_KEY = r"HKLM\Software\Policies\Microsoft\Windows Defender\Policy Manager"
# 1 is block. 6 is warn, which blocks until the user dismisses the warning. The other states are off and audit.
_BLOCKING_STATES = ("1", "6")
_SIGNED_MACROS_ONLY = 3
_MACROS_DISABLED = 4
_SECURITY_KEY = r"Excel\Security"
_LOCATIONS_KEY = rf"{_SECURITY_KEY}\Trusted Locations"
_SHARED_LOCATIONS_KEY = r"Common\Security\Trusted Locations"


@dataclass(frozen=True)
class BlockingPolicy:
    description: str
    fix: str
    is_certain: bool
    """False if an exemption that users cannot read may apply. A successful smoke test then overrides the policy."""


def find_blocking_policies(addin: Path, python: str, is_signed: bool) -> list[BlockingPolicy]:
    return [*_TrustCenter().find_blocking_policies(addin, is_signed), *_find_defender_policies(addin, python)]


def _find_defender_policies(addin: Path, python: str) -> Iterator[BlockingPolicy]:
    # Group Policy overrides Intune, which overrides this machine's own setting.
    rule_states = {
        **registry.read_values(rf"HKLM\Software\{_ASR_RULES_KEY}"),
        **dict(re.findall(r"([-\w]{36})=(\d)", str(registry.read_values(_INTUNE_KEY).get("asrrules", "")).lower())),
        **registry.read_values(rf"HKLM\Software\Policies\{_ASR_RULES_KEY}"),
    }
    for rule, name, effect, file in (
        (_CHILD_PROCESS_RULE, "Block all Office applications from creating child processes", "start Python", python),
        (_WIN32_CALL_RULE, "Block Win32 API calls from Office macros", "load xlwings' DLL", addin),
    ):
        if str(rule_states.get(rule.lower())) in _BLOCKING_STATES:
            yield BlockingPolicy(
                f'Microsoft Defender\'s rule "{name}" ({rule}) is on, so Excel may not {effect}.',
                f"Ask IT to exclude {file} from that attack surface reduction rule. {_NO_MACRO_ALTERNATIVE}",
                is_certain=False,
            )


@dataclass(frozen=True)
class _Setting:
    value: Any = None
    registry_path: str = ""

    def to_policy(self, name: str, effect: str, remedy: str, is_certain: bool = True) -> BlockingPolicy:
        """Return this setting as a BlockingPolicy. `remedy` is the action to request if IT manages the setting."""
        is_managed = "\\Policies\\" in self.registry_path
        fix = (
            f"Ask IT to {remedy}."
            if is_managed
            else "This is your own setting, in Excel under File > Options > Trust Center."
        )
        description = f'Office\'s setting "{name}" ({self.registry_path} = {self.value}) {effect}.'
        return BlockingPolicy(description, f"{fix} {_NO_MACRO_ALTERNATIVE}", is_certain)


class _TrustCenter:
    def __init__(self) -> None:
        # Such as Excel.Application.15. Every Excel since 2016 is 16.
        version_match = re.search(r"\d+$", str(registry.read_values(r"HKCR\Excel.Application\CurVer").get("", "")))
        office_key = rf"Office\{version_match[0] if version_match else 16}.0"
        # In descending order of precedence.
        self.policy_roots = [
            rf"HKCU\Software\Policies\Microsoft\Cloud\{office_key}",
            rf"HKLM\Software\Policies\Microsoft\{office_key}",
            rf"HKCU\Software\Policies\Microsoft\{office_key}",
        ]
        self.user_root = rf"HKCU\Software\Microsoft\{office_key}"

    def read_setting(self, key: str, name: str) -> _Setting:
        """Return the value `name` under `key` from the root with the highest precedence that defines it."""
        for root in (*self.policy_roots, self.user_root):
            if (value := registry.read_values(rf"{root}\{key}").get(name.lower())) is not None:
                return _Setting(value, rf"{root}\{key}\{name}")
        return _Setting()

    def find_blocking_policies(self, addin: Path, is_signed: bool) -> Iterator[BlockingPolicy]:
        sign_remedy = f"sign the {addin.name} that regxl build writes, and put it in {addin.parent}"
        trust_remedy = f"make {addin.parent} a trusted location"
        vba_disabled = self.read_setting("Common", "VBAOff")
        if vba_disabled.value == 1:
            yield vba_disabled.to_policy(
                "Disable VBA for Office applications", "stops every macro", "allow VBA for you"
            )
        addins_disabled = self.read_setting(_SECURITY_KEY, "DisableAllAddins")
        if addins_disabled.value == 1:
            yield addins_disabled.to_policy(
                "Disable all application add-ins", "stops every add-in", "allow Excel add-ins for you"
            )
        distrust = self._find_distrusting_setting(addin.parent)
        signature_required = self.read_setting(_SECURITY_KEY, "RequireAddinSig")
        if signature_required.value == 1 and not is_signed:
            name = "Require that application add-ins are signed by Trusted Publisher"
            effect = "blocks regxl's unsigned add-in outside trusted locations, often with no message"
            yield signature_required.to_policy(
                name, effect, f"{trust_remedy}, or to {sign_remedy}", is_certain=bool(distrust)
            )

        macro_setting = self.read_setting(_SECURITY_KEY, "VBAWarnings")
        needs_trust = macro_setting.value == _MACROS_DISABLED or (
            macro_setting.value == _SIGNED_MACROS_ONLY and not is_signed
        )
        if distrust and (needs_trust or not is_signed):
            setting, name, remedy = distrust
            yield setting.to_policy(
                name, "makes Excel's startup directory untrusted", remedy + trust_remedy, needs_trust
            )
        if needs_trust and (distrust or not self._is_trusted_by_policy(addin.parent)):
            remedy = trust_remedy if macro_setting.value == _MACROS_DISABLED else f"{trust_remedy}, or to {sign_remedy}"
            scope = "all" if macro_setting.value == _MACROS_DISABLED else "unsigned"
            effect = f"blocks {scope} macros outside trusted locations"
            yield macro_setting.to_policy("VBA Macro Notification Settings", effect, remedy, bool(distrust))

        disabled_items = registry.read_values(rf"{self.user_root}\Excel\Resiliency\DisabledItems").values()
        encoded_path = str(addin).lower().encode("utf-16-le")
        if any(isinstance(item, bytes) and encoded_path in item.lower() for item in disabled_items):
            fix = "In Excel, enable it under File > Options > Add-ins > Manage: Disabled Items."
            yield BlockingPolicy(f"Excel has put {addin.name} among its Disabled Items.", fix, is_certain=True)

    def _find_distrusting_setting(self, directory: Path) -> tuple[_Setting, str, str] | None:
        """Return the setting that makes `directory` untrusted, with its display name and a prefix for the remedy.

        Excel trusts its startup directory by default, as one of the user's own locations.
        """
        locations_disabled = self.read_setting(_LOCATIONS_KEY, "AllLocationsDisabled")
        if locations_disabled.value == 1:
            return locations_disabled, "Disable all trusted locations", "allow trusted locations, and "
        user_locations = self.read_setting(_SHARED_LOCATIONS_KEY, "Allow User Locations")
        if user_locations.value == 0 and not self._is_trusted_by_policy(directory):
            return user_locations, "Allow mix of policy and user locations", ""
        return None

    def _is_trusted_by_policy(self, directory: Path) -> bool:
        location_lists = (_LOCATIONS_KEY, rf"{_SHARED_LOCATIONS_KEY}\All Applications")
        location_keys = (
            key
            for root in self.policy_roots
            for parent_key in location_lists
            for key in registry.list_subkeys(rf"{root}\{parent_key}")
        )
        for key in location_keys:
            location = registry.read_values(key)
            trusted_path = Path(os.path.expandvars(str(location.get("path", ""))))
            if trusted_path == directory or (
                location.get("allowsubfolders") == 1 and trusted_path in directory.parents
            ):
                return True
        return False
