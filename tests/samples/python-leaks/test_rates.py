import unittest

from shop import late

RATE_AT_IMPORT = late.RATES["EUR"]


class RateTest(unittest.TestCase):
    def test_rate(self):
        self.assertEqual((RATE_AT_IMPORT, late.RATES["EUR"]), (1, 1))
