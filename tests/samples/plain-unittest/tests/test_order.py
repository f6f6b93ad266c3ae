import random
import unittest

import till

random.seed(7)
FIRST_DRAW = random.Random(7).random()


class Order(unittest.TestCase):
    def test_loads_rates(self):
        till.RATES["EUR"] = 2

    def test_needs_rates(self):
        self.assertIn("EUR", till.RATES)

    def test_seeded_at_import(self):
        self.assertEqual(random.random(), FIRST_DRAW)
