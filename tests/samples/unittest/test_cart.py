import random
import unittest


class Cart(unittest.TestCase):
    def test_coin(self):
        self.assertLess(random.random(), 0.5)

    def test_adds(self):
        pass

    @unittest.skip("no carrier")
    def test_ships(self):
        pass


class Wishlist(unittest.TestCase):
    def test_adds(self):
        self.fail("the namesake")
