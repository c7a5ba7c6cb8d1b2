"""A value for `__lazy_modules__` (PEP 810) that defers each import from regxl until its name is first used.

A module on the path of a one-number formula sets it, so that the first formula of a session does not load the
analysis, the inference or the renderer. Python 3.14 ignores it."""


class _PackageModules:
    def __contains__(self, module_name: str) -> bool:
        return module_name.partition(".")[0] == "regxl"


PACKAGE_MODULES = _PackageModules()
