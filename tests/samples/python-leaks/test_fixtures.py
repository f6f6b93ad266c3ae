import os

import pytest


@pytest.fixture(scope="session")
def shelf():
    os.environ["SHOP_SHELF"] = "open"
    return {"tea": 1}


@pytest.fixture(scope="session")
def sale():
    os.environ["SHOP_SALE"] = "on"


def test_has_tea(shelf):
    assert (shelf, os.environ["SHOP_SHELF"], os.environ.get("SHOP_SALE")) == ({"tea": 1}, "open", None)


def test_sells_out(shelf, sale):
    shelf["tea"] = 0
