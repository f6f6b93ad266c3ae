"""What flakelab asks of pytest, and the journal in which it is answered."""

from __future__ import annotations

import os
from collections.abc import Generator
from functools import lru_cache
from json import JSONEncoder
from os import close, write
from os import open as os_open
from typing import Any

import pytest

# Taken out of the environment, so that a test which runs pytest does not write here.
JOURNAL = os.environ.pop("FLAKELAB_JOURNAL", os.devnull)
TEST_FILE = os.environ.pop("FLAKELAB_FILE", "")
TEST_NAME = os.environ.pop("FLAKELAB_TEST", "")
ALONE = os.environ.pop("FLAKELAB_COMPANY", "alone") == "alone"
SEED = os.environ.pop("FLAKELAB_SEED", "")
GO = os.environ.pop("FLAKELAB_GO", "")
BELL = os.environ.pop("FLAKELAB_BELL", "")
LINEUP = os.environ.pop("FLAKELAB_LINEUP", "")
LISTING = os.environ.pop("FLAKELAB_LISTING", "")
MEETING = os.environ.pop("FLAKELAB_MEETING", "")
# Set for a whole run, and left for xdist's workers, which must all choose alike.
WANTED = os.environ.get("FLAKELAB_WANTED", "") if not TEST_NAME else ""

MOST_DETAIL = 30_000

encode = JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
real_path = lru_cache(None)(os.path.realpath)


def record(event: str, **fields: object) -> None:
    journal = os_open(JOURNAL, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    line = encode({"event": event, **fields}) + "\n"
    write(journal, line.encode("utf-8", "replace"))
    close(journal)


def identify(item: pytest.Item) -> tuple[str, str]:
    """The file and name, in the user's spelling where pytest has escaped it."""
    name = item.nodeid.partition("::")[2]
    function, bracket, parameters = TEST_NAME.partition("[")
    if name == function + bracket + parameters.encode("unicode_escape").decode():
        name = TEST_NAME
    path = getattr(item, "path", None) or item.fspath
    return real_path(path), name


def relative(file: str, root: str) -> str:
    return file[len(root) + 1 :] if file.startswith(root + "/") else file


def covers(outer: str, name: str) -> bool:
    return name == outer or name.startswith((outer + "[", outer + "::"))


def is_target(file: str, name: str) -> bool:
    return file == TEST_FILE and covers(TEST_NAME, name)


def printed(report: pytest.TestReport) -> list[str]:
    return [f"--- {title} ---\n{text[-MOST_DETAIL:]}" for title, text in report.sections]


def describe(report: pytest.TestReport) -> dict[str, str]:
    if isinstance(report.longrepr, tuple):
        return {"message": report.longrepr[2]}
    crash = getattr(report.longrepr, "reprcrash", None)
    message = getattr(report, "wasxfail", None) or getattr(crash, "message", "")
    return {
        "message": str(message)[:1000],
        "place": os.path.basename(getattr(crash, "path", "")),
        "detail": "\n".join([report.longreprtext[-MOST_DETAIL:], *printed(report)]),
    }


class Journal:
    """Records each test's start and its result."""

    def __init__(self) -> None:
        self.identities: dict[str, tuple[str, str]] = {}
        self.reports: dict[str, list[pytest.TestReport]] = {}
        self.ended: set[str] = set()

    def write(self, event: str, nodeid: str, **fields: object) -> None:
        file, name = self.identity(nodeid)
        record(event, file=file, names=[name], retry=nodeid in self.ended, **fields)

    def identity(self, nodeid: str) -> tuple[str, str]:
        return self.identities.get(nodeid, ("", nodeid))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if isinstance(report.longrepr, tuple):
            record("error", message=f"{report.nodeid}: {report.longrepr[2]}")
        elif report.failed:
            lines = report.longreprtext.strip().splitlines() or [""]
            record("error", message=f"{report.nodeid}: {lines[-1].lstrip('E').strip()}")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.reports[nodeid] = []
        self.write("start", nodeid)

    # Some retry plugins never log the failures that they retry, but all make reports.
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
        failed = [it for it in reports if it.outcome not in ("passed", "skipped")]
        calls = [it for it in reports if it.when == "call"]
        skipped = [it for it in reports if it.skipped]
        result: dict[str, str] = {"outcome": "unknown"}
        if failed:
            result = {"outcome": "fail", **describe(failed[0])}
            # A second failure makes another kind of failure, so that the first cannot hide it.
            for other in map(describe, failed[1:]):
                if other["message"] != result["message"]:
                    result["place"] = (
                        result.get("place", "") + "\n" + other["message"].split("\n")[0]
                    )
                    result["detail"] = (result.get("detail", "") + "\n" + other.get("detail", ""))[
                        -MOST_DETAIL:
                    ]
        elif calls and calls[-1].passed:
            result = {"outcome": "pass", "detail": "" if WANTED else "\n".join(printed(calls[-1]))}
        elif skipped:
            result = {"outcome": "skip", **describe(skipped[-1])}
        self.write("end", nodeid, duration_ms=1000 * sum(it.duration for it in calls), **result)
        self.ended.add(nodeid)
