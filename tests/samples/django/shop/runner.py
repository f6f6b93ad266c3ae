import os

from django.conf import settings
from django.test.runner import DiscoverRunner


class OpeningRunner(DiscoverRunner):
    def setup_test_environment(self, **options):
        super().setup_test_environment(**options)
        settings.IS_OPEN = True

    def run_tests(self, *labels, **options):
        return super().run_tests(*labels, **options) + ("SHOP_AUDIT_FAILS" in os.environ)
