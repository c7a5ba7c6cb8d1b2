"""Registry values for security policies. Each key is a registry path that ends in the name of its value."""

POLICY_KEY = r"HKCU\Software\Policies\Microsoft\Office\16.0"
SECURITY_KEY = rf"{POLICY_KEY}\excel\security"
CHILD_PROCESS_RULE = "D4F940AB-401B-4EFC-AADC-AD5F3C50688A"
WIN32_CALL_RULE = "92E97FA1-2EDF-4476-BDD6-9DD0B4DDDC7B"
RULES_KEY = r"Microsoft\Windows Defender\Windows Defender Exploit Guard\ASR\Rules"
NO_CHILD_PROCESSES = {rf"HKLM\Software\Policies\{RULES_KEY}\{CHILD_PROCESS_RULE}": "1"}
NO_USER_LOCATIONS = {rf"{POLICY_KEY}\common\security\trusted locations\allow user locations": 0}
SIGNED_MACROS = {rf"{SECURITY_KEY}\vbawarnings": 3}
SIGNED_ADDINS = {rf"{SECURITY_KEY}\requireaddinsig": 1}
INTUNE_KEY = r"HKLM\Software\Policies\Microsoft\Windows Defender\Policy Manager\ASRRules"
LOCATION_KEY = rf"{SECURITY_KEY}\trusted locations\location1"

# The values, and a fragment of the message that must report them.
BLOCKING_POLICIES = {
    "child processes": (NO_CHILD_PROCESSES, f'creating child processes" ({CHILD_PROCESS_RULE})'),
    "Win32 calls": (
        {rf"HKLM\Software\Policies\{RULES_KEY}\{WIN32_CALL_RULE.lower()}": "1"},
        f'from Office macros" ({WIN32_CALL_RULE})',
    ),
    "from Intune": ({INTUNE_KEY: f"{WIN32_CALL_RULE.lower()}=2|{CHILD_PROCESS_RULE.lower()}=1"}, CHILD_PROCESS_RULE),
    "set locally, to warn": ({rf"HKLM\Software\{RULES_KEY}\{CHILD_PROCESS_RULE}": 6}, CHILD_PROCESS_RULE),
    "signed add-ins": (SIGNED_ADDINS, "add-ins are signed by Trusted Publisher"),
    "from the cloud": (
        {r"HKCU\Software\Policies\Microsoft\Cloud\Office\16.0\excel\security\requireaddinsig": 1},
        "signed by Trusted Publisher",
    ),
    "signed macros": (SIGNED_MACROS, "VBA Macro Notification Settings"),
    "no macros": ({rf"{SECURITY_KEY}\vbawarnings": 4}, "blocks all macros"),
    "no mix of locations": (NO_USER_LOCATIONS, "Allow mix of policy and user locations"),
    "signed macros and no mix": (SIGNED_MACROS | NO_USER_LOCATIONS, "Allow mix of policy and user locations"),
    "another directory trusted": (NO_USER_LOCATIONS | {rf"{LOCATION_KEY}\path": "%APPDATA%"}, "Allow mix"),
    "no locations": ({rf"{SECURITY_KEY}\trusted locations\alllocationsdisabled": 1}, "Disable all trusted locations"),
    "no add-ins": ({rf"{SECURITY_KEY}\disablealladdins": 1}, "Disable all application add-ins"),
    "no VBA": ({r"HKLM\Software\Policies\Microsoft\Office\16.0\common\vbaoff": 1}, "Disable VBA"),
    "Excel 2013": (
        {"HKCR\\Excel.Application\\CurVer\\": "Excel.Application.15", rf"{POLICY_KEY[:-4]}15.0\common\vbaoff": 1},
        "Disable VBA",
    ),
}
NON_BLOCKING_POLICIES = {
    "only audited": {
        rf"HKLM\Software\Policies\{RULES_KEY}\{CHILD_PROCESS_RULE}": "2",
        rf"HKLM\Software\{RULES_KEY}\{CHILD_PROCESS_RULE}": 1,
    },
    "trusted by IT": SIGNED_MACROS
    | NO_USER_LOCATIONS
    | {rf"{LOCATION_KEY}\path": r"%APPDATA%\Microsoft\Excel\xlstart" + "\\"},
    "under a trusted directory": NO_USER_LOCATIONS
    | {rf"{LOCATION_KEY}\path": "%APPDATA%", rf"{LOCATION_KEY}\allowsubfolders": 1},
    "Word's": {rf"{POLICY_KEY}\word\security\requireaddinsig": 1},
    "another Office's": {rf"{POLICY_KEY[:-4]}14.0\common\vbaoff": 1},
    "overruled": {
        rf"{SECURITY_KEY}\requireaddinsig": 0,
        r"HKCU\Software\Microsoft\Office\16.0\Excel\Security\RequireAddinSig": 1,
    },
}
