import doctest
import os
import random
import signal
import unittest

import till

DRAWN_AT_IMPORT = random.random()


class Traps(unittest.TestCase):
    def test_coin(self):
        self.assertLess(random.random(), 0.5)

    def test_drawn_at_import(self):
        self.assertLess(DRAWN_AT_IMPORT, 0.5)

    def test_adds(self):
        pass

    def test_adds_twice(self):
        self.assertEqual(1 + 1, 4)

    def test_sizes(self):
        for size in (1, 2, 3):
            with self.subTest(size=size):
                self.assertLess(size, 2)

    def test_some_sizes(self):
        for size in (1, 2):
            with self.subTest(size=size):
                if size == 2:
                    self.skipTest("too large")

    @unittest.skip("no carrier")
    def test_ships(self):
        pass

    @unittest.expectedFailure
    def test_known_bug(self):
        self.fail("known")

    @unittest.expectedFailure
    def test_mended_bug(self):
        pass

    def test_leaves_a_rate(self):
        self.assertEqual(till.RATES, {})
        till.RATES["left"] = 1

    def test_exits(self):
        os._exit(0)

    def test_crashes(self):
        os.kill(os.getpid(), signal.SIGSEGV)


class NoServer(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise ConnectionError("no server")

    def test_asks(self):
        pass


class Untidy(unittest.TestCase):
    @classmethod
    def tearDownClass(cls):
        raise OSError("cannot tidy up")

    def test_sweeps(self):
        pass


def load_tests(loader, tests, pattern):
    tests.addTests(doctest.DocTestSuite(till))
    return tests
