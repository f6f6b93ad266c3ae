"""Forks attempts from a warm process, which has already loaded the test."""

from __future__ import annotations

import gc
import os
import signal
import stat
import sys
import threading
import warnings
from collections.abc import Callable
from typing import NamedTuple, NoReturn

from flakelab_journal import GO_PIPE, READY_PIPE, record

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


def refuse(obstacle: str) -> NoReturn:
    """Tells flakelab why forks cannot serve, in words that follow "after loading the test"."""
    record("error", message=obstacle)
    os._exit(1)


class Forker:
    """Forks one attempt on each request. It must be made before the project's code is loaded."""

    def __init__(self) -> None:
        self.harmless_files = open_files()
        self.harmless_threads = 1

    def obstacle(self) -> str | None:
        """What loading the test has made that forks would share."""
        if sys.platform != "linux":
            return "forking is only safe on Linux"
        if open_files() - self.harmless_files:
            return "a file or socket is open"
        if has_shared_memory():
            return "memory is shared"
        if has_child_process():
            return "a child process is running"
        if count_lasting_threads() > self.harmless_threads:
            return "a thread is running"
        return None

    def serve(
        self, attempt: Callable[[], object], tidy_up: Callable[[], None] = lambda: None
    ) -> NoReturn:
        """Calls `attempt` in each fork, and `tidy_up` in this process when a fork has ended."""
        obstacle = self.obstacle()
        if obstacle:
            refuse(obstacle)
        sys.stdout.flush()
        # A collection in a fork would touch every object, and so copy every page of memory.
        gc.freeze()
        with open(GO_PIPE, "rb", buffering=0) as go, open(READY_PIPE, "wb", buffering=0) as ready:
            while ready.write(b".") and go.read(1):
                child = fork_without_warning()
                if child == 0:
                    go.close()
                    ready.close()
                    run_and_exit(attempt)
                _child, status = os.waitpid(child, 0)
                tidy_up()
                end_if_fork_died(status)
        os._exit(0)


def run_and_exit(attempt: Callable[[], object]) -> NoReturn:
    exit_code = 1
    try:
        attempt()
        exit_code = FORK_DONE
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(exit_code)
