import datetime
import fcntl
import random
import time

import state

SEEN = []


def test_not_both():
    assert not {"red", "green"} <= state.FLAGS


def test_not_loaded():
    assert "loaded" not in state.FLAGS


def test_has_user():
    assert "user" in state.FLAGS


class TestLog:
    def test_once(self):
        SEEN.append(1)
        assert len(SEEN) == 1


def test_first_of_set():
    assert next(iter({"a", "b", "c"})) != "b"


def test_draw():
    assert random.random() > 0.3


def test_leap():
    today = datetime.date.today()
    assert today.replace(year=today.year + 1) > today


def test_lock():
    with open("shared.lock", "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.3)
