"""`manage.py test`, with the tests that flakelab asks for.

Django is told to use `flakelab_django.Runner`, which is made on top of the project's own runner.
"""

from __future__ import annotations

import os
import runpy
import sys
import unittest
from argparse import ArgumentParser
from typing import Any

from flakelab_django_databases import Databases, drop_leftovers
from flakelab_journal import RUNS_ALONE
from flakelab_unittest_plans import make_plan

# flakelab starts one last process with this set, which runs no test.
CLEANS_UP = bool(os.environ.pop("FLAKELAB_CLEAN_UP", ""))
PLAN = make_plan()


class Steering:
    """Comes before the project's runner among the bases of the one that Django is given."""

    files: list[str] = []
    # The class that `--testrunner` named, which Django prefers to the setting.
    own_runner: str | None = None
    keepdb: bool
    reorder_by: tuple[type, ...]

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.interactive = False
        self.failfast = False
        # Django's workers would send their results past the journal.
        self.parallel = 1
        self.own_databases = Databases()
        if self.files and RUNS_ALONE:
            # A test that is asked for by name runs whatever its tags.
            self.tags: set[str] = set()
            self.exclude_tags: set[str] = set()

    def project_runner(self) -> Any:
        return super()

    def run_tests(self, *arguments: Any, **options: Any) -> Any:
        if CLEANS_UP:
            return drop_leftovers()
        return self.project_runner().run_tests(*arguments, **options)

    def build_suite(self, test_labels: Any = None, *rest: Any, **options: Any) -> Any:
        def load(labels: Any) -> Any:
            return self.project_runner().build_suite(labels, *rest, **options)

        PLAN.rank = self.rank
        PLAN.load(self.files, load, lambda: load(test_labels))
        # Django looks through this suite for the databases that it has to make.
        return unittest.TestSuite(test.case for test in PLAN.tests)

    def rank(self, case: unittest.TestCase) -> int:
        """Django promises to run every `TestCase` before any test that empties the tables."""
        kinds = [*self.reorder_by, object]
        return next(rank for rank, kind in enumerate(kinds) if isinstance(case, kind))

    def setup_databases(self, **options: Any) -> Any:
        if not self.keepdb:
            self.own_databases.rename(options.get("aliases"))
        old_names = self.project_runner().setup_databases(**options)
        self.own_databases.note_set_up(options.get("aliases"))
        return old_names

    def run_suite(self, _suite: unittest.TestSuite, **options: Any) -> unittest.TestResult:
        def run(suite: unittest.TestSuite) -> Any:
            self.own_databases.restore()
            return self.project_runner().run_suite(suite, **options)

        if PLAN.forker:
            self.own_databases.save()
        return PLAN.run(run, self.own_databases.tidy_up)

    def suite_result(self, suite: Any, result: unittest.TestResult, **options: Any) -> int:
        """Leaves out the failures in the journal, so that they cannot hide another reason."""
        journaled = len(result.failures) + len(result.errors) + len(result.unexpectedSuccesses)
        counted: int = self.project_runner().suite_result(suite, result, **options) or 0
        return max(0, counted - journaled)


def __getattr__(name: str) -> type:
    """Makes `Runner` when Django asks for it, since only then can the settings be read."""
    if name != "Runner":
        raise AttributeError(name)
    from django.conf import settings
    from django.test.utils import get_runner

    own_runner = get_runner(settings, Steering.own_runner)
    if not hasattr(own_runner, "build_suite"):
        sys.exit(
            f"error: the test runner {own_runner.__name__} is no DiscoverRunner. "
            "Set runner.use or runner.command in .flakelab/config.yml"
        )
    return type(own_runner.__name__, (Steering, own_runner), {})


def main(files: list[str], arguments: list[str]) -> None:
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--testrunner")
    known, (program, command, *others) = parser.parse_known_args(arguments)
    Steering.files = files
    Steering.own_runner = known.testrunner
    sys.argv[:] = [program, command, f"--testrunner={__name__}.Runner", *others]
    if program.endswith(".py"):
        runpy.run_path(os.path.abspath(program), run_name="__main__")
    else:
        runpy.run_module(program, run_name="__main__", alter_sys=True)
