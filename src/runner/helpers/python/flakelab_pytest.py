"""The pytest plugin that flakelab loads with ``-p``. It needs only pytest."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from typing import Any

import pytest
from flakelab_journal import CONDITIONS_FILE, GO_PIPE, SELECTION_FILE
from flakelab_pytest_attempt import AttemptUnderConditions, PlainAttempt
from flakelab_pytest_fork import ForkingLoop
from flakelab_pytest_journal import Journal
from flakelab_pytest_suite import OtherFailures, WholeRun

# `python -m pytest` puts the working folder on the path. Here it comes last, so it shadows nothing.
sys.path.append(os.getcwd())


def choose_journal(config: pytest.Config) -> Journal:
    if SELECTION_FILE:
        return WholeRun(config)
    if CONDITIONS_FILE:
        return AttemptUnderConditions()
    return PlainAttempt()


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    journal = choose_journal(early_config)
    early_config.pluginmanager.register(journal)
    if SELECTION_FILE:
        early_config.pluginmanager.register(OtherFailures())
    if isinstance(journal, AttemptUnderConditions) and journal.arrangement.state_watch:
        from flakelab_pytest_state import StateEvents

        events = StateEvents(journal.arrangement.state_watch, journal.arrangement)
        early_config.pluginmanager.register(events)
    if GO_PIPE:
        early_config.pluginmanager.register(ForkingLoop(journal))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, None]:
    """Turns off what would stop before a test, or move a lone test to another process."""
    overrides: dict[str, object] = {"maxfail": 0, "stepwise": False}
    if not SELECTION_FILE:
        overrides.update(numprocesses=0, dist="no")
    for option, value in overrides.items():
        if hasattr(config.option, option):
            setattr(config.option, option, value)
    yield
