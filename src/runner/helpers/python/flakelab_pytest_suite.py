"""Steers a whole run of pytest."""

from __future__ import annotations

import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from flakelab_journal import Identity, real_path, record
from flakelab_pytest_journal import Journal, identify
from flakelab_selection import SKIPPED_MODULE, Selection

ORDERLY_ENDS = (
    pytest.ExitCode.OK,
    pytest.ExitCode.TESTS_FAILED,
    pytest.ExitCode.NO_TESTS_COLLECTED,
)


class WholeRun(Journal):
    """Runs a suite, or the part of it that a selection and a shard leave."""

    def __init__(self, config: pytest.Config) -> None:
        super().__init__()
        self.selection = Selection()
        self.pytest_root = str(getattr(config, "rootpath", None) or vars(config)["rootdir"])
        self.skipped_modules: set[str] = set()
        record("begin")

    def identity(self, nodeid: str) -> Identity:
        if nodeid in self.identities:
            return self.identities[nodeid]
        # xdist's controller collects nothing, and knows a test only by its node ID.
        path, _, name = nodeid.partition("::")
        return Identity(real_path(os.path.join(self.pytest_root, path)), name)

    def ignores(self, path: Path) -> bool | None:
        """`None` leaves the decision to pytest and the other plugins."""
        is_module = path.suffix == ".py" and path.name != "__init__.py"
        if is_module and not self.selection.admits_file(real_path(path)):
            return True
        return None

    # pytest passes arguments by their names, and version 7 renamed this one.
    if pytest.__version__.startswith("6."):

        def pytest_ignore_collect(self, path: str) -> bool | None:
            return self.ignores(Path(path))
    else:

        def pytest_ignore_collect(self, collection_path: Path) -> bool | None:  # type: ignore[misc]
            return self.ignores(collection_path)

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
