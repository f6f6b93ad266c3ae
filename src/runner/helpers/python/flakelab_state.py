"""Reports what other tests have left changed, and restores it. session/state.rs has the protocol.

| Module | Job |
| --- | --- |
| `flakelab_state_snapshot` | Finds what can change, starting from the loaded modules |
| `flakelab_state_holders` | What every part of a snapshot can do |
| `flakelab_state_objects`, `_process`, `_files`, `_settings`, `_imports` | The kinds of part |
| `flakelab_state_values` | Looks at values without running the project's code |
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import FileIO
from os import environ
from typing import Any

from flakelab_journal import STATE_REPORT, STATE_TO_RESTORE, TEST_FILE, to_json
from flakelab_state_files import SavedFiles, WrittenFiles, paths_of_files
from flakelab_state_holders import Change, Place, Rank
from flakelab_state_imports import ImportHook, LoadedModules
from flakelab_state_process import SURROUNDINGS, Threads, Variables, WorkingFolder
from flakelab_state_settings import SETTING, RandomState
from flakelab_state_snapshot import Snapshot
from flakelab_state_values import ABSENT, Describer

MOST_REPORTED = 200
# The place of the files that were saved to be restored. Whoever named them needs no report of them.
SAVED = Place(lambda: "")


class StateWatch:
    """Is told by a runner what is about to happen, and so knows whose changes it sees.

    It watches while a file to load is loading, and from the first test on. It looks away while
    something is set up that the judged test needs as well, such as the fixture of its class.
    """

    def __init__(
        self,
        root: str,
        files_to_load: set[str],
        has_tests_before: bool,
        is_seeded: Callable[[tuple[Any, ...]], bool],
    ) -> None:
        self.root = root
        self.files_to_load = files_to_load
        self.has_tests_before = has_tests_before
        self.is_seeded = is_seeded
        self.to_restore = set(STATE_TO_RESTORE.split("\n"))
        self.files_to_restore = paths_of_files(self.to_restore)
        self.test_modules = {os.path.basename(file).partition(".")[0] for file in files_to_load}
        self.snapshot: Snapshot | None = None
        self.import_hook: ImportHook | None = None
        self.written_files: WrittenFiles | None = None
        self.has_compared = False

    def before_loading(self, file: str) -> None:
        if file in self.files_to_load:
            self.files_to_load.remove(file)
            self.watch()
        elif file == TEST_FILE and self.snapshot:
            # The test's own file may read the state as it loads, so restoring must not wait.
            if not self.files_to_load and not self.has_tests_before:
                self.compare()

    def before_test(self, is_judged: bool) -> None:
        """Is called after the last test's teardown, and before any of this one's set-up."""
        if is_judged:
            self.compare()
        else:
            self.watch()

    def watch(self) -> None:
        if self.snapshot:
            self.snapshot.resume()
        elif not self.has_compared:
            self.snapshot = self.take_snapshot()

    def look_away(self) -> None:
        if self.snapshot:
            self.snapshot.pause()

    def add_shared_value(self, name: str, value: object) -> None:
        """Also watches an object that the runner hands to several tests."""
        if self.snapshot:
            self.snapshot.add_value(name, value)

    def take_snapshot(self) -> Snapshot:
        snapshot = Snapshot()
        modules = LoadedModules(self.test_modules)
        self.written_files = written_files = WrittenFiles(self.root)
        snapshot.add(partial(Variables, None, SURROUNDINGS))
        snapshot.add(partial(WorkingFolder, self.root, SURROUNDINGS))
        snapshot.add(lambda: written_files)
        snapshot.add(partial(Threads, None, SETTING))
        snapshot.add(partial(RandomState, self.is_seeded))
        snapshot.add(lambda: modules)
        snapshot.add(partial(SavedFiles, self.files_to_restore, SAVED))

        def note_import(names: list[str]) -> None:
            modules.note_import(names)
            snapshot.add_modules(names)

        self.import_hook = ImportHook(note_import, self.test_modules)
        snapshot.add_modules(list(sys.modules))
        return snapshot

    def compare(self) -> None:
        if self.has_compared:
            return
        changes = []
        if self.snapshot and self.import_hook and self.written_files:
            self.snapshot.resume()
            changes = in_order_of_interest(self.snapshot.changes())
            self.import_hook.remove()
            self.written_files.is_listening = False
        # The snapshot would keep objects alive that the test may expect to be gone.
        self.snapshot = self.import_hook = None
        self.has_compared = True
        write_report(changes)
        # Files come last, when the functions that write them are no longer patched.
        for change in sorted(changes, key=lambda change: change.kind == "file"):
            if change.undo and f"{change.kind}:{one_line(change.name)}" in self.to_restore:
                with suppress(Exception):
                    change.undo()


def in_order_of_interest(changes: list[Change]) -> list[Change]:
    """That a module was imported is left out if something more exact is known of it."""
    changed = {change.place.module for change in changes if change.place.rank is not Rank.IMPORT}
    # Its packages would be imported anew without it.
    kept = {
        module.rsplit(".", dots)[0] for module in changed for dots in range(module.count(".") + 1)
    }

    def is_told(change: Change) -> bool:
        return change.place.rank is not Rank.IMPORT or change.place.module not in kept

    def order(change: Change) -> tuple[int, int, str]:
        return (change.place.rank, change.place.depth, change.name)

    return sorted(filter(is_told, changes), key=order)


def one_line(name: str) -> str:
    return " ".join(name.splitlines())


def write_report(changes: list[Change]) -> None:
    variables = [change.name for change in changes if change.kind == "variable"]
    describer = Describer(environ, variables)
    lines: dict[tuple[str, str], str] = {}
    for change in changes:
        if change.place is SAVED or (change.kind, change.name) in lines:
            continue
        has_value = change.kind not in ("variable", "file", "thread") and change.value is not ABSENT
        leak = {
            "kind": change.kind,
            "name": one_line(change.name),
            "value": describer.describe(change.value) if has_value else None,
            "is_removed": change.value is ABSENT,
            "can_restore": change.undo is not None,
        }
        lines[change.kind, change.name] = to_json(leak) + "\n"
        if len(lines) == MOST_REPORTED:
            break
    with FileIO(STATE_REPORT, "w") as report:
        report.write("".join(lines.values()).encode("utf-8", "replace"))
