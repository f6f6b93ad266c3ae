"""The conditions of one attempt: which tests run, in what order, and with which seed."""

from __future__ import annotations

import os
import random
import time
from collections.abc import Callable
from json import load
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from flakelab_journal import (
    CONDITIONS_FILE,
    GO_PIPE,
    LISTING_FILE,
    MEETING,
    STATE_REPORT,
    Identity,
    covers,
    leave_mark,
    real_path,
    repository_path,
    to_json,
)
from flakelab_seeds import Generators

if TYPE_CHECKING:
    from flakelab_state import StateWatch

LONGEST_MEETING_SECONDS = 10
MEETING_POLL_SECONDS = 0.0005
JUDGED_COPY_DELAY_SECONDS = 0.005

# Whatever the runner has for one test.
Test = TypeVar("Test")


class Conditions(NamedTuple):
    """The content of the conditions file, which plugin/instructions.rs writes."""

    root: str
    after: list[str]
    # The files that are loaded although none of their tests run.
    loading: list[str]
    shuffle_seed: int | None
    twice: bool
    random_seed: int | None
    # The time that libfaketime is to show, in milliseconds since the epoch.
    clock: int | None
    # The file that says where to pause.
    delay_plan: str | None


def read_conditions() -> Conditions:
    with open(CONDITIONS_FILE, encoding="utf-8") as file:
        return Conditions(**load(file))


class Arrangement(Generic[Test]):
    """Picks and orders the tests of an attempt as the conditions file says.

    It must be made before any test module is imported.
    """

    def __init__(self) -> None:
        self.conditions = read_conditions()
        if self.conditions.random_seed is not None:
            random.seed(self.conditions.random_seed)
        self.generators = Generators()
        self.tests_by_id: dict[str, list[Test]] = {}
        self.unloaded_files: list[str] = []
        self.targets: list[Test] = []
        # The state is compared just before this one.
        self.first_judged: Test | None = None
        self.state_before_target = random.getstate()
        self.state_watch = self.make_state_watch() if STATE_REPORT else None

    def make_state_watch(self) -> StateWatch:
        # Few attempts need this, so the others do not pay for importing it.
        from flakelab_state import StateWatch

        root = self.conditions.root
        files = {real_path(os.path.join(root, file)) for file in self.conditions.loading}
        has_tests_before = bool(self.conditions.after) or self.conditions.twice
        return StateWatch(root, files, has_tests_before, self.generators.is_seeded)

    def register(self, identity: Identity, test: Test) -> None:
        self.tests_by_id.setdefault(identity.test_id(self.conditions.root), []).append(test)
        if identity.is_target():
            self.targets.append(test)

    def note_unloaded(self, file: str) -> None:
        self.unloaded_files.append(repository_path(file, self.conditions.root))

    def write_listing(self) -> None:
        if LISTING_FILE:
            with open(LISTING_FILE, "w", encoding="utf-8", errors="replace") as listing:
                listing.write(to_json([*self.tests_by_id, *self.unloaded_files]))

    def renew(self, state_after_import: tuple[object, ...]) -> None:
        """Reads the conditions anew, as each fork must, and applies its seed and its delays."""
        self.conditions = read_conditions()
        if GO_PIPE or self.conditions.random_seed is not None:
            self.generators.reset(state_after_import, self.conditions.random_seed)
        if self.conditions.delay_plan:
            # Few attempts need this, so the others do not pay for importing it.
            import flakelab_delays

            flakelab_delays.start(self.conditions.delay_plan)

    def tests_to_run(
        self, shuffle: Callable[[list[Test], int], None], make_twin: Callable[[Test], Test]
    ) -> list[Test]:
        if not self.targets:
            return []
        tests: list[Test] = []
        named: set[str] = set()
        for test_id in self.conditions.after:
            found = self.tests_named(test_id)
            tests += map(make_twin, found) if test_id in named else found
            named.add(test_id)
        tests += [test for test in self.targets if test not in tests]
        if self.conditions.shuffle_seed is not None:
            shuffle(tests, self.conditions.shuffle_seed)
        twins = [make_twin(test) for test in self.targets] if self.conditions.twice else []
        judged = twins or [test for test in tests if test in self.targets]
        self.first_judged = judged[0]
        return tests + twins

    def tests_named(self, test_id: str) -> list[Test]:
        """The tests that an ID or a path stands for. Only its own ID stands for the judged one."""
        if test_id in self.tests_by_id:
            return self.tests_by_id[test_id]
        covered = [other for other in self.tests_by_id if covers(test_id, other)]
        tests = [test for other in covered for test in self.tests_by_id[other]]
        return [test for test in tests if test not in self.targets]

    def before_target(self) -> None:
        if self.conditions.clock is not None:
            rewind_clock(self.conditions.clock)
        self.state_before_target = random.getstate()

    def after_target(self) -> None:
        if random.getstate() != self.state_before_target:
            leave_mark("drawn")


def wait_for_other_copies() -> None:
    """Copies start their test together. Number 0 is judged, and so comes a moment late."""
    if not MEETING:
        return
    number, copies, folder = MEETING.split(" ", 2)
    os.mkdir(os.path.join(folder, number))
    deadline = time.monotonic() + LONGEST_MEETING_SECONDS
    while len(os.listdir(folder)) < int(copies) and time.monotonic() < deadline:
        time.sleep(MEETING_POLL_SECONDS)
    if number == "0":
        time.sleep(JUDGED_COPY_DELAY_SECONDS)


def rewind_clock(wanted_ms: int) -> None:
    """A moment such as 23:59:59.990 must not have passed while the runner started."""
    is_whole_second = wanted_ms % 1000 == 0
    if not is_whole_second:
        seconds_late = time.time() - wanted_ms / 1000
        os.environ["FAKETIME"] = f"{float(os.environ['FAKETIME']) - seconds_late:+.4f}"
