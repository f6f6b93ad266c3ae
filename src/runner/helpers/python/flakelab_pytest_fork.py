"""Makes pytest a warm process, once it has collected the test."""

from __future__ import annotations

import os
import random
from typing import Any, NoReturn

import pytest
from flakelab_fork import FileIdentity, Forker, refuse
from flakelab_pytest_attempt import AttemptUnderConditions
from flakelab_pytest_journal import Journal
from flakelab_seeds import Generators


class ForkingLoop:
    """Takes the place of pytest's loop over the tests."""

    def __init__(self, journal: Journal) -> None:
        self.forker = Forker()
        self.journal = journal
        self.generators = Generators()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> NoReturn:
        if not session.items:
            refuse("the test was not collected")
        # pytest-rerunfailures listens for xdist's workers on a thread, and there are none.
        idle_socket = getattr(getattr(session.config, "failures_db", None), "sock", None)
        if idle_socket is not None:
            status = os.fstat(idle_socket.fileno())
            self.forker.harmless_files.add(FileIdentity(status.st_dev, status.st_ino))
            self.forker.harmless_threads += 1
        state_after_import = random.getstate()
        self.forker.serve(lambda: self.run_attempt(session, state_after_import))

    def run_attempt(self, session: pytest.Session, state_after_import: tuple[Any, ...]) -> None:
        if isinstance(self.journal, AttemptUnderConditions):
            items = self.journal.prepare(state_after_import)
        else:
            items = session.items
            self.generators.reset(state_after_import, None)
        for item, following in zip(items, [*items[1:], None]):
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
