"""Forks attempts from a warm process, which has already collected the test."""

from __future__ import annotations

import gc
import os
import random
import signal
import stat
import sys
import threading
import warnings
from typing import Any, NamedTuple, NoReturn

import pytest
from flakelab_attempt import AttemptUnderConditions
from flakelab_journal import GO_PIPE, READY_PIPE, Journal, record
from flakelab_seeds import Generators

# The exit code of a fork that reached its end. Any other means that it died.
FORK_DONE = 211


class FileIdentity(NamedTuple):
    device: int
    inode: int


def open_files() -> set[FileIdentity]:
    """The files and sockets that this process has open, apart from terminals and the like."""
    found = set()
    for descriptor in os.listdir("/dev/fd"):
        try:
            status = os.fstat(int(descriptor))
        except OSError:
            continue
        if not stat.S_ISCHR(status.st_mode):
            found.add(FileIdentity(status.st_dev, status.st_ino))
    return found


def fork_without_warning() -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return os.fork()


def has_shared_memory() -> bool:
    with open("/proc/self/maps") as maps:
        return any(" rw-s " in line for line in maps)


def has_child_process() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def count_lasting_threads() -> int:
    """Pools that are safe to fork, such as OpenBLAS's, stop their threads at a fork."""
    child = fork_without_warning()
    if child == 0:
        os._exit(0)
    os.waitpid(child, 0)
    return max(threading.active_count(), len(os.listdir("/proc/self/task")))


def end_if_fork_died(status: int) -> None:
    """Ends this process as its fork ended, which is how flakelab learns of a crash."""
    if os.WIFSIGNALED(status):
        fatal_signal = os.WTERMSIG(status)
        if fatal_signal != signal.SIGKILL:
            signal.signal(fatal_signal, signal.SIG_DFL)
        os.kill(os.getpid(), fatal_signal)
    if os.WEXITSTATUS(status) != FORK_DONE:
        os._exit(os.WEXITSTATUS(status))


class Forker:
    """Takes the place of pytest's loop over the tests, and forks one attempt on each request."""

    def __init__(self, journal: Journal) -> None:
        self.harmless_files = open_files()
        self.journal = journal
        self.generators = Generators()

    def obstacle(self, session: pytest.Session) -> str | None:
        """Why forks cannot serve. Usually, loading the test made something they would share."""
        if not session.items:
            return "the test was not collected"
        if sys.platform != "linux":
            return "forking is only safe on Linux"
        harmless_threads = 1
        # pytest-rerunfailures listens for xdist's workers on a thread, and there are none.
        idle_socket = getattr(getattr(session.config, "failures_db", None), "sock", None)
        if idle_socket is not None:
            status = os.fstat(idle_socket.fileno())
            self.harmless_files.add(FileIdentity(status.st_dev, status.st_ino))
            harmless_threads += 1
        if open_files() - self.harmless_files:
            return "a file or socket is open"
        if has_shared_memory():
            return "memory is shared"
        if has_child_process():
            return "a child process is running"
        if count_lasting_threads() > harmless_threads:
            return "a thread is running"
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> NoReturn:
        obstacle = self.obstacle(session)
        if obstacle:
            record("error", message=obstacle)
            os._exit(1)
        sys.stdout.flush()
        # A collection in a fork would touch every object, and so copy every page of memory.
        gc.freeze()
        state_after_import = random.getstate()
        with open(GO_PIPE, "rb", buffering=0) as go, open(READY_PIPE, "wb", buffering=0) as ready:
            while ready.write(b".") and go.read(1):
                child = fork_without_warning()
                if child == 0:
                    go.close()
                    ready.close()
                    self.run_attempt(session, state_after_import)
                _child, status = os.waitpid(child, 0)
                end_if_fork_died(status)
        os._exit(0)

    def run_attempt(self, session: pytest.Session, state_after_import: tuple[Any, ...]) -> NoReturn:
        exit_code = 1
        try:
            if isinstance(self.journal, AttemptUnderConditions):
                items = self.journal.prepare(state_after_import)
            else:
                items = session.items
                self.generators.reset(state_after_import, None)
            for item, following in zip(items, [*items[1:], None]):
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            exit_code = FORK_DONE
        finally:
            os._exit(exit_code)
