"""Writes pytest's reports to the journal."""

from __future__ import annotations

import os
from collections.abc import Generator
from typing import Any

import pytest
from flakelab_journal import (
    LONGEST_DETAIL,
    LONGEST_MESSAGE,
    LONGEST_TRACE,
    SELECTION_FILE,
    TEST_NAME,
    Identity,
    real_path,
    record,
)


def identify(item: pytest.Item) -> Identity:
    """Where pytest has escaped the test's parameters, this keeps the user's spelling."""
    name = item.nodeid.partition("::")[2]
    function, bracket, parameters = TEST_NAME.partition("[")
    if name == function + bracket + parameters.encode("unicode_escape").decode():
        name = TEST_NAME
    path = getattr(item, "path", None) or item.fspath
    return Identity(real_path(path), name)


def captured_output(report: pytest.TestReport) -> list[str]:
    return [f"--- {title} ---\n{text[-LONGEST_DETAIL:]}" for title, text in report.sections]


def describe(report: pytest.TestReport) -> dict[str, str]:
    """The journal's fields for a phase that failed or was skipped."""
    if isinstance(report.longrepr, tuple):
        _file, _line, reason = report.longrepr
        return {"message": reason, "place": "", "detail": ""}
    crash = getattr(report.longrepr, "reprcrash", None)
    message = getattr(report, "wasxfail", None) or getattr(crash, "message", "")
    return {
        "message": str(message)[:LONGEST_MESSAGE],
        "place": os.path.basename(getattr(crash, "path", "")),
        "detail": "\n".join([report.longreprtext[-LONGEST_DETAIL:], *captured_output(report)]),
    }


def describe_failures(reports: list[pytest.TestReport]) -> dict[str, str]:
    """A second failure makes another kind of failure, so that the first cannot hide it."""
    first, *others = map(describe, reports)
    for other in others:
        if other["message"] != first["message"]:
            first["place"] += "\n" + other["message"].split("\n")[0]
            first["detail"] = f"{first['detail']}\n{other['detail']}"[-LONGEST_DETAIL:]
    return first


def result_of(reports: list[pytest.TestReport]) -> dict[str, object]:
    """The journal's fields for a test, from the reports of its set-up, call and teardown."""
    failed = [report for report in reports if report.outcome not in ("passed", "skipped")]
    if failed:
        traces = [report.longreprtext[-LONGEST_TRACE:] for report in failed]
        return {"outcome": "fail", "traces": traces, **describe_failures(failed)}
    calls = [report for report in reports if report.when == "call"]
    if calls and calls[-1].passed:
        output = "" if SELECTION_FILE else "\n".join(captured_output(calls[-1]))
        return {"outcome": "pass", "detail": output}
    skipped = [report for report in reports if report.skipped]
    if skipped:
        return {"outcome": "skip", **describe(skipped[-1])}
    return {"outcome": "unknown"}


class Journal:
    """Records each test's start and its result. The keys of its tables are pytest's node IDs."""

    def __init__(self) -> None:
        self.identities: dict[str, Identity] = {}
        self.reports: dict[str, list[pytest.TestReport]] = {}
        self.ended: set[str] = set()

    def identity(self, nodeid: str) -> Identity:
        return self.identities.get(nodeid) or Identity("", nodeid)

    def record_test(self, event: str, nodeid: str, **fields: object) -> None:
        test = self.identity(nodeid)
        record(event, file=test.file, names=[test.name], retry=nodeid in self.ended, **fields)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if isinstance(report.longrepr, tuple):
            _file, _line, reason = report.longrepr
            record("error", message=f"{report.nodeid}: {reason}")
        elif report.failed:
            lines = report.longreprtext.strip().splitlines() or [""]
            record("error", message=f"{report.nodeid}: {lines[-1].lstrip('E').strip()}")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        # With xdist's `--dist each`, another worker may be in the middle of the same test.
        self.reports.setdefault(nodeid, [])
        self.record_test("start", nodeid)

    # Some retry plugins never log the failures that they retry, but all of them make reports.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        made = yield
        if made.excinfo is None:
            self.pytest_runtest_logreport(made.get_result())

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        reports = self.reports.setdefault(report.nodeid, [])
        if not reports or reports[-1] is not report:
            reports.append(report)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        reports = self.reports.pop(nodeid, [])
        seconds = sum(report.duration for report in reports if report.when == "call")
        self.record_test("end", nodeid, duration_ms=1000 * seconds, **result_of(reports))
        self.ended.add(nodeid)
