import threading
import unittest

STATE = []
threading.Thread(target=threading.Event().wait, daemon=True).start()


class OpenShop(unittest.TestSuite):
    def run(self, result, debug=False):
        STATE.append("open")
        return super().run(result, debug)


class Wrapped(unittest.TestCase):
    def test_shop_is_open(self):
        self.assertEqual((STATE, threading.active_count()), (["open"], 2))


def load_tests(loader, tests, pattern):
    return OpenShop([tests])
