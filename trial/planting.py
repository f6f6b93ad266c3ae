"""Finds the tests in which faults can be planted, and undoes each change."""

from __future__ import annotations

import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import process
from .model import Result, Site
from .runners.base import Runner


def candidates(root: Path, runner: Runner, whole: Result, seed: int) -> list[Site]:
    """The declarations that are named like a test which passed, in an order drawn from the seed."""
    passed_names = "\n".join(key.name for key in whole.keys(passed=True))
    sites = []
    for path in process.git(root, "ls-files", "-z").split("\0"):
        file = root / path
        if not runner.test_file.search(path) or file.is_symlink() or not file.is_file():
            continue
        try:
            source = file.read_text(encoding="utf-8")
        except UnicodeDecodeError:
            continue
        for found in runner.declaration.finditer(source):
            if found["name"] in passed_names:
                sites.append(Site(path, found["name"], source, found["indent"], *found.span()))
    random.Random(seed).shuffle(sites)
    return sites


@contextmanager
def restoring(file: Path) -> Iterator[None]:
    """Puts the file back as it was. If it or its folder did not exist, they are removed."""
    had_folder = file.parent.exists()
    content = file.read_bytes() if file.exists() else None
    try:
        yield
    finally:
        if content is None:
            file.unlink(missing_ok=True)
        else:
            file.write_bytes(content)
        if not had_folder and file.parent.exists() and not any(file.parent.iterdir()):
            file.parent.rmdir()


@contextmanager
def planted(file: Path, source: str) -> Iterator[None]:
    with restoring(file):
        file.write_text(source, encoding="utf-8")
        yield
