"""Chooses and runs unittest's tests: for one attempt, or for a whole run. Django uses it too."""

from __future__ import annotations

import random
import sys
import unittest
from abc import ABC, abstractmethod
from collections.abc import Callable

from flakelab_conditions import Arrangement, wait_for_other_copies
from flakelab_fork import Forker, refuse
from flakelab_journal import (
    CONDITIONS_FILE,
    GO_PIPE,
    RUNS_ALONE,
    SELECTION_FILE,
    SHUFFLE_SEED,
    Identity,
    real_path,
    record,
)
from flakelab_seeds import Generators
from flakelab_selection import SKIPPED_MODULE, Selection
from flakelab_unittest_cases import FAILED_IMPORT, SKIPPED_IMPORT, Test, module_name, tests_in
from flakelab_unittest_journal import Journal, JournaledSuite


class Plan(ABC):
    """Which of the loaded tests run. It must be made before the project's code is imported."""

    def __init__(self) -> None:
        self.forker = Forker() if GO_PIPE else None
        self.tests: list[Test] = []
        # No shuffle moves a test before one of a lower rank.
        self.rank: Callable[[unittest.TestCase], int] = lambda _case: 0

    def load(
        self,
        files: list[str],
        load_modules: Callable[[list[str]], unittest.TestSuite],
        load_all: Callable[[], unittest.TestSuite],
    ) -> None:
        modules = {real_path(file): module_name(file) for file in files if file.endswith(".py")}
        loaded = self.load_files(modules, load_modules) if modules else list(tests_in(load_all()))
        if modules and not has_target(loaded) and not any(map(is_stand_in, loaded)):
            # Some other module may add the test, as `load_tests` does with doctests.
            everything = list(tests_in(load_all()))
            loaded = everything if has_target(everything) else loaded
        for test in filter(is_stand_in, loaded):
            self.note_unloaded_module(test)
        self.tests = self.choose([test for test in loaded if not is_stand_in(test)])

    def load_files(
        self, modules: dict[str, str], load_modules: Callable[[list[str]], unittest.TestSuite]
    ) -> list[Test]:
        """Loads modules, whose names are given by their files."""
        return list(tests_in(load_modules(list(modules.values()))))

    def note_unloaded_module(self, stand_in: Test) -> None:
        record("error", message=f"{stand_in.identity.name}: {why_not_loaded(stand_in)}")

    @abstractmethod
    def choose(self, loaded: list[Test]) -> list[Test]:
        """The tests that may run in this process, or in its forks."""

    @abstractmethod
    def suite(self, state_after_import: tuple[object, ...]) -> JournaledSuite:
        """The suite to run now. Each fork asks for its own."""

    def finish(self, suite: JournaledSuite) -> None:  # noqa: B027
        """Is told that the suite has run."""

    def run(
        self,
        run_suite: Callable[[unittest.TestSuite], unittest.TestResult],
        tidy_up: Callable[[], None] = lambda: None,
    ) -> unittest.TestResult:
        """Runs the tests. A warm process runs them in each of its forks, and never returns."""
        state_after_import = random.getstate()

        def run_once() -> unittest.TestResult:
            suite = self.suite(state_after_import)
            wait_for_other_copies()
            result = run_suite(suite)
            self.finish(suite)
            sys.stdout.flush()
            return result

        if self.forker is None:
            return run_once()
        if not self.tests:
            refuse("the test was not found")
        self.forker.serve(run_once, tidy_up)

    def shuffle(self, tests: list[Test], seed: int) -> None:
        """Keeps the tests of a class together, so that its fixture is set up once."""
        generator = random.Random(seed)
        generator.shuffle(tests)
        classes = sorted({test.class_name for test in tests})
        generator.shuffle(classes)
        positions = {name: position for position, name in enumerate(classes)}
        tests.sort(key=lambda test: (self.rank(test.case), positions[test.class_name]))


class PlainAttempt(Plan):
    """One test, alone or after the other tests that were loaded."""

    def __init__(self) -> None:
        super().__init__()
        self.generators = Generators()

    def choose(self, loaded: list[Test]) -> list[Test]:
        tests = [test for test in loaded if test.identity.is_target() or not RUNS_ALONE]
        if SHUFFLE_SEED:
            self.shuffle(tests, int(SHUFFLE_SEED))
        while tests and not tests[-1].identity.is_target():
            tests.pop()
        return tests

    def suite(self, state_after_import: tuple[object, ...]) -> JournaledSuite:
        if self.forker:
            self.generators.reset(state_after_import, None)
        return JournaledSuite(self.tests, Journal())


