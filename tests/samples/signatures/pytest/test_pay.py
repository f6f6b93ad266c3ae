import os

import pytest

MOOD = os.environ.get("MOOD", "")
VALUE = os.environ.get("VALUE", "")


@pytest.fixture
def gateway():
    yield
    if MOOD == "twice":
        raise OSError("the gateway is still open")


def check(got, want):
    assert got == want


def status(is_bad):
    if MOOD == "throw":
        return int("none")
    return 500 + len(VALUE) if is_bad else 200


def test_pay(gateway):
    if MOOD == "raise":
        raise TimeoutError(f"bucket {VALUE} was not ready")
    print("paying for", VALUE)
    check(status(MOOD in ("flake", "twice")), 200)
    check(status(MOOD == "other"), 200)
