"""How the suite is split between processes."""

import pytest

# Each host program takes a core of its own at times, and more workers would trip the Wine tests' timeouts.
WORKER_COUNT = 2
HOST_GROUPS = {"test_wine": "wine", "test_calc": "libreoffice", "test_installation": "installation"}
"""By the start of a file name in tests/hosts. The Wine tests share one registry, so they must not overlap."""


def pytest_xdist_auto_num_workers(config):
    """Return the worker count for `-n auto`: none if the command line names test files."""
    return 0 if config.args_source is pytest.Config.ArgsSource.ARGS else WORKER_COUNT


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the host tests, and keep each file on one worker so that its module fixtures are built once."""
    for item in items:
        group = item.nodeid.partition("::")[0]
        if item.path.parent.name == "hosts":
            item.add_marker(pytest.mark.host)
            group = next(name for prefix, name in HOST_GROUPS.items() if item.path.name.startswith(prefix))
        item.add_marker(pytest.mark.xdist_group(group))
