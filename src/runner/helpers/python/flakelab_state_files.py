"""The holders for files: one that finds which have changed, and one that restores them."""

from __future__ import annotations

import stat
import sys
from contextlib import suppress

# These are bound now, because a test may leave them replaced with mocks.
from io import FileIO
from os import (
    O_RDWR,
    O_WRONLY,
    chmod,
    environ,
    fsdecode,
    getcwd,
    listdir,
    lstat,
    makedirs,
    readlink,
    rmdir,
    symlink,
    unlink,
)
from os.path import normpath
from typing import Any

from flakelab_journal import JOURNAL_FILE
from flakelab_state_holders import Change, Entries, Place, Rank
from flakelab_state_values import ABSENT

TEMP_FOLDER = "$TMPDIR/"
RUNNERS_FOLDERS = ("/__pycache__", "/.pytest_cache", "/pytest-of-")
# The audit events that change files, each with the positions of the paths among its arguments.
PATHS_OF_EVENTS = {
    "open": [0],
    "os.chmod": [0],
    "os.link": [1],
    "os.mkdir": [0],
    "os.remove": [0],
    "os.rename": [0, 1],
    "os.rmdir": [0],
    "os.symlink": [1],
    "shutil.rmtree": [0],
    "sqlite3.connect": [0],
}


class SavedFiles(Entries):
    """The files that are to be restored. Its target gives the path for each one's name."""

    def read(self) -> dict[Any, Any]:
        return {name: read_file(path) for name, path in self.target.items()}

    def put(self, key: Any, value: Any) -> None:
        write_file(self.target[key], value)

    def change(self, key: Any, old: Any, new: Any) -> Change | None:
        return Change("file", key, new, self.place, lambda: self.put(key, old))


class WrittenFiles(Entries):
    """The files that Python is seen to write. Its target is the repository's root.

    The sandbox sees only what is left when the process ends, and so misses a file that is in the
    judged test's way until the teardown of its class or its module.
    """

    def __init__(self, root: str) -> None:
        self.paths: set[str] = set()
        self.is_listening = True
        self.temp_folder = temp_folder()
        super().__init__(root, Place(lambda: "", rank=Rank.PATCH))
        sys.addaudithook(self.hear)

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Python calls this just before it does what the event says."""
        if event not in PATHS_OF_EVENTS or not self.is_listening:
            return
        with suppress(Exception):
            if event != "open" or arguments[2] & (O_WRONLY | O_RDWR):
                for position in PATHS_OF_EVENTS[event]:
                    self.note(fsdecode(arguments[position]))

    def note(self, path: str) -> None:
        path = normpath(path if path.startswith("/") else f"{getcwd()}/{path}")
        is_runners = path.startswith(JOURNAL_FILE) or any(part in path for part in RUNNERS_FOLDERS)
        if path not in self.paths and not is_runners:
            self.baseline[path] = stamp_of(path)
            self.paths.add(path)

    def read(self) -> dict[Any, Any]:
        return {path: stamp_of(path) for path in list(self.paths)}

    def put(self, key: Any, value: Any) -> None:
        """`SavedFiles` does this, as only it has the content."""

    def change(self, key: Any, old: Any, new: Any) -> Change | None:
        is_in_new_folder = self.baseline.get(key.rpartition("/")[0], ABSENT) is None
        if is_in_new_folder:
            return None
        return Change("file", self.name_of(key), new, self.place, lambda: self.put(key, old))

    def name_of(self, key: Any) -> str:
        for folder, shown in ((f"{self.target}/", ""), (self.temp_folder, TEMP_FOLDER)):
            if key.startswith(folder):
                return shown + str(key[len(folder) :])
        return str(key)


def stamp_of(path: str) -> object:
    """What changes when a file does. It is `None` for anything but a file, a link or a folder."""
    try:
        status = lstat(path)
    except OSError:
        return None
    if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
        return (status.st_mode, status.st_size, status.st_mtime_ns)
    return status.st_mode if stat.S_ISDIR(status.st_mode) else None


def temp_folder() -> str:
    return environ.get("TMPDIR", "/tmp").rstrip("/") + "/"


def paths_of_files(states: set[str]) -> dict[str, str]:
    """The path for the name of each file among some states, such as `file:$TMPDIR/lock`."""
    names = [state.partition(":")[2] for state in states if state.startswith("file:")]
    return {name: name.replace(TEMP_FOLDER, temp_folder(), 1) for name in names}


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
