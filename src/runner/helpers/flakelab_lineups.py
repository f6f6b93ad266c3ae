"""Which tests run and in what order: for a campaign, an experiment or a whole run."""

from __future__ import annotations

import os
import random
import sys
import time
import zlib
from collections.abc import Generator
from json import load
from os import close
from os import open as os_open
from pathlib import Path
from typing import Any

import pytest
from flakelab_journal import (
    ALONE,
    GO,
    JOURNAL,
    LINEUP,
    LISTING,
    MEETING,
    SEED,
    WANTED,
    Journal,
    covers,
    encode,
    identify,
    is_target,
    real_path,
    record,
    relative,
)


class OneTest(Journal):
    """Runs one test, alone or in company."""

    def __init__(self) -> None:
        super().__init__()
        self.awaited: set[str] = set()
        self.session: pytest.Session | None = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None, Any, None]:
        yield
        self.session = session
        self.identities = {item.nodeid: identify(item) for item in items}
        self.awaited = {nodeid for nodeid, it in self.identities.items() if is_target(*it)}
        if ALONE or not self.awaited:
            items[:] = [item for item in items if item.nodeid in self.awaited]
        if SEED:
            random.Random(int(SEED)).shuffle(items)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        super().pytest_runtest_logfinish(nodeid)
        if not ALONE and self.session and self.awaited <= self.ended:
            self.session.shouldstop = "the test has run"


class Chance:
    """Tells a generator that the tests have seeded from one that is as Python left it."""

    def __init__(self) -> None:
        untouched = random.Random()
        untouched.setstate(random.getstate())
        before = untouched.getstate()[1][:-1]
        untouched.random()
        # The generator's words as they are now, and after any small number of draws.
        self.unseeded = (before, untouched.getstate()[1][:-1])

    def renew(self, state: tuple[Any, ...], seed: int | None) -> None:
        """Like a fresh process: a seed set at import holds, and otherwise this one does."""
        if state[1][:-1] in self.unseeded:
            random.seed(seed)
        else:
            random.setstate(state)
        # NumPy 2 loads its generator on first use.
        if "numpy.random" in sys.modules or (seed is not None and "numpy" in sys.modules):
            numpy_random = sys.modules["numpy"].random
            generator = getattr(numpy_random.mtrand._rand, "_bit_generator", None)
            # Seeding by hand is what clears this.
            if getattr(generator, "_seed_seq", None) is not None:
                numpy_random.seed(seed)


