import logging
import os
import random
import socket
import sys
import tempfile
import threading
import unittest
from unittest import mock

from shop import till
from shop.till import OPTIONS

ROOT = os.getcwd()
FIRST_DRAW_OF_SEED_7 = random.Random(7).random()


def poll():
    threading.Event().wait()


class LeakTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.guests = []

    def test_leaves_much(self):
        os.environ["SHOP_BACKEND"] = "cloud"
        from shop import backend, late

        del os.environ["SHOP_BACKEND"]
        late.RATES["EUR"] = 2
        os.environ["SHOP_REGION"] = "antarctica"
        till.region()
        till.TOKEN = "key=" + os.environ["SHOP_REGION"]
        till.CURRENCY = "EUR"
        OPTIONS["limits"]["items"] = 0
        OPTIONS["tags"].add("sale")
        till.CURRENT.user = "guest"
        till.LAZY.append(till.Proxy())
        till.MAIN.drawer.coins.append(5)
        till.Till.only = till.Till()
        till.basket().append("tea")
        till.next_number()
        self.guests.append("guest")
        sys.argv.append("--sale")
        sys.path.append("/plugins")
        sys.modules["printer"] = mock.Mock()
        logging.getLogger("shop").setLevel(logging.ERROR)
        socket.setdefaulttimeout(3)
        random.seed(7)
        threading.Thread(target=poll, daemon=True).start()
        with open("prices.csv", "a") as prices:
            prices.write("tea,2\n")
        os.makedirs(os.path.join(tempfile.gettempdir(), "receipts", "today"))
        os.chdir("shop")
        mock.patch.object(till.Till, "total").start()
        mock.patch("socket.gethostname").start()

    def test_leaves_nothing(self):
        with mock.patch.object(till, "CURRENCY", "EUR"):
            random.random()

    def test_needs_a_clean_start(self):
        from shop import backend, late

        self.assertEqual((backend.BACKEND, late.RATES), ("disk", {"EUR": 1}))
        self.assertEqual((till.region(), till.CURRENCY, till.TOKEN), ("eu", "USD", None))
        self.assertEqual(OPTIONS, {"limits": {"items": 10}, "tags": set()})
        self.assertEqual((vars(till.CURRENT), len(till.LAZY), till.Proxy.woken), ({}, 1, False))
        self.assertEqual((till.MAIN.drawer.coins, till.Till.only, till.MAIN.total()), ([], None, 0))
        self.assertEqual((till.basket(), till.next_number(), self.guests), ([], 1, []))
        self.assertFalse("--sale" in sys.argv or "/plugins" in sys.path or "printer" in sys.modules)
        self.assertEqual((logging.getLogger("shop").level, socket.getdefaulttimeout()), (0, None))
        self.assertNotEqual(random.random(), FIRST_DRAW_OF_SEED_7)
        self.assertIsInstance(socket.gethostname(), str)
        self.assertEqual(os.getcwd(), ROOT)
        self.assertFalse(os.path.exists(os.path.join(tempfile.gettempdir(), "receipts")))
        with open("prices.csv") as prices:
            self.assertEqual(prices.read(), "name,price\n")
