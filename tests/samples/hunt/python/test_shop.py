import os
import tempfile
import time
import unittest

RATE = [1]
OPENED = []


class Shop(unittest.TestCase):
    def test_a_victim(self):
        self.assertEqual(RATE, [1])

    def test_b_cleaner(self):
        RATE[0] = 1

    def test_c_polluter(self):
        RATE[0] = 2

    def test_d_once(self):
        OPENED.append("door")
        self.assertEqual(len(OPENED), 1)

    def test_e_broken(self):
        self.assertEqual(1 + 1, 3)

    def test_f_zoned(self):
        self.assertEqual(time.localtime(5 * 3600).tm_mday, 1)

    def test_g_new_file_is_fresh(self):
        with tempfile.NamedTemporaryFile() as file:
            self.assertLess(time.time() - os.path.getmtime(file.name), 30 * 86400)
