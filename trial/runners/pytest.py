"""pytest, through the JUnit report that PYTEST_ADDOPTS asks for."""

from __future__ import annotations

import re
import shlex
from pathlib import Path

from .. import process
from ..model import Execution, Key, Result, Site
from .base import FLAKE_VARIABLE, HOOK_MESSAGE, Assertions, Runner, extended, junit_cases


class Pytest(Runner):
    name = "pytest"
    usual_command = "pytest"
    test_file = re.compile(r"(^|/)test_[^/]*\.py$|_test\.py$")
    declaration = re.compile(
        r"^(?P<indent> *)(async )?def (?P<name>test\w*)\(.*\)( -> None)?:\n", re.MULTILINE
    )

    def observe(
        self, command: list[str], root: Path, variables: dict[str, str], reports: Path
    ) -> Result:
        report = reports / "junit.xml"
        # With this root, class names start at the repository's root, as flakelab's paths do.
        options = shlex.join([f"--junitxml={report}", f"--rootdir={root}"])
        done = process.run(command, root, {**variables, **extended("PYTEST_ADDOPTS", options)})
        cases = junit_cases(report) if report.exists() else iter([])
        executions = [Execution(Key(place, name), passed) for place, name, passed in cases]
        return Result(done.returncode, executions, done.stdout + done.stderr)

    def key(self, test_id: str) -> Key:
        function, bracket, parameters = test_id.partition("[")
        path, *names = function.split("::")
        module = re.sub(r"\.py$", "", path).replace("/", ".")
        *place, name = [module, *names]
        return Key(".".join(place), name + bracket + parameters)

    def with_assertions(self, site: Site, assertions: Assertions) -> str:
        return site.with_lines_inside(
            [
                f'trial_first = __import__("os").environ.get("{FLAKE_VARIABLE}", "")',
                f'trial_second = "{assertions.second_value}"',
                *assertions.padding("#"),
                'assert trial_first == ""',
                'assert trial_second == ""',
            ]
        )

    def with_broken_set_up(self, site: Site) -> str:
        return _with_fixture(site, [f'raise RuntimeError("{HOOK_MESSAGE}")'])

    def with_broken_teardown(self, site: Site, root: Path) -> str:
        return _with_fixture(site, ["yield", f'raise RuntimeError("{HOOK_MESSAGE}")'])


def _with_fixture(site: Site, body: list[str]) -> str:
    lines = [
        site.source,
        '@__import__("pytest").fixture(scope="module", autouse=True)',
        "def trial_fixture():",
        *(f"    {line}" for line in body),
    ]
    return "\n".join(lines) + "\n"
