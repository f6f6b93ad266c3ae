"""Which tests run in a whole run."""

from __future__ import annotations

import os
import zlib
from collections.abc import Generator
from json import load
from pathlib import Path
from typing import Any

import pytest
from flakelab_journal import (
    SELECTION_FILE,
    Identity,
    Journal,
    covers,
    identify,
    real_path,
    record,
    repository_path,
)

# The name of the one test that stands for a module which skipped itself as it was imported.
SKIPPED_MODULE = "(module)"
ORDERLY_ENDS = (
    pytest.ExitCode.OK,
    pytest.ExitCode.TESTS_FAILED,
    pytest.ExitCode.NO_TESTS_COLLECTED,
)


class Selection:
    """The content of the selection file, which pytest/plugin.rs writes."""

    def __init__(self) -> None:
        with open(SELECTION_FILE, encoding="utf-8") as file:
            content = load(file)
        self.root: str = content["root"]
        self.shard: dict[str, int] | None = content["shard"]
        self.finished = set(content["finished"] or ())
        self.excluded_files = set(content["excluded_files"])
        self.only_by_file: dict[str, list[str]] | None = None
        if content["only"] is not None:
            self.only_by_file = {}
            for test_id in content["only"]:
                self.only_by_file.setdefault(test_id.partition("::")[0], []).append(test_id)

    def admits_file(self, file: str) -> bool:
        path = repository_path(file, self.root)
        is_selected = self.only_by_file is None or path in self.only_by_file
        return is_selected and path not in self.excluded_files

    def admits(self, test: Identity) -> bool:
        test_id = test.test_id(self.root)
        if not self.admits_file(test.file) or test_id in self.finished:
            return False
        if self.only_by_file is not None:
            selected = self.only_by_file[repository_path(test.file, self.root)]
            if not any(covers(entry, test_id) for entry in selected):
                return False
        return self.is_in_shard(test_id)

    def is_in_shard(self, test_id: str) -> bool:
        """This is the same sum as `Shard::owns` does in Rust."""
        if self.shard is None:
            return True
        checksum = zlib.crc32(test_id.encode("utf-8", "replace"))
        return checksum % self.shard["count"] + 1 == self.shard["index"]


class WholeRun(Journal):
    """Runs a suite, or the part of it that a selection and a shard leave."""

    def __init__(self, config: pytest.Config) -> None:
        super().__init__()
        self.selection = Selection()
        self.pytest_root = str(config.rootpath)
        self.skipped_modules: set[str] = set()
        record("begin")

    def identity(self, nodeid: str) -> Identity:
        if nodeid in self.identities:
            return self.identities[nodeid]
        # xdist's controller collects nothing, and knows a test only by its node ID.
        path, _, name = nodeid.partition("::")
        return Identity(real_path(os.path.join(self.pytest_root, path)), name)

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """`None` leaves the decision to pytest and the other plugins."""
        is_module = collection_path.suffix == ".py" and collection_path.name != "__init__.py"
        if is_module and not self.selection.admits_file(real_path(collection_path)):
            return True
        return None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.skipped:
            super().pytest_collectreport(report)
            return
        file = self.identity(report.nodeid).file
        # With `--doctest-modules`, a module is collected twice.
        is_new = file not in self.skipped_modules
        if is_new and self.selection.admits(Identity(file, SKIPPED_MODULE)):
            self.skipped_modules.add(file)
            record("end", file=file, names=[SKIPPED_MODULE], outcome="skip")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        yield
        self.identities = {item.nodeid: identify(item) for item in items}
        items[:] = [item for item in items if self.selection.admits(self.identities[item.nodeid])]

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if exitstatus in ORDERLY_ENDS and not session.shouldstop and not session.shouldfail:
            record("done")
        # Whether it is wrong to have nothing to run is for flakelab to judge.
        if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK


class OtherFailures:
    """Takes failed tests, which the journal has, out of pytest's exit code.

    A failing code then means that something else failed, which a quarantined test must not hide:
    a coverage threshold, a plugin's check at the end, or an exception on the way out.
    """

    def __init__(self) -> None:
        self.failed_reports = 0

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.failed_reports += 1

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and not hasattr(report, "wasxfail"):
            self.failed_reports += 1

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        if session.exitstatus == pytest.ExitCode.TESTS_FAILED:
            # pytest-cov fails a run by adding one to pytest's count.
            if session.testsfailed > self.failed_reports:
                record("error", message="a plugin failed the run, as --cov-fail-under does")
            elif session.testsfailed:
                session.exitstatus = pytest.ExitCode.OK
        yield
