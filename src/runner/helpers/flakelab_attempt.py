"""Which tests run in one attempt, and in what order."""

from __future__ import annotations

import os
import random
import time
from collections.abc import Generator
from json import load
from typing import Any, NamedTuple

import pytest
from flakelab_journal import (
    CONDITIONS_FILE,
    GO_PIPE,
    LISTING_FILE,
    MEETING,
    RUNS_ALONE,
    SHUFFLE_SEED,
    Journal,
    covers,
    identify,
    record_random_draw,
    to_json,
)
from flakelab_seeds import Generators

LONGEST_MEETING_SECONDS = 10
MEETING_POLL_SECONDS = 0.0005
JUDGED_COPY_DELAY_SECONDS = 0.005


class PlainAttempt(Journal):
    """Runs one test, alone or with the other tests that pytest has collected."""

    def __init__(self) -> None:
        super().__init__()
        self.targets: set[str] = set()
        self.session: pytest.Session | None = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None, Any, None]:
        yield
        self.session = session
        self.identities = {item.nodeid: identify(item) for item in items}
        self.targets = {nodeid for nodeid, test in self.identities.items() if test.is_target()}
        if RUNS_ALONE or not self.targets:
            items[:] = [item for item in items if item.nodeid in self.targets]
        if SHUFFLE_SEED:
            random.Random(int(SHUFFLE_SEED)).shuffle(items)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        super().pytest_runtest_logfinish(nodeid)
        if not RUNS_ALONE and self.session and self.targets <= self.ended:
            self.session.shouldstop = "the test has run"


class Conditions(NamedTuple):
    """The content of the conditions file, which pytest/plugin.rs writes."""

    root: str
    after: list[str]
    shuffle_seed: int | None
    twice: bool
    random_seed: int | None
    # The time that libfaketime is to show, in milliseconds since the epoch.
    clock: int | None


def read_conditions() -> Conditions:
    with open(CONDITIONS_FILE, encoding="utf-8") as file:
        return Conditions(**load(file))


class AttemptUnderConditions(Journal):
    """Runs one test as the conditions file says: after other tests, twice, or with a seed."""

    def __init__(self) -> None:
        super().__init__()
        self.conditions = read_conditions()
        if self.conditions.random_seed is not None:
            random.seed(self.conditions.random_seed)
        self.generators = Generators()
        self.items_by_test_id: dict[str, list[pytest.Item]] = {}
        self.targets: list[pytest.Item] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        # pytest-randomly seeds each test, from a seed of its own.
        seed = self.conditions.random_seed
        if seed is not None and getattr(config.option, "randomly_seed", None) == "default":
            config.option.randomly_seed = seed

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        # Other plugins may shuffle the items, so their usual order is noted first.
        positions = {id(item): position for position, item in enumerate(items)}
        yield
        for item in sorted(items, key=lambda item: positions.get(id(item), 0)):
            self.register(item)
        if LISTING_FILE:
            with open(LISTING_FILE, "w", encoding="utf-8", errors="replace") as listing:
                listing.write(to_json(list(self.items_by_test_id)))
        # A warm process keeps all the items, and each of its forks chooses among them.
        if not GO_PIPE:
            items[:] = self.prepare(random.getstate())

    def register(self, item: pytest.Item) -> None:
        test = identify(item)
        self.identities[item.nodeid] = test
        self.items_by_test_id.setdefault(test.test_id(self.conditions.root), []).append(item)
        if test.is_target():
            self.targets.append(item)

    def prepare(self, state_after_import: tuple[Any, ...]) -> list[pytest.Item]:
        """Reads the conditions anew, seeds the generators, and returns the items to run."""
        self.conditions = read_conditions()
        if GO_PIPE or self.conditions.random_seed is not None:
            self.generators.reset(state_after_import, self.conditions.random_seed)
        if not self.targets:
            return []
        items = [item for test_id in self.conditions.after for item in self.other_items(test_id)]
        items += self.targets
        if self.conditions.shuffle_seed is not None:
            random.Random(self.conditions.shuffle_seed).shuffle(items)
        if self.conditions.twice:
            items += [collect_again(item) for item in self.targets]
        return items

    def other_items(self, test_id: str) -> list[pytest.Item]:
        """The items that a test ID or a path stands for, apart from the one being judged."""
        items = self.items_by_test_id.get(test_id)
        if items is None:
            covered = [other for other in self.items_by_test_id if covers(test_id, other)]
            items = [item for other in covered for item in self.items_by_test_id[other]]
        return [item for item in items if item not in self.targets]

    def pytest_collection_finish(self) -> None:
        if MEETING:
            wait_for_other_copies()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        if item not in self.targets:
            yield
            return
        if self.conditions.clock is not None:
            rewind_clock(self.conditions.clock)
        state_before = random.getstate()
        yield
        if random.getstate() != state_before:
            record_random_draw()


def collect_again(item: pytest.Item) -> pytest.Item:
    """The same test as a new item, so that only what it really leaves behind carries over."""
    assert isinstance(item.parent, pytest.Collector)
    for twin in item.parent.collect():
        if twin.nodeid == item.nodeid and isinstance(twin, pytest.Item):
            twin.own_markers[:] = item.own_markers
            return twin
    return item


def wait_for_other_copies() -> None:
    """Copies start their test together. Number 0 is judged, and so comes a moment late."""
    number, copies, folder = MEETING.split(" ", 2)
    os.mkdir(os.path.join(folder, number))
    deadline = time.monotonic() + LONGEST_MEETING_SECONDS
    while len(os.listdir(folder)) < int(copies) and time.monotonic() < deadline:
        time.sleep(MEETING_POLL_SECONDS)
    if number == "0":
        time.sleep(JUDGED_COPY_DELAY_SECONDS)


def rewind_clock(wanted_ms: int) -> None:
    """A moment such as 23:59:59.990 must not have passed while pytest started."""
    is_whole_second = wanted_ms % 1000 == 0
    if not is_whole_second:
        seconds_late = time.time() - wanted_ms / 1000
        os.environ["FAKETIME"] = f"{float(os.environ['FAKETIME']) - seconds_late:+.4f}"
