import functools
import os
import threading

CURRENCY = "USD"
TOKEN = None
OPTIONS = {"limits": {"items": 10}, "tags": set()}
CURRENT = threading.local()


class Proxy:
    """Stands for a lazy object, which comparing must not wake."""

    woken = False

    def __getattribute__(self, name):
        Proxy.woken = True
        return object.__getattribute__(self, name)

    def __repr__(self):
        Proxy.woken = True
        return "proxy"


LAZY = [Proxy()]


class Drawer:
    __slots__ = ("coins",)

    def __init__(self):
        self.coins = []


class Till:
    only = None

    def __init__(self):
        self.drawer = Drawer()

    def total(self):
        return 0


MAIN = Till()


@functools.lru_cache(None)
def region():
    return os.environ.get("SHOP_REGION", "eu")


def basket(items=[]):
    return items


def numbering():
    last = 0

    def next_number():
        nonlocal last
        last += 1
        return last

    return next_number


next_number = numbering()