class AttemptUnderConditions(Plan):
    """One test as the conditions file says: after other tests, twice, or with a seed."""

    def __init__(self) -> None:
        super().__init__()
        self.arrangement: Arrangement[Test] = Arrangement()

    def load_files(
        self, modules: dict[str, str], load_modules: Callable[[list[str]], unittest.TestSuite]
    ) -> list[Test]:
        watch = self.arrangement.state_watch
        if not watch or not self.arrangement.conditions.loading:
            return super().load_files(modules, load_modules)
        loaded: list[Test] = []
        for file, module in modules.items():
            watch.before_loading(file)
            loaded += tests_in(load_modules([module]))
            watch.look_away()
        return loaded

    def note_unloaded_module(self, stand_in: Test) -> None:
        super().note_unloaded_module(stand_in)
        if stand_in.class_name == FAILED_IMPORT:
            self.arrangement.note_unloaded(stand_in.identity.file or stand_in.identity.name)

    def choose(self, loaded: list[Test]) -> list[Test]:
        # Django never runs a test of a later rank first, so such a test must not become a culprit.
        own_ranks = [self.rank(test.case) for test in loaded if test.identity.is_target()]
        loaded = [test for test in loaded if self.rank(test.case) <= max(own_ranks, default=0)]
        for test in loaded:
            self.arrangement.register(test.identity, test)
        self.arrangement.write_listing()
        if self.forker and self.arrangement.targets:
            return loaded
        return self.arrangement.tests_to_run(self.shuffle, Test.twin)

    def suite(self, state_after_import: tuple[object, ...]) -> JournaledSuite:
        self.arrangement.renew(state_after_import)
        tests = self.arrangement.tests_to_run(self.shuffle, Test.twin)
        return JournaledSuite(tests, WatchingJournal(self.arrangement))


class WatchingJournal(Journal):
    """Also tells an arrangement when the test being judged starts and ends."""

    def __init__(self, arrangement: Arrangement[Test]) -> None:
        super().__init__()
        self.arrangement = arrangement

    def before_set_up(self, fixture_owner: str | type | None) -> None:
        watch, judged = self.arrangement.state_watch, self.arrangement.first_judged
        if watch and judged:
            watch.before_test(is_judged=self.test is judged)
            if fixture_owner in (type(judged.case), type(judged.case).__module__):
                watch.look_away()

    def after_set_up(self) -> None:
        if self.arrangement.state_watch:
            self.arrangement.state_watch.watch()

    def startTest(self, case: unittest.TestCase) -> None:
        super().startTest(case)
        if self.test in self.arrangement.targets:
            self.arrangement.before_target()

    def end(self, test: Test) -> None:
        if test in self.arrangement.targets and self.execution.started_at is not None:
            self.arrangement.after_target()
        super().end(test)


class WholeRun(Plan):
    """The suite, or the part of it that a selection and a shard leave."""

    def __init__(self) -> None:
        super().__init__()
        self.selection = Selection()
        record("begin")

    def note_unloaded_module(self, stand_in: Test) -> None:
        file = stand_in.identity.file
        if stand_in.class_name == FAILED_IMPORT:
            if not file or self.selection.admits_file(file):
                super().note_unloaded_module(stand_in)
        elif file and self.selection.admits(Identity(file, SKIPPED_MODULE)):
            record("end", file=file, names=[SKIPPED_MODULE], outcome="skip")

    def choose(self, loaded: list[Test]) -> list[Test]:
        return [test for test in loaded if self.selection.admits(test.identity)]

    def suite(self, state_after_import: tuple[object, ...]) -> JournaledSuite:
        tests, self.tests = self.tests, []
        return JournaledSuite(tests, Journal())

    def finish(self, suite: JournaledSuite) -> None:
        if suite.has_finished:
            record("done")


def has_target(tests: list[Test]) -> bool:
    return any(test.identity.is_target() for test in tests)


def is_stand_in(test: Test) -> bool:
    return test.class_name in (FAILED_IMPORT, SKIPPED_IMPORT)


def why_not_loaded(stand_in: Test) -> str:
    if stand_in.class_name == FAILED_IMPORT:
        return str(vars(stand_in.case)["_exception"]).strip().rpartition("\n")[2]
    method = getattr(stand_in.case, stand_in.case._testMethodName)
    return f"skipped: {method.__unittest_skip_why__}"


def make_plan() -> Plan:
    if SELECTION_FILE:
        return WholeRun()
    return AttemptUnderConditions() if CONDITIONS_FILE else PlainAttempt()
