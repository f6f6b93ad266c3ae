"""Holds an asyncio task as it wakes up at a line.

If I/O has woken it, only that I/O is late and the loop goes on. Any other order of callbacks is
guaranteed, so the whole loop is stalled then.
"""

from __future__ import annotations

import asyncio
from time import sleep
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from flakelab_delays import Line, Plan


def running_loop() -> asyncio.BaseEventLoop | None:
    """Other loops, such as uvloop's, run their callbacks out of our reach."""
    loop = asyncio._get_running_loop()
    return loop if isinstance(loop, asyncio.BaseEventLoop) else None


def task_of(handle: Any) -> Any:
    """The task that a callback runs a step of, if it does."""
    owner = getattr(handle._callback, "__self__", None)
    return owner if isinstance(owner, asyncio.Task) else None


class LateIo:
    """A callback's *source* is the selector's callback for the socket that has made it due."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.sources: dict[int, tuple[Any, Any]] = {}
        # For each loop, the source of the callback that it is running.
        self.running: dict[Any, Any] = {}
        # The callbacks that wait for a late source. They keep their order.
        self.held: dict[Any, list[Any]] = {}
        self.released: set[int] = set()

    def start(self) -> None:
        loop_class: Any = asyncio.BaseEventLoop
        handle_class: Any = asyncio.Handle
        add_callback, call_soon = loop_class._add_callback, loop_class._call_soon
        self.run_plainly = handle_class._run

        def add_selector_callback(loop: Any, handle: Any) -> None:
            self.set_source(handle, handle)
            add_callback(loop, handle)

        def call_soon_from_source(loop: Any, *details: Any) -> Any:
            handle = call_soon(loop, *details)
            if running_loop() is loop and self.running.get(loop):
                self.set_source(handle, self.running[loop])
            return handle

        loop_class._add_callback = add_selector_callback
        loop_class._call_soon = call_soon_from_source
        handle_class._run = lambda handle: self.run(handle)

    def set_source(self, handle: Any, source: Any) -> None:
        # The entry keeps the handle alive, so that no other gets its ID.
        self.sources[id(handle)] = (handle, source)

    def run(self, handle: Any) -> None:
        _, source = self.sources.pop(id(handle), (None, None))
        if source is not handle and source in self.held:
            self.held[source].append(handle)
            return
        task = task_of(handle)
        frame = task and self.waiting_frame(task)
        line = frame and self.plan.line_at(frame.f_code, frame.f_lineno)
        was_held = id(handle) in self.released
        self.released.discard(id(handle))
        if line and not was_held and self.hold(handle, source, line):
            return
        # What the project's own code goes on to do is no longer part of the I/O.
        self.running[handle._loop] = None if frame else source
        try:
            self.run_plainly(handle)
        finally:
            self.running.pop(handle._loop, None)

    def hold(self, handle: Any, source: Any, line: Line) -> bool:
        """Returns whether the callback has been put off."""
        task = task_of(handle)
        name = f"task {task.get_name()}" if hasattr(task, "get_name") else "a task"
        pause = self.plan.take_hit(line, "late" if source else "stall", name)
        if pause and source:
            self.held[source] = [handle]
            handle._loop.call_later(pause, self.release, source)
        elif pause:
            sleep(pause)
        return bool(pause and source)

    def release(self, source: Any) -> None:
        handles = self.held.pop(source)
        self.released.add(id(handles[0]))
        for handle in handles:
            self.set_source(handle, source)
        # They go first, since later callbacks of the same source may be due already.
        handles[0]._loop._ready.extendleft(reversed(handles))

    def waiting_frame(self, task: Any) -> Any:
        """The last of the project's frames in the chain of what a task awaits."""
        found = None
        waiting = task._coro
        while waiting is not None:
            frame = getattr(waiting, "cr_frame", None) or getattr(waiting, "gi_frame", None)
            waiting = getattr(waiting, "cr_await", None) or getattr(waiting, "gi_yieldfrom", None)
            if frame and waiting is not None and self.plan.own_file(frame.f_code):
                found = frame
        return found
