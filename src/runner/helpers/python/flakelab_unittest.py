"""`python -m unittest`, with the tests that flakelab asks for."""

from __future__ import annotations

import os
import sys
import unittest

from flakelab_unittest_plans import make_plan


class Program(unittest.TestProgram):
    """Reads unittest's own arguments. Its exit code leaves out the failures in the journal."""

    def __init__(self, files: list[str], arguments: list[str]) -> None:
        self.plan = make_plan()
        self.files = files
        sys.argv[:] = ["python -m unittest", *arguments]
        super().__init__(module=None, exit=False)

    def createTests(
        self, from_discovery: bool = False, Loader: unittest.TestLoader | None = None
    ) -> None:
        def load_all() -> unittest.TestSuite:
            super(Program, self).createTests(from_discovery, Loader)
            return unittest.TestSuite([vars(self)["test"]])

        if from_discovery:
            # Discovery does this before it imports anything.
            top = os.path.abspath(vars(self)["top"] or vars(self)["start"])
            if os.path.isdir(top) and top not in sys.path:
                sys.path.insert(0, top)
        loader = unittest.defaultTestLoader
        loader.testNamePatterns = self.testNamePatterns or None
        self.plan.load(self.files, loader.loadTestsFromNames, load_all)

    def runTests(self) -> None:
        self.plan.run(self.run_suite)

    def run_suite(self, suite: unittest.TestSuite) -> unittest.TestResult:
        vars(self)["test"] = suite
        super().runTests()
        return self.result


def main(files: list[str], arguments: list[str]) -> None:
    Program(files, arguments)
