"""Forks attempts from a process that has already collected the test."""

from __future__ import annotations

import gc
import os
import random
import signal
import stat
import sys
import threading
import warnings
from typing import Any, NoReturn

import pytest
from flakelab_journal import (
    BELL,
    GO,
    Journal,
    record,
)
from flakelab_lineups import Chance, Provoked

# The exit code of a fork that reached its end. Any other means that it died.
FORK_DONE = 211


def open_files() -> set[tuple[int, int]]:
    found = set()
    for name in os.listdir("/dev/fd"):
        try:
            file = os.fstat(int(name))
        except OSError:
            continue
        if not stat.S_ISCHR(file.st_mode):
            found.add((file.st_dev, file.st_ino))
    return found


def quiet_fork() -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return os.fork()


class Forker:
    """Forks one attempt for each byte on GO, and writes one to BELL when ready."""

    def __init__(self, journal: Journal) -> None:
        self.files_before = open_files()
        self.journal = journal
        self.chance = Chance()

    def hazard(self, config: pytest.Config) -> str:
        """What loading the test has made that forks would share or lose."""
        if sys.platform != "linux":
            return "forking is only safe on Linux"
        # pytest-rerunfailures listens for xdist's workers on a thread, and there are none.
        idle = getattr(getattr(config, "failures_db", None), "sock", None)
        if idle is not None:
            file = os.fstat(idle.fileno())
            self.files_before.add((file.st_dev, file.st_ino))
        if open_files() - self.files_before:
            return "a file or socket is open"
        with open("/proc/self/maps") as maps:
            if any(" rw-s " in line for line in maps):
                return "memory is shared"
        try:
            os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            pass
        else:
            return "a child process is running"
        # Pools that are safe to fork, such as OpenBLAS's, stop their threads at a fork.
        child = quiet_fork()
        if child == 0:
            os._exit(0)
        os.waitpid(child, 0)
        if max(threading.active_count(), len(os.listdir("/proc/self/task"))) > 1 + bool(idle):
            return "a thread is running"
        return ""

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> NoReturn:
        hazard = self.hazard(session.config) if session.items else "the test was not collected"
        if hazard:
            record("error", message=hazard)
            os._exit(1)
        sys.stdout.flush()
        gc.freeze()
        chance = random.getstate()
        with open(GO, "rb", buffering=0) as go, open(BELL, "wb", buffering=0) as bell:
            while bell.write(b".") and go.read(1):
                child = quiet_fork()
                if child == 0:
                    go.close()
                    bell.close()
                    self.attempt(session, chance)
                status = os.waitpid(child, 0)[1]
                if os.WIFSIGNALED(status):
                    if os.WTERMSIG(status) != signal.SIGKILL:
                        signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
                    os.kill(os.getpid(), os.WTERMSIG(status))
                if os.WEXITSTATUS(status) != FORK_DONE:
                    os._exit(os.WEXITSTATUS(status))
        os._exit(0)

    def attempt(self, session: pytest.Session, chance: tuple[Any, ...]) -> NoReturn:
        code = 1
        try:
            items = session.items
            if isinstance(self.journal, Provoked):
                items = self.journal.line_up(chance)
            else:
                self.chance.renew(chance, None)
            for item, following in zip(items, [*items[1:], None]):
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            code = FORK_DONE
        finally:
            os._exit(code)
