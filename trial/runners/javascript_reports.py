"""The JSON reports of the JavaScript runners."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any, NamedTuple


class Case(NamedTuple):
    file: str
    titles: list[str]
    passed: bool


def read_jest(report: dict[str, Any]) -> Iterator[Case]:
    """Vitest writes the same format."""
    for file in report["testResults"]:
        for test in file["assertionResults"]:
            if test["status"] in ("passed", "failed"):
                titles = [*test["ancestorTitles"], test["title"]]
                yield Case(file["name"], titles, test["status"] == "passed")


def read_mocha(report: dict[str, Any]) -> Iterator[Case]:
    for section in ("passes", "failures"):
        for test in report[section]:
            yield Case(test.get("file") or ".", [test["fullTitle"]], section == "passes")


def read_node(report: list[dict[str, Any]]) -> Iterator[Case]:
    for test in report:
        yield Case(test["file"], test["titles"], test["passed"])


def read_playwright(report: dict[str, Any]) -> Iterator[Case]:
    for file in report["suites"]:
        path = os.path.join(report["config"]["rootDir"], file["file"])
        yield from _read_playwright_suite(path, file, [])


def _read_playwright_suite(path: str, suite: dict[str, Any], titles: list[str]) -> Iterator[Case]:
    for spec in suite["specs"]:
        for test in spec["tests"]:
            for result in test["results"]:
                if result["status"] != "skipped":
                    passed = result["status"] == test["expectedStatus"]
                    yield Case(path, [*titles, spec["title"]], passed)
    for inner in suite.get("suites", []):
        yield from _read_playwright_suite(path, inner, [*titles, inner["title"]])
