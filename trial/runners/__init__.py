"""For each runner: how to read its own report, and how to plant faults in its tests."""

from __future__ import annotations

from .base import Runner
from .cargo import Cargo
from .go import Go
from .gradle import Gradle
from .javascript import Jest, Mocha, NodeTest, Playwright, Vitest
from .maven import Maven
from .nextest import Nextest
from .pytest import Pytest

_ALL = [
    Pytest(),
    Go(),
    Cargo(),
    Nextest(),
    Jest(),
    Vitest(),
    Mocha(),
    NodeTest(),
    Playwright(),
    Maven(),
    Gradle(),
]
RUNNERS: dict[str, Runner] = {runner.name: runner for runner in _ALL}
