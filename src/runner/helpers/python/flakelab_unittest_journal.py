"""Writes to the journal what unittest tells its result object."""

from __future__ import annotations

import copy
import unittest
from collections.abc import Callable, Iterator
from itertools import groupby
from time import monotonic
from typing import Tuple

from flakelab_journal import LONGEST_DETAIL, LONGEST_MESSAGE, LONGEST_TRACE, record
from flakelab_unittest_cases import Test

# What `sys.exc_info` returns.
ErrorInfo = Tuple[type, BaseException, object]

# The reader of xmlrunner's reports uses the same words, so that the two have one signature.
UNEXPECTED_SUCCESS = "unexpected success: the test is marked as an expected failure"
EVENTS = (
    "startTest",
    "addSuccess",
    "addFailure",
    "addError",
    "addSubTest",
    "addSkip",
    "addExpectedFailure",
    "addUnexpectedSuccess",
)


def headline(error: BaseException) -> str:
    try:
        text = str(error).strip()
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}".rstrip(": ")[:LONGEST_MESSAGE]


class Execution:
    """What has been reported about one test, or about the fixture of a class or a module."""

    def __init__(self) -> None:
        self.started_at: float | None = None
        self.has_passed = False
        self.skip_reason: str | None = None
        self.message = ""
        self.traces: list[str] = []

    def fail(self, message: str, trace: str) -> None:
        self.message = self.message or message
        self.traces.append(trace[-LONGEST_TRACE:])

    def result(self) -> dict[str, object]:
        """The journal's fields. There are none if nothing was reported."""
        if self.traces:
            detail = "\n".join(self.traces)[-LONGEST_DETAIL:]
            return dict(outcome="fail", message=self.message, detail=detail, traces=self.traces)
        if self.has_passed:
            return dict(outcome="pass")
        if self.skip_reason is not None:
            return dict(outcome="skip", message=self.skip_reason)
        return {} if self.started_at is None else dict(outcome="unknown")


class Journal:
    """Listens to a result object. The methods in camel case are unittest's events.

    A test ends when its suite moves on, because Django reports errors after `stopTest`.
    """

    def __init__(self) -> None:
        self.test: Test | None = None
        self.execution = Execution()
        # The set-ups that failed or skipped, by the name of their class or module.
        self.set_ups: dict[str, Execution] = {}

    def listen_to(self, result: unittest.TestResult) -> None:
        """The object stays the project's own, and is still told everything."""
        for event in EVENTS:
            if hasattr(result, event):
                setattr(result, event, both(getattr(self, event), getattr(result, event)))

    def begin(self, test: Test) -> None:
        self.test = test
        self.execution = Execution()

    def before_set_up(self, fixture_owner: str | type | None) -> None:
        """The last test is torn down. The owner is a module's name or a class, if one is set up."""

    def after_set_up(self) -> None:
        """The module or the class of the test is set up."""

    def end(self, test: Test) -> None:
        started_at = self.execution.started_at
        seconds = 0 if started_at is None else max(0, monotonic() - started_at)
        set_up = self.set_ups.get(type(test.case).__module__) or self.set_ups.get(test.class_name)
        result = self.execution.result() or (set_up.result() if set_up else {})
        if result:
            record_test("end", test, duration_ms=1000 * seconds, **result)

    def startTest(self, _case: unittest.TestCase) -> None:
        if self.test and self.execution.started_at is None:
            record_test("start", self.test)
            self.execution.started_at = monotonic()

    def addSuccess(self, _case: unittest.TestCase) -> None:
        self.execution.has_passed = True

    def addError(self, case: unittest.TestCase, error: ErrorInfo) -> None:
        trace = unittest.TestResult()._exc_info_to_string(error, case)  # type: ignore[attr-defined]
        execution = self.execution_of(case)
        if execution:
            execution.fail(headline(error[1]), trace)
        else:
            record("error", message=f"{case.id()} failed: {headline(error[1])}")

    addFailure = addError

    def addSubTest(
        self, case: unittest.TestCase, subtest: unittest.TestCase, error: ErrorInfo | None
    ) -> None:
        if error is None:
            self.execution.has_passed = True
            return
        self.addError(case, error)
        self.execution.traces[-1] = f"In {subtest}:\n{self.execution.traces[-1]}"

    def addSkip(self, case: unittest.TestCase, reason: str) -> None:
        execution = self.execution_of(case)
        if execution:
            execution.skip_reason = str(reason)

    def addExpectedFailure(self, _case: unittest.TestCase, error: ErrorInfo) -> None:
        self.execution.has_passed = False
        self.execution.skip_reason = f"expected failure: {headline(error[1])}"

    def addUnexpectedSuccess(self, _case: unittest.TestCase) -> None:
        self.execution.fail(UNEXPECTED_SUCCESS, UNEXPECTED_SUCCESS)

    def execution_of(self, case: unittest.TestCase) -> Execution | None:
        """What an event is about. The teardown of a class or a module is no test's."""
        if type(case).__name__ != "_ErrorHolder":
            return self.execution
        # It stands for a fixture, and has an ID such as `setUpClass (shop.tests.CartTest)`.
        fixture, _, owner = case.id().partition(" ")
        if not fixture.startswith("setUp"):
            return None
        return self.set_ups.setdefault(owner.strip("()"), Execution())


