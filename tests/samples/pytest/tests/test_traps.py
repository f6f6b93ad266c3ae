import os
import random
import signal
import time

import pytest

AT_IMPORT = random.random()


def test_coin():
    assert random.random() < 0.5


def test_drawn_at_import():
    assert AT_IMPORT < 0.5


def test_adds():
    print("FAILED tests/test_traps.py::test_adds")


def test_adds_twice():
    assert 1 + 1 == 4


@pytest.mark.parametrize("text", ["a b/c::d]", "héllo", "bad"])
def test_param(text):
    assert text != "bad"


class TestCart:
    def test_adds(self):
        raise OSError("no cart")


@pytest.mark.skip(reason="needs a reader")
def test_skipped():
    pass


@pytest.mark.xfail
def test_expected_failure():
    raise ValueError


@pytest.fixture
def bad_teardown():
    yield
    raise RuntimeError("cannot clean up")


def test_teardown(bad_teardown):
    pass


def test_exits():
    os._exit(0)


def test_crashes():
    os.kill(os.getpid(), signal.SIGSEGV)


def test_hangs():
    time.sleep(600)


EXECUTIONS = []


@pytest.mark.flaky(reruns=3)
def test_retried():
    EXECUTIONS.append(1)
    assert len(EXECUTIONS) > 1
