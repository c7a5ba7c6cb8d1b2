"""Access to the programs and data that tests need from outside the repository."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def require_available(is_available, reason):
    """Unless `is_available`, fail the test in CI and skip it elsewhere, with `reason`."""
    if is_available:
        return
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def get_shared_path(name):
    """Return the path of third-party data that its licence keeps out of the repository. Skip the test if absent."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"third-party data is not beside the repository: ../shared/{name}")
    return path
