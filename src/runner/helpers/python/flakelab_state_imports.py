"""Follows `sys.modules`, since much state is first made by an import in the middle of a test."""

from __future__ import annotations

import sys
from _thread import get_ident
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

from flakelab_state_holders import Change, Entries, Place, Rank, put_in
from flakelab_state_values import ABSENT, Origin, attributes, is_a, origin_of

# Python leaves the frames of this file out of tracebacks, and does not blame warnings on them.
IMPORT_SYSTEM = "<frozen importlib._bootstrap>"


class ImportHook:
    """Tells a listener which modules are new, whenever an import has ended.

    An import within another does not count, because modules set each other up as they load. An
    import by one of the test modules does, since what such a module does next may be the leak.
    """

    def __init__(self, listener: Callable[[list[str]], None], test_modules: set[str]) -> None:
        self.listener = listener
        self.test_modules = test_modules
        self.thread = get_ident()
        self.is_importing = False
        self.system = vars(sys.modules["_frozen_importlib"])
        # Every kind of import goes through this function for a module that is not yet loaded.
        self.original = original = self.system["_find_and_load"]

        def find_and_load(name: str, *arguments: Any, **options: Any) -> Any:
            if not self.counts(name):
                return original(name, *arguments, **options)
            known = set(sys.modules)
            self.is_importing = True
            try:
                return original(name, *arguments, **options)
            finally:
                self.is_importing = False
                with suppress(Exception):
                    self.listener([module for module in list(sys.modules) if module not in known])

        find_and_load.__code__ = find_and_load.__code__.replace(co_filename=IMPORT_SYSTEM)
        self.system["_find_and_load"] = find_and_load

    def counts(self, name: str) -> bool:
        is_outermost = not self.is_importing and get_ident() == self.thread
        return is_outermost and name not in sys.modules and not is_among(name, self.test_modules)

    def remove(self) -> None:
        self.system["_find_and_load"] = self.original


def is_among(module: str, last_names: set[str]) -> bool:
    return module.rpartition(".")[2] in last_names


class LoadedModules(Entries):
    """The entries of `sys.modules`. Its target is the last names of the test modules to load."""

    def __init__(self, test_modules: set[str]) -> None:
        super().__init__(test_modules, Place(lambda: "sys.modules", rank=Rank.PATCH))

    def read(self) -> dict[Any, Any]:
        return dict(sys.modules)

    def note_import(self, names: list[str]) -> None:
        """A library is not watched for being imported, as many cannot be imported twice."""
        for name in names:
            if origin_of(name) is not Origin.PROJECT:
                self.baseline.setdefault(name, sys.modules[name])

    def put(self, key: Any, value: Any) -> None:
        package_name, _, last_name = key.rpartition(".")
        package = sys.modules.get(package_name)
        # `from package import module` looks at the package first.
        if is_a(package, ModuleType) and attributes(package).get(last_name) is sys.modules.get(key):
            put_in(attributes(package), last_name, value)
        put_in(sys.modules, key, value)

    def change(self, key: Any, old: Any, new: Any) -> Change | None:
        change = super().change(key, old, new)
        is_imported = is_a(new, ModuleType) and attributes(new).get("__spec__") is not None
        if change is None or old is not ABSENT or not is_imported:
            return change
        if origin_of(key) is not Origin.PROJECT or is_among(key, self.target):
            return None
        return change._replace(place=self.place._replace(module=key, rank=Rank.IMPORT))

    def name_of(self, key: Any) -> str:
        return f"sys.modules[{key!r}]"
