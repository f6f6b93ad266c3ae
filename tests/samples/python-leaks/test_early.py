import unittest

from shop import late

late.RATES["EUR"] = 3


class EarlyTest(unittest.TestCase):
    def test_undoes_what_loading_did(self):
        late.RATES["EUR"] = 1
