"""Pauses threads at lines of the project, and reports the lines that they reach.

runner/delays.rs describes the plan and the report.
"""

from __future__ import annotations

import faulthandler
import os
import re
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE
from itertools import count
from linecache import getline

# These are bound now, because a test may replace them with mocks.
from os import close, write
from os import open as os_open
from time import CLOCK_MONOTONIC, clock_gettime, sleep
from types import CodeType, FrameType
from typing import TYPE_CHECKING

from flakelab_journal import real_path

if TYPE_CHECKING:
    from _typeshed import TraceFunction

APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT
# The IDs of `sys.monitoring` that no debugger, coverage tool or profiler is told to take.
SPARE_TOOL_IDS = (4, 3)
SUSPENDS = re.compile(r"\bawait\b|\basync\s+(for|with)\b")


class Line:
    """A line that is traced or paused at."""

    def __init__(self, file: str, number: int, pauses_ms: list[int]) -> None:
        self.file = file
        self.number = number
        self.pauses_ms = pauses_ms
        # Taking the next number is atomic, so threads need no lock.
        self.hits: Iterator[int] = count()
        self.is_used_up = False


class Plan:
    def __init__(self, plan_file: str) -> None:
        with open(plan_file, encoding="utf-8") as file:
            self.report, root, traced_hits, *entries = file.read().rstrip("\n").split("\n")
        self.roots = (real_path(root) + "/", root + "/")
        self.folder = os.getcwd()
        self.no_pauses = [0] * int(traced_hits)
        self.lines: dict[str, dict[int, Line]] = {}
        for entry in entries:
            pauses, number, name = entry.split("\t", 2)
            line = Line(name, int(number), [int(pause) for pause in pauses.split(",")])
            self.lines.setdefault(name, {})[line.number] = line
        self.own_files: dict[str, str | None] = {}
        close(os_open(self.report, APPEND, 0o600))

    def own_file(self, code: CodeType) -> str | None:
        """The path from the root, if the code is in one of the project's files."""
        name = code.co_filename
        if name not in self.own_files:
            # Following links would take system calls, at which another thread gets its turn.
            path = os.path.normpath(os.path.join(self.folder, name))
            is_source = path.endswith(".py") and "/site-packages/" not in path
            inside = (path[len(root) :] for root in self.roots if path.startswith(root))
            self.own_files[name] = next(inside, None) if is_source else None
        return self.own_files[name]

    def watches(self, code: CodeType) -> bool:
        file = self.own_file(code)
        return file is not None and (bool(self.no_pauses) or file in self.lines)

    def line_at(self, code: CodeType, number: int) -> Line | None:
        """The line, if a further hit of it is of interest."""
        file = self.own_file(code)
        if file is None:
            return None
        line = self.lines.get(file, {}).get(number)
        if line is None and self.no_pauses:
            lines = self.lines.setdefault(file, {})
            line = lines.setdefault(number, Line(file, number, self.no_pauses))
        return None if line is None or line.is_used_up else line

    def take_hit(self, line: Line, hold: str, thread: str) -> float:
        """Reports a hit, and gives the seconds for which it is to be held."""
        hit = next(line.hits)
        if hit >= len(line.pauses_ms):
            line.is_used_up = True
            return 0
        pause = line.pauses_ms[hit]
        if not pause and not self.no_pauses:
            return 0
        microseconds = int(clock_gettime(CLOCK_MONOTONIC) * 1e6)
        record = f"{microseconds}\t{hold}\t{pause}\t\t{line.number}\t{line.file}\t{thread}\n"
        # The test may have replaced the whole file system.
        with suppress(OSError):
            report = os_open(self.report, APPEND, 0o600)
            write(report, record.encode("utf-8", "replace"))
            close(report)
        return pause / 1000


def is_held_by_asyncio(code: CodeType, number: int) -> bool:
    """A task that waits at a line is held as it wakes up there, and not before."""
    late_io = sys.modules.get("flakelab_delays_asyncio")
    if late_io is None or not code.co_flags & (CO_COROUTINE | CO_ASYNC_GENERATOR):
        return False
    return bool(SUSPENDS.search(getline(code.co_filename, number)) and late_io.running_loop())


class Stalls:
    """Blocks a thread just before a line."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    def start(self) -> None:
        monitoring = getattr(sys, "monitoring", None)
        free = [tool for tool in SPARE_TOOL_IDS if monitoring and not monitoring.get_tool(tool)]
        if monitoring and free:
            monitoring.use_tool_id(free[0], "flakelab")
            monitoring.register_callback(free[0], monitoring.events.LINE, self.monitor_line)
            monitoring.set_events(free[0], monitoring.events.LINE)
        else:
            threading.settrace(self.trace_call)
            sys.settrace(self.trace_call)

    def monitor_line(self, code: CodeType, number: int) -> object:
        return None if self.reach(code, number) else vars(sys)["monitoring"].DISABLE

    def trace_call(self, frame: FrameType, _event: str, _argument: object) -> TraceFunction | None:
        return self.trace_line if self.plan.watches(frame.f_code) else None

    def trace_line(self, frame: FrameType, event: str, _argument: object) -> TraceFunction:
        if event == "line":
            self.reach(frame.f_code, frame.f_lineno)
        return self.trace_line

    def reach(self, code: CodeType, number: int) -> bool:
        """Returns whether the line is still of interest."""
        line = self.plan.line_at(code, number)
        if line is None:
            return False
        if not is_held_by_asyncio(code, number):
            pause = self.plan.take_hit(line, "stall", f"thread {threading.current_thread().name}")
            if pause:
                sleep(pause)
        return True


def start(plan_file: str) -> None:
    """Applies a plan from now until the process ends."""
    plan = Plan(plan_file)
    stacks = os_open(f"{plan.report}.stacks", APPEND, 0o600)
    faulthandler.register(signal.SIGTERM, file=stacks, all_threads=True, chain=True)
    if "asyncio" in sys.modules:
        from flakelab_delays_asyncio import LateIo

        LateIo(plan).start()
    Stalls(plan).start()
