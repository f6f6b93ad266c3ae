"""The holders for what surrounds the code: variables, the working folder, files and threads."""

from __future__ import annotations

import stat
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

# These are bound now, because a test may leave them replaced with mocks.
from io import FileIO
from os import (
    chdir,
    chmod,
    environ,
    getcwd,
    listdir,
    lstat,
    makedirs,
    readlink,
    rmdir,
    symlink,
    unlink,
)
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


class Files(Entries):
    """The files that are to be restored. Its target gives the path for each one's name."""

    def read(self) -> dict[Any, Any]:
        return {name: read_file(path) for name, path in self.target.items()}

    def put(self, key: Any, value: Any) -> None:
        write_file(self.target[key], value)

    def change(self, key: Any, old: Any, new: Any) -> Change | None:
        return Change("file", key, new, self.place, lambda: self.put(key, old))


def read_file(path: str) -> object:
    """The mode and the content of a file, a link or a folder."""
    try:
        mode = lstat(path).st_mode
    except OSError:
        return ABSENT
    if stat.S_ISLNK(mode):
        return (mode, readlink(path))
    if stat.S_ISDIR(mode):
        return (mode, tuple((name, read_file(f"{path}/{name}")) for name in sorted(listdir(path))))
    if not stat.S_ISREG(mode):
        return (mode, None)
    with FileIO(path) as file:
        return (mode, file.readall())


def write_file(path: str, saved: Any) -> None:
    """Puts back what `read_file` gave. A folder keeps the files that were added to it."""
    if saved is ABSENT:
        remove(path)
        return
    mode, content = saved
    makedirs(path.rpartition("/")[0] or "/", exist_ok=True)
    if stat.S_ISLNK(mode):
        remove(path)
        symlink(content, path)
    elif stat.S_ISDIR(mode):
        makedirs(path, exist_ok=True)
        chmod(path, stat.S_IMODE(mode))
        for name, member in content:
            write_file(f"{path}/{name}", member)
    elif stat.S_ISREG(mode):
        with suppress(OSError):
            chmod(path, stat.S_IRUSR | stat.S_IWUSR)
        with FileIO(path, "w") as file:
            file.write(content)
        chmod(path, stat.S_IMODE(mode))


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        if not stat.S_ISDIR(lstat(path).st_mode):
            unlink(path)
            return
        for name in listdir(path):
            remove(f"{path}/{name}")
        rmdir(path)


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
