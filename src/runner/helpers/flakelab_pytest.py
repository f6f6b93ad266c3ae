"""The pytest plugin that flakelab loads with ``-p``. It needs only pytest."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from typing import Any

import pytest
from flakelab_fork import Forker
from flakelab_journal import (
    GO,
    LINEUP,
    WANTED,
)
from flakelab_lineups import OneTest, Provoked, WholeRun

# As under `python -m pytest`, but last, so that it shadows nothing.
sys.path.append(os.getcwd())


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    journal = WholeRun(early_config) if WANTED else Provoked() if LINEUP else OneTest()
    early_config.pluginmanager.register(journal)
    if GO:
        early_config.pluginmanager.register(Forker(journal))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, None]:
    """Turns off what would stop before a test, or move a lone one to another process."""
    in_process = () if WANTED else (("numprocesses", 0), ("dist", "no"))
    for option, off in (*in_process, ("maxfail", 0), ("stepwise", False)):
        if hasattr(config.option, option):
            setattr(config.option, option, off)
    yield
