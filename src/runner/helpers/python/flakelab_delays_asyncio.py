"""Holds an asyncio task as it wakes up at a line.

If I/O has woken it, only that I/O is late and the loop goes on. Any other order of callbacks is
guaranteed, so the whole loop is stalled then.
"""

from __future__ import annotations

import asyncio
from asyncio import BaseEventLoop, Handle
from time import sleep
from types import FrameType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from flakelab_delays import Line, Plan


def running_loop() -> BaseEventLoop | None:
    """Other loops, such as uvloop's, run their callbacks out of our reach."""
    loop = asyncio._get_running_loop()
    return loop if isinstance(loop, BaseEventLoop) else None


def internals(value: object) -> Any:  # noqa: ANN401
    """For the private attributes of asyncio, which have no types."""
    return value


def task_of(handle: Handle) -> asyncio.Task[object] | None:
    """The task that a callback runs a step of, if it does."""
    owner = getattr(internals(handle)._callback, "__self__", None)
    return owner if isinstance(owner, asyncio.Task) else None


class LateIo:
    """A callback's *source* is the selector's callback for the socket that has made it due."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        # By the ID of a callback. The entry keeps that alive, so that no other gets its ID.
        self.sources: dict[int, tuple[Handle, Handle]] = {}
        # For each loop, the source of the callback that it is running.
        self.running: dict[BaseEventLoop, Handle | None] = {}
        # The callbacks that wait for a late source. They keep their order.
        self.held: dict[Handle, list[Handle]] = {}
        self.released: set[int] = set()
        self.run_plainly = Handle._run

    def start(self) -> None:
        loop_class = internals(BaseEventLoop)
        add_callback, call_soon = loop_class._add_callback, loop_class._call_soon

        def add_selector_callback(loop: BaseEventLoop, handle: Handle) -> None:
            self.sources[id(handle)] = (handle, handle)
            add_callback(loop, handle)

        def call_soon_from_source(loop: BaseEventLoop, *details: object) -> Handle:
            handle: Handle = call_soon(loop, *details)
            source = self.running.get(loop)
            if source and running_loop() is loop:
                self.sources[id(handle)] = (handle, source)
            return handle

        loop_class._add_callback = add_selector_callback
        loop_class._call_soon = call_soon_from_source
        internals(Handle)._run = lambda handle: self.run(handle)

    def run(self, handle: Handle) -> None:
        _, source = self.sources.pop(id(handle), (None, None))
        if source and source is not handle and source in self.held:
            self.held[source].append(handle)
            return
        task = task_of(handle)
        frame = self.waiting_frame(task) if task else None
        line = self.plan.line_at(frame.f_code, frame.f_lineno) if frame else None
        was_held = id(handle) in self.released
        self.released.discard(id(handle))
        if line and not was_held and self.hold(handle, source, line):
            return
        loop = internals(handle)._loop
        # What the project's own code goes on to do is no longer part of the I/O.
        self.running[loop] = None if frame else source
        try:
            self.run_plainly(handle)
        finally:
            self.running.pop(loop, None)

    def hold(self, handle: Handle, source: Handle | None, line: Line) -> bool:
        """Returns whether the callback has been put off."""
        get_name = getattr(task_of(handle), "get_name", None)
        name = f"task {get_name()}" if get_name else "a task"
        pause = self.plan.take_hit(line, "late" if source else "stall", name)
        if pause and source:
            self.held[source] = [handle]
            internals(handle)._loop.call_later(pause, self.release, source)
        elif pause:
            sleep(pause)
        return bool(pause and source)

    def release(self, source: Handle) -> None:
        handles = self.held.pop(source)
        self.released.add(id(handles[0]))
        for handle in handles:
            self.sources[id(handle)] = (handle, source)
        # They go first, since later callbacks of the same source may be due already.
        internals(handles[0])._loop._ready.extendleft(reversed(handles))

    def waiting_frame(self, task: asyncio.Task[object]) -> FrameType | None:
        """The last of the project's frames in the chain of what a task awaits."""
        found: FrameType | None = None
        waiting = internals(task)._coro
        while waiting is not None:
            frame = getattr(waiting, "cr_frame", None) or getattr(waiting, "gi_frame", None)
            waiting = getattr(waiting, "cr_await", None) or getattr(waiting, "gi_yieldfrom", None)
            if frame and waiting is not None and self.plan.own_file(frame.f_code):
                found = frame
        return found
