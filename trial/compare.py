"""What counts as a disagreement."""

from __future__ import annotations

import re
from collections import Counter
from enum import Enum

from .model import Key, Result

GATES = {0: "green", 1: "red", 3: "unknown"}
EXAMPLES = 3
NUMBER = re.compile(r"0x[0-9a-f]+|\d+")


class Expected(Enum):
    """The exit codes of flakelab that are right."""

    GREEN = (0,)
    RED = (1,)
    NOT_GREEN = (1, 3)
    """For a fault outside any test, which some runners report without a failed test."""


def gate(result: Result) -> str:
    return GATES.get(result.exit_code, f"exit {result.exit_code}")


class Comparison:
    def __init__(self, whole: Result, again: Result) -> None:
        """Takes two results of the own command in which the whole suite passed."""
        self.steady_keys = set(whole.keys(passed=True)) & set(again.keys(passed=True))
        self.all_tests = self._count(whole, passed=True)

    def disagreements(self, expected: Expected, own: Result, flakelab: Result) -> list[str]:
        found = []
        if flakelab.exit_code not in expected.value:
            right = expected.name.lower().replace("_", " ")
            found.append(f"flakelab is {gate(flakelab)}, and should be {right}")

        own_passed, own_failed = self._count(own, passed=True), self._count(own, passed=False)
        passed, failed = self._count(flakelab, passed=True), self._count(flakelab, passed=False)
        # Many commands stop at the first target, module or step that fails, and flakelab may go on.
        not_reached = self.all_tests - own_passed - own_failed
        found += _describe("passed only for the own command", own_passed - passed)
        found += _describe("passed only for flakelab", passed - own_passed - not_reached)

        # Each runner has its own way to name a failed hook, so those failures cannot be matched.
        if expected is not Expected.NOT_GREEN:
            # A step that the own command did not reach may run the failing test again.
            repeats = Counter({key: not_reached[key] for key in own_failed})
            found += _describe("failed only for the own command", own_failed - failed)
            found += _describe("failed only for flakelab", failed - own_failed - repeats)

        # A quarantined failure excuses none of the tests that the own command did not reach.
        if expected is Expected.GREEN and own_failed:
            left_out = _without_subtests(not_reached & (self.all_tests - passed - failed), failed)
            found += _describe("never ran for flakelab", left_out)
        return found

    def _count(self, result: Result, passed: bool) -> Counter[Key]:
        return Counter(self._steady(key) for key in result.keys(passed))

    def _steady(self, key: Key) -> Key:
        """Masks the numbers in a name that changes between runs, as one with the time does."""
        if key in self.steady_keys:
            return key
        return Key(key.place, NUMBER.sub("N", key.name))


def _without_subtests(tests: Counter[Key], parents: Counter[Key]) -> Counter[Key]:
    """A test that fails at its start never starts its subtests."""
    prefixes = tuple(f"{parent}{separator}" for parent in parents for separator in "/ ")
    return Counter(key for key in tests.elements() if not str(key).startswith(prefixes))


def _describe(what: str, tests: Counter[Key]) -> list[str]:
    if not tests:
        return []
    examples = "; ".join(str(key) for key in sorted(tests)[:EXAMPLES])
    return [f"{sum(tests.values())} {what}, such as: {examples}"]
