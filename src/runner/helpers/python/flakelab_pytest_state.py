"""Tells a state watch what pytest is about to do."""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest
from flakelab_journal import real_path
from flakelab_state_values import Origin, origin_of

if TYPE_CHECKING:
    from flakelab_conditions import Arrangement
    from flakelab_state import StateWatch


class StateEvents:
    """Its wrappers are the outermost, so that it does not see what pytest does around a test."""

    def __init__(self, watch: StateWatch, arrangement: Arrangement[pytest.Item]) -> None:
        self.watch = watch
        self.arrangement = arrangement
        self.open_fixtures = 0

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        if isinstance(collector, pytest.File):
            path = getattr(collector, "path", None) or collector.fspath
            self.watch.before_loading(real_path(path))
        yield
        self.watch.look_away()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        self.watch.before_test(is_judged=item is self.arrangement.first_judged)
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[object], request: pytest.FixtureRequest
    ) -> Generator[None, Any, None]:
        if not self.is_shared_with_judged_test(fixturedef, request):
            yield
            return
        self.watch.look_away()
        self.open_fixtures += 1
        set_up = yield
        self.open_fixtures -= 1
        if self.open_fixtures == 0:
            self.watch.watch()
        if set_up.excinfo is None:
            self.watch.add_shared_value(f"<fixture {fixturedef.argname}>", set_up.get_result())

    def is_shared_with_judged_test(
        self, fixture: pytest.FixtureDef[object], request: pytest.FixtureRequest
    ) -> bool:
        judged = self.arrangement.first_judged
        if judged is None or fixture.scope == "function":
            return False
        if request.node.nodeid not in [node.nodeid for node in judged.listchain()[:-1]]:
            return False
        # A plugin may ask for its fixtures as the test runs, as pytest-django does for a database.
        is_plugins = origin_of(str(getattr(fixture.func, "__module__", ""))) is not Origin.PROJECT
        return is_plugins or fixture.argname in getattr(judged, "fixturenames", ())