def both(listener: Callable[..., None], method: Callable[..., None]) -> Callable[..., None]:
    def call(*arguments: object, **named: object) -> None:
        listener(*arguments, *named.values())
        method(*arguments, **named)

    return call


def record_test(event: str, test: Test, **fields: object) -> None:
    file, name = test.identity
    record(event, file=file, names=[name], retry=test.is_repeat, **fields)


class Stretch(unittest.TestSuite):
    """Tests that run one after another, each between the journal's `begin` and `end`."""

    def __init__(self, tests: list[Test], journal: Journal) -> None:
        super().__init__(test.case for test in tests)
        self.tests = tests
        self.journal = journal
        self.is_running = False

    def run(self, result: unittest.TestResult, debug: bool = False) -> unittest.TestResult:
        self.is_running = True
        try:
            return super().run(result, debug)
        finally:
            self.is_running = False

    # unittest has no public event between one test's teardown and the next one's set-up.
    def _handleModuleTearDown(self, result: unittest.TestResult) -> None:
        super()._handleModuleTearDown(result)  # type: ignore[misc]
        if self.journal.test:
            self.journal.before_set_up(type(self.journal.test.case).__module__)

    def _handleClassSetUp(self, case: unittest.TestCase, result: unittest.TestResult) -> None:
        self.journal.after_set_up()
        is_new_class = type(case) is not getattr(result, "_previousTestClass", None)
        self.journal.before_set_up(type(case) if is_new_class else None)
        super()._handleClassSetUp(case, result)  # type: ignore[misc]
        self.journal.after_set_up()

    def __iter__(self) -> Iterator[unittest.TestCase | unittest.TestSuite]:
        return self.cases_in_turn() if self.is_running else super().__iter__()

    def cases_in_turn(self) -> Iterator[unittest.TestCase]:
        # A test is let go when it has run, as unittest does, or a long suite would pile up memory.
        self.tests.reverse()
        while self.tests:
            test = self.tests.pop()
            self.journal.begin(test)
            yield test.case
            self.journal.end(test)


class JournaledSuite(unittest.TestSuite):
    """Runs tests in the order given, inside copies of the project's own suites."""

    def __init__(self, tests: list[Test], journal: Journal) -> None:
        super().__init__(nest(tests, journal, depth=0))
        self.journal = journal
        self.has_finished = False

    def run(self, result: unittest.TestResult, debug: bool = False) -> unittest.TestResult:
        result.failfast = False
        self.journal.listen_to(result)
        super().run(result, debug)
        self.has_finished = not result.shouldStop
        return result


def nest(tests: list[Test], journal: Journal, depth: int) -> list[unittest.TestSuite]:
    """Puts tests back into the suites that were around them, from that depth inwards."""

    def suite_at_depth(test: Test) -> int | None:
        return id(test.suites[depth]) if depth < len(test.suites) else None

    suites: list[unittest.TestSuite] = []
    for suite_id, group in groupby(tests, suite_at_depth):
        members = list(group)
        if suite_id is None:
            suites.append(Stretch(members, journal))
            continue
        suite = copy.copy(members[0].suites[depth])
        vars(suite)["_tests"] = nest(members, journal, depth + 1)
        suites.append(suite)
    return suites
