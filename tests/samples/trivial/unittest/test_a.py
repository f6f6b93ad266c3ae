import unittest


class Trivial(unittest.TestCase):
    def test_passes(self):
        pass
