"""What the trial needs from a runner, and what several of them share."""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from ..model import Key, Result, Site

FLAKE_VARIABLE = "TRIAL_FLAKE"
HOOK_MESSAGE = "the planted hook failed"


@dataclass(frozen=True)
class Assertions:
    """Two assertions of one shape on adjacent lines, each that a value is empty.

    The first value is that of FLAKE_VARIABLE, so it can fail or pass on the same files.
    """

    lines_down: int
    second_value: str

    def padding(self, comment_marker: str) -> list[str]:
        return [f"{comment_marker} This line moves the assertions."] * self.lines_down


class Runner(ABC):
    name: str
    usual_command: str
    test_file: re.Pattern[str]
    declaration: re.Pattern[str]
    """Matches whole lines, up to a test's body, with the groups `indent` and `name`."""

    def in_checkout(self, root: Path) -> Runner:
        """The runner for one checkout, for those that have to look at it to make a key."""
        return self

    @abstractmethod
    def observe(
        self, command: list[str], root: Path, variables: dict[str, str], reports: Path
    ) -> Result:
        """Runs the own command, and reads the runner's report. `reports` is an empty folder."""

    @abstractmethod
    def key(self, test_id: str) -> Key:
        """The key that `observe` gives to the test which flakelab knows by this ID."""

    @abstractmethod
    def with_assertions(self, site: Site, assertions: Assertions) -> str:
        """The site's file, with the assertions at the start of the test."""

    @abstractmethod
    def with_broken_set_up(self, site: Site) -> str:
        """The site's file, with something before the test that fails with HOOK_MESSAGE."""

    @abstractmethod
    def with_broken_teardown(self, site: Site, root: Path) -> str:
        """The site's file, with something after the test that fails with HOOK_MESSAGE."""


def without_namesake_number(name: str) -> str:
    """flakelab tells tests of one name apart as `name #2`, which the runners do not."""
    return re.sub(r" #\d+$", "", name)


def extended(variable: str, words: str) -> dict[str, str]:
    return {variable: f"{os.environ.get(variable, '')} {words}".strip()}


def junit_cases(report: Path) -> Iterator[tuple[str, str, bool]]:
    """The class and name of each case that was not skipped, and whether it passed."""
    for case in ElementTree.parse(report).iter("testcase"):
        children = {child.tag for child in case}
        failed = bool(children & {"failure", "error"})
        if failed or "skipped" not in children:
            yield case.get("classname", ""), case.get("name", ""), not failed
