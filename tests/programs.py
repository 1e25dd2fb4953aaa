"""Outside programs that some tests need."""

import os
import shutil

import pytest


def program(name):
    """The path of an outside program. Without it the test skips, or fails in CI."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}")
    return path
