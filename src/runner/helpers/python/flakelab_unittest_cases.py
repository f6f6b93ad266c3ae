"""Takes unittest's suites apart into tests, and names those."""

from __future__ import annotations

import copy
import os
import sys
import unittest
from collections.abc import Iterator

from flakelab_journal import Identity, real_path

# The loader makes up a test of one of these classes for a module that it could not import.
FAILED_IMPORT = "unittest.loader._FailedTest"
SKIPPED_IMPORT = "unittest.loader.ModuleSkipped"


class Test:
    """One test case. Unlike a case, it is equal only to itself."""

    def __init__(self, case: unittest.TestCase, suites: tuple[unittest.TestSuite, ...]) -> None:
        self.case = case
        # The suites of the project's own classes around it, outermost first.
        self.suites = suites
        self.class_name = f"{type(case).__module__}.{type(case).__qualname__}"
        self.identity = self.identify()
        self.is_repeat = False

    def identify(self) -> Identity:
        """These are the names that pytest gives the same tests."""
        if self.class_name in (FAILED_IMPORT, SKIPPED_IMPORT):
            module = self.case._testMethodName
            return Identity(find_module(module), module)
        doctest = getattr(self.case, "_dt_test", None)
        if doctest is not None:
            return Identity(real_path(doctest.filename or ""), doctest.name)
        if isinstance(self.case, unittest.FunctionTestCase):
            function = vars(self.case)["_testFunc"]
            return Identity(file_of(function.__module__), function.__name__)
        # A class may add to the method's name in its IDs, to tell parameters apart.
        _, class_name, rest = self.case.id().partition(self.class_name + ".")
        method = rest if class_name else self.case._testMethodName
        classes = type(self.case).__qualname__.replace(".", "::")
        return Identity(file_of(type(self.case).__module__), f"{classes}::{method}")

    def twin(self) -> Test:
        """The same test as a new case, so that only what it really leaves behind carries over."""
        twin = Test(copy.copy(self.case), self.suites)
        twin.is_repeat = True
        return twin


def tests_in(
    suite: unittest.TestSuite, around: tuple[unittest.TestSuite, ...] = ()
) -> Iterator[Test]:
    # A suite of another class may set things up around its tests.
    if type(suite) is not unittest.TestSuite:
        around = (*around, suite)
    for member in suite:
        if isinstance(member, unittest.BaseTestSuite):
            yield from tests_in(member, around)
        else:
            yield Test(member, around)


def file_of(module: str) -> str:
    file: str = getattr(sys.modules.get(module), "__file__", None) or module
    return real_path(file)


def find_module(module: str) -> str:
    """The file of a module that is not loaded. For a package it is empty."""
    files = (os.path.join(folder, *module.split(".")) + ".py" for folder in sys.path)
    return next((real_path(file) for file in files if os.path.isfile(file)), "")


def module_name(file: str) -> str:
    """The name under which discovery would import a file."""
    path = os.path.abspath(file)
    search_path = [os.path.abspath(folder) for folder in sys.path]
    top = os.path.dirname(path)
    while os.path.isfile(os.path.join(top, "__init__.py")) and top != os.path.dirname(top):
        top = os.path.dirname(top)
    if top not in search_path:
        # Some of the folders above it are namespace packages.
        above = [folder for folder in search_path if path.startswith(folder + os.sep)]
        top = max(above, key=len, default=os.getcwd())
    parts = os.path.splitext(os.path.relpath(path, top))[0].split(os.sep)
    return ".".join(part for part in parts if part != "__init__")
