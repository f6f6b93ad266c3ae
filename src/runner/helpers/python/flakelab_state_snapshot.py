"""Finds the holders that can be reached from the loaded modules, and keeps them."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from threading import Thread
from types import FunctionType, ModuleType
from typing import Any

from flakelab_state_holders import Change, Holder, Place, Rank
from flakelab_state_objects import (
    Attributes,
    Cache,
    ClassAttributes,
    Sequence,
    holders_for,
    holders_for_function,
)
from flakelab_state_settings import holders_of_settings
from flakelab_state_values import (
    ATOMS,
    Origin,
    attributes,
    class_name,
    is_a,
    module_of,
    origin_of,
    origin_of_function,
)

# How many steps from a module an object may be. Classes are watched wherever they are found.
DEEPEST = {Origin.PROJECT: 7, Origin.DEPENDENCY: 2, Origin.STANDARD_LIBRARY: 0}
MOST_HOLDERS = 300_000
STANDARD_LISTS = {"sys": ("argv", "meta_path", "path"), "warnings": ("filters",)}
# The objects of these modules are left alone. Some have a holder of their own, and the others stand
# for something outside the process's memory, so that to restore their fields would break them.
OPAQUE_MODULES = (
    "asyncio.",
    "concurrent.",
    "django.apps.",
    "django.conf.",
    "django.db.backends.",
    "django.db.models.options.",
    "django.db.utils.",
    "django.urls.",
    "django.utils.connection.",
    "multiprocessing.",
    "os.",
    "sqlalchemy.pool.",
    "typing.",
)
OPAQUE_CLASSES = ("logging.Logger", "logging.RootLogger", "logging.Manager")
# The flag of a class whose attributes can be set.
HEAP_TYPE = 1 << 9


class Snapshot:
    """A holder that fails is left out, because comparing must never break a test."""

    def __init__(self) -> None:
        self.holders: list[Holder] = []
        # The objects are kept, so that no other gets the same `id`.
        self.seen: dict[int, object] = {id(sys.modules): sys.modules}
        self.to_enter: deque[Holder] = deque()
        self.origins: dict[str, Origin] = {}
        self.holders_by_class: dict[int, tuple[type, list[type[Holder]]]] = {}
        self.at_pause: dict[Holder, object] | None = None

    def add(self, make_holder: Callable[[], Holder]) -> None:
        try:
            holder = make_holder()
        except Exception:
            return
        self.holders.append(holder)
        self.to_enter.append(holder)

    def add_modules(self, names: Iterable[str]) -> None:
        """Python lists a module once it has loaded, so an object is named after its first home."""
        modules = {name: sys.modules.get(name) for name in names if type(name) is str}
        modules = {name: module for name, module in modules.items() if is_a(module, ModuleType)}
        for name, module in modules.items():
            self.origins[name] = origin_of(name)
            self.add_settings(name, module)
        for origin in DEEPEST:
            for name, module in modules.items():
                if self.origins[name] is origin and self.is_new(module):
                    self.add(partial(Attributes, module, root_place(name, name, origin)))
            self.enter_all()

    def add_settings(self, name: str, module: object) -> None:
        for make_holder in holders_of_settings(name, module):
            self.add(make_holder)
        for field in STANDARD_LISTS.get(name, ()):
            members = attributes(module).get(field)
            if self.is_new(members):
                self.add(partial(Sequence, members, Place(partial(str, f"{name}.{field}"))))

    def add_value(self, name: str, value: object) -> None:
        """Watches an object of the project's that no module holds."""
        self.visit(value, root_place(name, "", Origin.PROJECT))
        self.enter_all()

    def is_new(self, value: object) -> bool:
        is_new = id(value) not in self.seen
        self.seen[id(value)] = value
        return is_new

    def origin(self, module: str) -> Origin:
        if module not in self.origins:
            self.origins[module] = origin_of(module)
        return self.origins[module]

    def enter_all(self) -> None:
        while self.to_enter:
            holder = self.to_enter.popleft()
            try:
                self.enter(holder)
            except Exception:
                continue

    def enter(self, holder: Holder) -> None:
        _name, module, origin, rank, depth = holder.place
        has_room = depth < DEEPEST[origin] and len(self.holders) < MOST_HOLDERS
        if not has_room and depth > 0:
            return
        for key, value in holder.members():
            if id(value) in self.seen:
                continue
            if is_a(value, type):
                self.visit_class(value)
            elif has_room and (origin is Origin.PROJECT or self.holders_for(type(value))):
                name = partial(holder.name_of, key)
                self.visit(value, Place(name, module, origin, rank, depth + 1))

    def visit_class(self, cls: Any) -> None:
        if not self.is_new(cls) or not vars(type)["__flags__"].__get__(cls) & HEAP_TYPE:
            return
        module = module_of(cls)
        if self.origin(module) is not Origin.RUNNER:
            place = root_place(f"{module}.{class_name(cls)}", module, self.origin(module))
            self.add(partial(ClassAttributes, cls, place._replace(depth=1)))

    def visit(self, value: Any, place: Place) -> None:
        cls = type(value)
        if cls is staticmethod or cls is classmethod:
            self.visit(value.__func__, place)
            return
        if cls is FunctionType:
            is_projects = origin_of_function(value) is Origin.PROJECT
            holders = holders_for_function(value) if is_projects else []
        else:
            holders = self.holders_for(cls)
        if Cache in holders and self.origin(str(value.__module__)) is not Origin.PROJECT:
            return
        if not holders or not self.is_new(value):
            return
        if self.origin(module_of(cls)) is Origin.PROJECT:
            self.visit_class(cls)
        elif self.origin(module_of(cls)) is Origin.DEPENDENCY:
            place = place._replace(rank=max(place.rank, Rank.HELD_OBJECT))
        for holder in holders:
            self.add(partial(holder, value, place))

    def holders_for(self, cls: type) -> list[type[Holder]]:
        if id(cls) not in self.holders_by_class:
            self.holders_by_class[id(cls)] = (cls, [] if self.is_opaque(cls) else holders_for(cls))
        return self.holders_by_class[id(cls)][1]

    def is_opaque(self, cls: type) -> bool:
        module = module_of(cls)
        if issubclass(cls, (*ATOMS, FunctionType, ModuleType, Thread, type)):
            return True
        if cls is staticmethod or cls is classmethod:
            return True
        if self.origin(module) is Origin.RUNNER:
            return module != "unittest.mock"
        is_listed = f"{module}.{class_name(cls)}" in OPAQUE_CLASSES
        return is_listed or f"{module}.".startswith(OPAQUE_MODULES)

    def pause(self) -> None:
        """What changes from now until `resume` is no test's doing, and joins the baseline."""
        if self.at_pause is not None:
            return
        self.at_pause = {}
        for holder in self.holders:
            try:
                self.at_pause[holder] = holder.read()
            except Exception:
                continue

    def resume(self) -> None:
        at_pause, self.at_pause = self.at_pause, None
        if at_pause is None:
            return
        for holder in self.holders:
            try:
                if holder.accept(at_pause.get(holder, holder.baseline)):
                    self.to_enter.append(holder)
            except Exception:
                continue
        self.enter_all()

    def changes(self) -> list[Change]:
        changes: list[Change] = []
        for holder in self.holders:
            try:
                changes.extend(holder.changes())
            except Exception:
                continue
        return changes


def root_place(name: str, module: str, origin: Origin) -> Place:
    rank = Rank.PROJECT if origin is Origin.PROJECT else Rank.LIBRARY
    return Place(lambda: name, module, origin, rank)