class Provoked(Journal):
    """Runs one test as an experiment's lineup says: after others, twice, or with a seed."""

    def __init__(self) -> None:
        super().__init__()
        self.lineup = self.read()
        if self.lineup["seed"] is not None:
            random.seed(self.lineup["seed"])
        self.chance = Chance()
        self.items: dict[str, list[pytest.Item]] = {}
        self.targets: list[pytest.Item] = []

    def read(self) -> dict[str, Any]:
        with open(LINEUP, encoding="utf-8") as file:
            return dict(load(file))

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        # pytest-randomly seeds each test, from a seed of its own.
        if (
            self.lineup["seed"] is not None
            and getattr(config.option, "randomly_seed", 0) == "default"
        ):
            config.option.randomly_seed = self.lineup["seed"]

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        usual = {id(item): at for at, item in enumerate(items)}
        yield
        for item in sorted(items, key=lambda it: usual.get(id(it), 0)):
            file, name = self.identities[item.nodeid] = identify(item)
            test = f"{relative(file, self.lineup['root'])}::{name}"
            self.items.setdefault(test, []).append(item)
            self.targets += [item] if is_target(file, name) else []
        if LISTING:
            with open(LISTING, "w", encoding="utf-8", errors="replace") as listing:
                listing.write(encode(list(self.items)))
        if not GO:
            items[:] = self.line_up(random.getstate())

    def line_up(self, state: tuple[Any, ...]) -> list[pytest.Item]:
        self.lineup = self.read()
        if GO or self.lineup["seed"] is not None:
            self.chance.renew(state, self.lineup["seed"])
        first: list[pytest.Item] = []
        for test in self.lineup["after"]:
            named = [test] if test in self.items else [it for it in self.items if covers(test, it)]
            first += [item for it in named for item in self.items[it] if item not in self.targets]
        again = [self.twin(item) for item in self.targets if self.lineup["twice"]]
        return [*first, *self.targets, *again] if self.targets else []

    def twin(self, item: pytest.Item) -> pytest.Item:
        """The same test collected anew, so that only what it really leaves behind carries over."""
        assert isinstance(item.parent, pytest.Collector)
        for twin in item.parent.collect():
            if twin.nodeid == item.nodeid and isinstance(twin, pytest.Item):
                twin.own_markers[:] = item.own_markers
                return twin
        return item

    def pytest_collection_finish(self) -> None:
        """Copies start their test together. Number 0 is judged, and so comes a moment late."""
        if MEETING:
            number, count, folder = MEETING.split(" ", 2)
            os.mkdir(os.path.join(folder, number))
            deadline = time.monotonic() + 10
            while len(os.listdir(folder)) < int(count) and time.monotonic() < deadline:
                time.sleep(0.0005)
            time.sleep(0.005 if number == "0" else 0)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        # A moment just before midnight must not have passed while pytest started.
        clock = self.lineup["clock"]
        if clock is not None and clock % 1000 and item in self.targets:
            late = time.time() - clock / 1000
            os.environ["FAKETIME"] = f"{float(os.environ['FAKETIME']) - late:+.4f}"
        state = random.getstate() if item in self.targets else None
        yield
        if state and state != random.getstate():
            close(os_open(JOURNAL + ".drawn", os.O_CREAT | os.O_WRONLY, 0o600))


class WholeRun(Journal):
    """Runs a suite, or the part of it that a selection and a shard leave."""

    def __init__(self, config: pytest.Config) -> None:
        super().__init__()
        with open(WANTED, encoding="utf-8") as file:
            wanted = load(file)
        self.base, self.root = str(config.rootpath), wanted["root"]
        self.shard, self.done = wanted["shard"], set(wanted["done"] or ())
        self.all_but = set(wanted["all_but"] or ())
        by_file: dict[str, list[str]] = {}
        for test in wanted["only"] or ():
            by_file.setdefault(test.partition("::")[0], []).append(test)
        self.only = None if wanted["only"] is None else by_file
        record("begin")

    def identity(self, nodeid: str) -> tuple[str, str]:
        # xdist's controller collects nothing, and knows a test only by its node ID.
        path, _, name = nodeid.partition("::")
        return self.identities.get(nodeid) or (real_path(os.path.join(self.base, path)), name)

    def admits(self, file: str, name: str) -> bool:
        path = relative(file, self.root)
        test = f"{path}::{name}"
        if self.only is not None and not any(covers(it, test) for it in self.only.get(path, ())):
            return False
        if (
            self.shard
            and zlib.crc32(test.encode("utf-8", "replace")) % self.shard[1] + 1 != self.shard[0]
        ):
            return False
        return test not in self.done and path not in self.all_but

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        is_module = collection_path.suffix == ".py" and collection_path.name != "__init__.py"
        path = relative(real_path(collection_path), self.root)
        is_unwanted = path in self.all_but or (self.only is not None and path not in self.only)
        return (is_module and is_unwanted) or None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        file = self.identity(report.nodeid)[0]
        if not report.skipped:
            super().pytest_collectreport(report)
        elif self.admits(file, "(module)"):
            record("end", file=file, names=["(module)"], outcome="skip")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        yield
        self.identities = {item.nodeid: identify(item) for item in items}
        items[:] = [item for item in items if self.admits(*self.identities[item.nodeid])]

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if exitstatus in (0, 1, 5) and not session.shouldstop and not session.shouldfail:
            record("done")
        # To have nothing to run is for flakelab to judge.
        if exitstatus == 5:
            session.exitstatus = 0
