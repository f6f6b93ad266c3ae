"""Maven, through the reports that Surefire and Failsafe always write."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from .. import process
from ..model import Execution, Key, Result, Site
from .base import FLAKE_VARIABLE, HOOK_MESSAGE, Assertions, Runner, junit_cases


class Maven(Runner):
    name = "maven"
    usual_command = "mvn --batch-mode verify"
    test_file = re.compile(r"(^|/)src/test/.*\.java$")
    declaration = re.compile(
        r"^(?P<indent>[ \t]*)@Test\n\s*(public )?void (?P<name>\w+)\(\).*\{\n", re.MULTILINE
    )

    def observe(
        self, command: list[str], root: Path, variables: dict[str, str], reports: Path
    ) -> Result:
        earlier = _report_times(root)
        done = process.run(command, root, variables)
        executions = [
            Execution(_key(name), passed)
            for report, written in _report_times(root).items()
            if written != earlier.get(report)
            for _, name, passed in junit_cases(report)
        ]
        return Result(done.returncode, executions, done.stdout + done.stderr)

    def key(self, test_id: str) -> Key:
        return _key(re.split(r"[\[(]", test_id)[0].rpartition("::")[2])

    def with_assertions(self, site: Site, assertions: Assertions) -> str:
        check = f"{_framework(site).assertions}.assertEquals"
        return site.with_lines_inside(
            [
                f'String trialFirst = System.getenv().getOrDefault("{FLAKE_VARIABLE}", "");',
                f'String trialSecond = "{assertions.second_value}";',
                *assertions.padding("//"),
                f'{check}("", trialFirst);',
                f'{check}("", trialSecond);',
            ]
        )

    def with_broken_set_up(self, site: Site) -> str:
        return _with_hook(site, _framework(site).before)

    def with_broken_teardown(self, site: Site, root: Path) -> str:
        return _with_hook(site, _framework(site).after)


class Framework(NamedTuple):
    assertions: str
    before: str
    after: str


def _framework(site: Site) -> Framework:
    if "org.junit.jupiter" in site.source:
        api = "org.junit.jupiter.api"
        return Framework(f"{api}.Assertions", f"{api}.BeforeAll", f"{api}.AfterAll")
    if "org.testng" in site.source:
        api = "org.testng.annotations"
        return Framework("org.testng.Assert", f"{api}.BeforeClass", f"{api}.AfterClass")
    return Framework("org.junit.Assert", "org.junit.BeforeClass", "org.junit.AfterClass")


def _with_hook(site: Site, annotation: str) -> str:
    """Adds the hook at the end of the outermost class, where a static method is always allowed."""
    end = site.source.rindex("}")
    lines = [
        "",
        f"@{annotation}",
        "public static void trialHook() {",
        f'{site.indent}throw new IllegalStateException("{HOOK_MESSAGE}");',
        "}",
    ]
    hook = "".join(f"{site.indent}{line}".rstrip() + "\n" for line in lines)
    return site.source[:end] + hook + site.source[end:]


def _report_times(root: Path) -> dict[Path, int]:
    return {report: report.stat().st_mtime_ns for report in root.glob("**/*-reports/TEST-*.xml")}


def _key(name: str) -> Key:
    """The method alone: versions of Surefire differ on the class of an inherited or nested one."""
    return Key("", re.split(r"[\[({ ]", name)[0])
