"""Steers pytest through one attempt."""

from __future__ import annotations

import random
from collections.abc import Generator
from typing import Any

import pytest
from flakelab_conditions import Arrangement, wait_for_other_copies
from flakelab_journal import GO_PIPE, RUNS_ALONE, SHUFFLE_SEED, real_path
from flakelab_pytest_journal import Journal, identify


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
            shuffle(items, int(SHUFFLE_SEED))

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        super().pytest_runtest_logfinish(nodeid)
        if not RUNS_ALONE and self.session and self.targets <= self.ended:
            self.session.shouldstop = "the test has run"


class AttemptUnderConditions(Journal):
    """Runs one test as the conditions file says: after other tests, twice, or with a seed."""

    def __init__(self) -> None:
        super().__init__()
        self.arrangement: Arrangement[pytest.Item] = Arrangement()
        self.twins = Twins()

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        # pytest-randomly seeds each test, from a seed of its own.
        seed = self.arrangement.conditions.random_seed
        if seed is not None and getattr(config.option, "randomly_seed", None) == "default":
            config.option.randomly_seed = seed

    def pytest_exception_interact(self, node: pytest.Item | pytest.Collector) -> None:
        if isinstance(node, pytest.Collector):
            self.arrangement.note_unloaded(real_path(getattr(node, "path", None) or node.fspath))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        # Other plugins may shuffle the items, so their usual order is noted first.
        positions = {id(item): position for position, item in enumerate(items)}
        yield
        for item in sorted(items, key=lambda item: positions.get(id(item), 0)):
            self.identities[item.nodeid] = identify(item)
            self.arrangement.register(self.identities[item.nodeid], item)
        self.arrangement.write_listing()
        # A warm process keeps all the items, and each of its forks chooses among them.
        if not GO_PIPE:
            items[:] = self.prepare(random.getstate())

    def prepare(self, state_after_import: tuple[Any, ...]) -> list[pytest.Item]:
        self.arrangement.renew(state_after_import)
        return self.arrangement.tests_to_run(shuffle, self.twins.make)

    def pytest_collection_finish(self) -> None:
        wait_for_other_copies()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        if item not in self.arrangement.targets:
            yield
            return
        self.arrangement.before_target()
        yield
        self.arrangement.after_target()


def shuffle(items: list[pytest.Item], seed: int) -> None:
    random.Random(seed).shuffle(items)


class Twins:
    """Makes a test again as a new item, so that only what it really leaves behind carries over."""

    def __init__(self) -> None:
        # Collecting gives all the items of a class or a module. They are kept by their node IDs.
        self.unused: dict[str, pytest.Item] = {}

    def make(self, item: pytest.Item) -> pytest.Item:
        assert isinstance(item.parent, pytest.Collector)
        if item.nodeid not in self.unused:
            nodes = item.parent.collect()
            self.unused.update({new.nodeid: new for new in nodes if isinstance(new, pytest.Item)})
        twin = self.unused.pop(item.nodeid, item)
        twin.own_markers[:] = item.own_markers
        return twin
