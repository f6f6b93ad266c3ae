import os
import unittest

from django.conf import settings
from django.test import SimpleTestCase, TestCase

from shop.models import Order


class OrderTest(TestCase):
    def test_first_order(self):
        self.assertEqual(Order.objects.create().pk, 1)

    def test_dies(self):
        if "SHOP_DIES" in os.environ:
            os._exit(0)


class Committing(unittest.TestCase):
    """Nothing rolls its row back, so it passes only in a database that no other attempt has used."""

    databases = {"default"}

    def test_leaves_a_row(self):
        Order.objects.create()
        self.assertEqual(Order.objects.count(), 1)


class ShopTest(SimpleTestCase):
    def test_is_open(self):
        self.assertTrue(settings.IS_OPEN)

    def test_pays(self):
        self.assertNotIn("SHOP_REFUSES", os.environ)

    def _post_teardown(self):
        super()._post_teardown()
        if self._testMethodName == "test_pays" and "SHOP_LEAKS" in os.environ:
            raise RuntimeError("leaked after the test")
