import os
import random

SETTINGS = {"currency": "USD"}


def test_total():
    assert SETTINGS["currency"] == "USD"


def test_switch():
    SETTINGS["currency"] = "EUR"


def test_coin():
    is_heads = "STEADY" in os.environ or random.random() < 0.5
    assert is_heads


def test_pay():
    if os.environ.get("BUSY"):
        raise TimeoutError("the gateway is busy")
