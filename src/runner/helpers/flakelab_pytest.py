"""The pytest plugin that flakelab loads with ``-p``.

It writes a journal of what starts and ends, picks the test by its exact name, and can
fork attempts from a process that has already collected it. It needs only pytest.
"""

from __future__ import annotations

import gc
import os
import random
import signal
import stat
import sys
import threading
import time
import warnings
import zlib
from collections.abc import Generator
from functools import lru_cache
from json import JSONEncoder, load
from os import close, write
from os import open as os_open
from pathlib import Path
from typing import Any, NoReturn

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
# The exit code of a fork that reached its end. Any other means that it died.
FORK_DONE = 211

# As under `python -m pytest`, but last, so that it shadows nothing.
sys.path.append(os.getcwd())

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


def open_files() -> set[tuple[int, int]]:
    found = set()
    for name in os.listdir("/dev/fd"):
        try:
            file = os.fstat(int(name))
        except OSError:
            continue
        if not stat.S_ISCHR(file.st_mode):
            found.add((file.st_dev, file.st_ino))
    return found


def quiet_fork() -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return os.fork()


class Forker:
    """Forks one attempt for each byte on GO, and writes one to BELL when ready."""

    def __init__(self, journal: Journal) -> None:
        self.files_before = open_files()
        self.journal = journal
        self.chance = Chance()

    def hazard(self, config: pytest.Config) -> str:
        """What loading the test has made that forks would share or lose."""
        if sys.platform != "linux":
            return "forking is only safe on Linux"
        # pytest-rerunfailures listens for xdist's workers on a thread, and there are none.
        idle = getattr(getattr(config, "failures_db", None), "sock", None)
        if idle is not None:
            file = os.fstat(idle.fileno())
            self.files_before.add((file.st_dev, file.st_ino))
        if open_files() - self.files_before:
            return "a file or socket is open"
        with open("/proc/self/maps") as maps:
            if any(" rw-s " in line for line in maps):
                return "memory is shared"
        try:
            os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            pass
        else:
            return "a child process is running"
        # Pools that are safe to fork, such as OpenBLAS's, stop their threads at a fork.
        child = quiet_fork()
        if child == 0:
            os._exit(0)
        os.waitpid(child, 0)
        if max(threading.active_count(), len(os.listdir("/proc/self/task"))) > 1 + bool(idle):
            return "a thread is running"
        return ""

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> NoReturn:
        hazard = self.hazard(session.config) if session.items else "the test was not collected"
        if hazard:
            record("error", message=hazard)
            os._exit(1)
        sys.stdout.flush()
        gc.freeze()
        chance = random.getstate()
        with open(GO, "rb", buffering=0) as go, open(BELL, "wb", buffering=0) as bell:
            while bell.write(b".") and go.read(1):
                child = quiet_fork()
                if child == 0:
                    go.close()
                    bell.close()
                    self.attempt(session, chance)
                status = os.waitpid(child, 0)[1]
                if os.WIFSIGNALED(status):
                    if os.WTERMSIG(status) != signal.SIGKILL:
                        signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
                    os.kill(os.getpid(), os.WTERMSIG(status))
                if os.WEXITSTATUS(status) != FORK_DONE:
                    os._exit(os.WEXITSTATUS(status))
        os._exit(0)

    def attempt(self, session: pytest.Session, chance: tuple[Any, ...]) -> NoReturn:
        code = 1
        try:
            items = session.items
            if isinstance(self.journal, Provoked):
                items = self.journal.line_up(chance)
            else:
                self.chance.renew(chance, None)
            for item, following in zip(items, [*items[1:], None]):
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            code = FORK_DONE
        finally:
            os._exit(code)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    journal = WholeRun(early_config) if WANTED else Provoked() if LINEUP else OneTest()
    early_config.pluginmanager.register(journal)
    if GO:
        early_config.pluginmanager.register(Forker(journal))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, None]:
    """Turns off what would stop before a test, or move a lone one to another process."""
    in_process = () if WANTED else (("numprocesses", 0), ("dist", "no"))
    for option, off in (*in_process, ("maxfail", 0), ("stepwise", False)):
        if hasattr(config.option, option):
            setattr(config.option, option, off)
    yield
