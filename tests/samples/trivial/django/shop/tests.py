from django.test import TestCase


class Trivial(TestCase):
    def test_passes(self):
        pass
