"""Never time.sleep(1) here."""
import asyncio
import random
import time as clock
from datetime import date, datetime, timedelta
from time import monotonic, sleep
from unittest import mock

import numpy as np
import pytest
from freezegun import freeze_time

NO_WAIT = 0


@pytest.fixture
def server():
    sleep(0.5)  # => hard-sleep


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr(clock, "sleep", lambda _: None)


def pause(seconds):
    sleep(seconds)


async def test_waits(job, items):
    clock.sleep(1)  # => hard-sleep
    await asyncio.sleep(0.1)  # => hard-sleep
    await asyncio.sleep(NO_WAIT)
    for item in items:
        sleep(0.1)  # => hard-sleep
        for part in item:
            break
    while not job.done:
        sleep(0.1)
    for _ in range(9):
        if job.done:
            break
        sleep(0.1)

    def slow_stub():
        sleep(2)  # => hard-sleep low

    with mock.patch("time.sleep"):
        clock.sleep(9)
    clock.sleep(9)  # => hard-sleep


def test_patched_by_a_fixture(no_waiting):
    clock.sleep(60)


def test_shadowed(sleep, random):
    sleep(1)
    random.choice("ab")


def test_draws():
    random.random()  # => unseeded-random
    random.seed(1)
    random.random()
    np.random.rand(3)  # => unseeded-random
    np.random.default_rng(2).random()
    np.random.default_rng().random()  # => unseeded-random
    random.Random(clock.time())  # => unseeded-random


class TestSeeded:
    def setup_method(self):
        random.seed(7)

    def test_draws(self):
        random.choice("ab")


class TestClock:
    def test_bounds(self, work):
        start = monotonic()
        work()
        elapsed = monotonic() - start
        assert elapsed >= 0.1
        assert elapsed < 0.2  # => time-dependency
        assert 0.1 < elapsed < 0.2  # => time-dependency
        self.assertGreater(elapsed, 0.1)
        self.assertGreater(0.2, elapsed)  # => time-dependency
        assert work.done, f"after {elapsed}"

    def test_today(self, receipt):
        today = date.today()
        assert receipt.day == today  # => time-dependency
        assert receipt.name == f"r-{datetime.now():%H%M}"  # => time-dependency
        assert receipt.expires > datetime.now() + timedelta(hours=1)  # => time-dependency
        assert receipt.created <= datetime.now()
        assert receipt.render(datetime.now()) == "ok"

    def test_round_trip(self, make):
        now = datetime.now()
        assert make(now).created == now

    @freeze_time("2024-01-01")
    def test_frozen(self, receipt):
        assert receipt.day == date.today()


@mock.patch("a.b")
@mock.patch("a.c")
def test_mocked(b, c, mocker):  # => over-mock
    b.return_value = 1
    c.side_effect = OSError
    d, e = mock.Mock(), mock.MagicMock()
    mocker.patch("a.d", d)
    mocker.patch.object(e, "f")
