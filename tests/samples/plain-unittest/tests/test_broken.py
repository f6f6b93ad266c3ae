import unittest

import not_installed


class Broken(unittest.TestCase):
    def test_never(self):
        pass
