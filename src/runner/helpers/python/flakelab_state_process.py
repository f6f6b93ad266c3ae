"""The holders for what surrounds the code: variables, the working folder and threads."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator

# These are bound now, because a test may leave them replaced with mocks.
from os import chdir, environ, getcwd
from threading import enumerate as running_threads
from typing import Any

from flakelab_state_holders import Change, Entries, Place, Rank, Whole, put_in
from flakelab_state_values import ABSENT, Words, attributes, class_name, module_of

SURROUNDINGS = Place(lambda: "", rank=Rank.SURROUNDINGS)
# pytest sets the first for each test, and we set the second.
RUNNERS_VARIABLES = ("PYTEST_CURRENT_TEST", "FAKETIME")


class Variables(Entries):
    def read(self) -> dict[Any, Any]:
        return {name: environ[name] for name in environ if name not in RUNNERS_VARIABLES}

    def put(self, key: Any, value: Any) -> None:
        put_in(environ, key, value)
        if key == "TZ":
            time.tzset()

    def change(self, key: Any, old: Any, new: Any) -> Change | None:
        return Change("variable", key, new, self.place, lambda: self.put(key, old))


class WorkingFolder(Whole):
    """Its target is the repository's root."""

    def read(self) -> tuple[Any, ...]:
        try:
            return (getcwd(),)
        except FileNotFoundError:
            return ("a folder that has been removed",)

    def restore(self) -> None:
        chdir(self.baseline[0])

    def changes(self) -> Iterator[Change]:
        (folder,) = self.read()
        if (folder,) != self.baseline:
            shown = folder.replace(f"{self.target}/", "./", 1)
            yield Change("folder", "cwd", Words(shown), self.place, self.restore)


class Threads(Entries):
    def read(self) -> dict[Any, Any]:
        return {id(thread): thread for thread in running_threads()}

    def put(self, key: Any, value: Any) -> None:
        raise NotImplementedError

    def change(self, key: Any, old: Any, new: Any) -> Change | None:
        if new is ABSENT:
            return None
        return Change("thread", thread_name(new), new, self.place, None)


def thread_name(thread: threading.Thread) -> str:
    """A thread goes by what it runs, since its own name has a number that may vary."""
    fields = attributes(thread)
    # A `Timer` has the second.
    function = fields.get("_target") or fields.get("function")
    name = getattr(function, "__qualname__", None)
    if isinstance(name, str):
        return f"{getattr(function, '__module__', None) or 'builtins'}.{name}"
    return f"{module_of(type(thread))}.{class_name(type(thread))}"
