from django.conf import settings
from django.core.cache import cache
from django.test import SimpleTestCase
from django.utils import translation


class ShopTest(SimpleTestCase):
    def test_has_the_usual_settings(self):
        self.assertEqual((settings.TAX, cache.get("total")), (20, None))
        self.assertEqual(translation.get_language(), "en-us")


class TaxTest(SimpleTestCase):
    def test_lowers_the_tax(self):
        settings.TAX = 5
        cache.set("total", settings.TAX)
        translation.activate("de")
