"""What flakelab asks of a Python runner, and the journal in which it is answered."""

from __future__ import annotations

import os
from functools import lru_cache
from json import JSONEncoder

# These are bound now, because a test may replace them in `os` with mocks.
from os import close, write
from os import open as os_open
from typing import NamedTuple

# The variables are taken out of the environment, so that a test which runs pytest is left alone.
JOURNAL_FILE = os.environ.pop("FLAKELAB_JOURNAL", os.devnull)
TEST_FILE = os.environ.pop("FLAKELAB_FILE", "")
TEST_NAME = os.environ.pop("FLAKELAB_TEST", "")
RUNS_ALONE = os.environ.pop("FLAKELAB_COMPANY", "alone") == "alone"
SHUFFLE_SEED = os.environ.pop("FLAKELAB_SEED", "")
CONDITIONS_FILE = os.environ.pop("FLAKELAB_CONDITIONS", "")
LISTING_FILE = os.environ.pop("FLAKELAB_LISTING", "")
MEETING = os.environ.pop("FLAKELAB_MEETING", "")
STATE_REPORT = os.environ.pop("FLAKELAB_STATE_REPORT", "")
STATE_TO_RESTORE = os.environ.pop("FLAKELAB_RESTORE", "")
# A warm process reads a byte from the first pipe for each attempt, and writes one to the second
# whenever it is ready.
GO_PIPE = os.environ.pop("FLAKELAB_GO", "")
READY_PIPE = os.environ.pop("FLAKELAB_BELL", "")
# This one is set for a whole run. It is left for xdist's workers, which must all choose alike.
SELECTION_FILE = "" if TEST_NAME else os.environ.get("FLAKELAB_SELECTION", "")

LONGEST_MESSAGE = 1000
LONGEST_DETAIL = 30_000
LONGEST_TRACE = 128 * 1024

to_json = JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


@lru_cache(None)
def real_path(path: str | os.PathLike[str]) -> str:
    return os.path.realpath(path)


class Identity(NamedTuple):
    """A test's absolute file, and its name within that file."""

    file: str
    name: str

    def is_target(self) -> bool:
        return self.file == TEST_FILE and covers(TEST_NAME, self.name)

    def test_id(self, root: str) -> str:
        return f"{repository_path(self.file, root)}::{self.name}"


def record(event: str, **fields: object) -> None:
    """Appends one line to the journal. Nothing is buffered, so the line survives a crash."""
    line = to_json({"event": event, **fields}) + "\n"
    journal = os_open(JOURNAL_FILE, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    write(journal, line.encode("utf-8", "replace"))
    close(journal)


def leave_mark(name: str) -> None:
    """Makes an empty file beside the journal, for a fact that is no part of a result."""
    close(os_open(f"{JOURNAL_FILE}.{name}", os.O_CREAT | os.O_WRONLY, 0o600))


def repository_path(file: str, root: str) -> str:
    return file[len(root) + 1 :] if file.startswith(root + "/") else file


def covers(outer: str, name: str) -> bool:
    """Whether `name` is `outer`, or one of its parameters or members."""
    return name == outer or name.startswith((outer + "[", outer + "::"))
