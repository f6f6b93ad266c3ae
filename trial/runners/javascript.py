"""The JavaScript runners, through the reports that NODE_OPTIONS asks for."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .. import process
from ..model import Execution, Key, Result, Site
from .base import (
    FLAKE_VARIABLE,
    HOOK_MESSAGE,
    Assertions,
    Runner,
    extended,
    without_namesake_number,
)
from .javascript_reports import Case, read_jest, read_mocha, read_node, read_playwright

HERE = Path(__file__).resolve().parent
# Jest reads options from a file's first comment, which must stay the first.
OPENING = re.compile(r"(#!.*\n)?(/\*[\s\S]*?\*/\n)?")


class JavaScript(Runner):
    usual_command = "npm test"
    test_file = re.compile(r"\.[cm]?[jt]sx?$")
    declaration = re.compile(
        r"""^(?P<indent>[ \t]*)(it|test)\((?P<quote>['"])(?P<name>.+?)(?P=quote),"""
        r".*(=>|\)) *\{\n",
        re.MULTILINE,
    )
    node_options = f'--require "{HERE / "add_reporter.cjs"}"'
    read: Callable[[Any], Iterator[Case]]
    has_expect = True
    hook_import = ""
    before: str
    after: str

    def observe(
        self, command: list[str], root: Path, variables: dict[str, str], reports: Path
    ) -> Result:
        reporting = {"TRIAL_REPORTS": str(reports), **extended("NODE_OPTIONS", self.node_options)}
        done = process.run(command, root, {**variables, **reporting})
        texts = [report.read_text(encoding="utf-8") for report in sorted(reports.iterdir())]
        executions = [
            Execution(self._key(os.path.relpath(case.file, root), case.titles), case.passed)
            for text in texts
            for case in self.read(json.loads(text))
        ]
        return Result(done.returncode, executions, "\n".join([*texts, done.stdout, done.stderr]))

    def key(self, test_id: str) -> Key:
        path, _, titles = test_id.partition("::")
        return self._key(path, [titles])

    def with_assertions(self, site: Site, assertions: Assertions) -> str:
        if self.has_expect and "expect(" in site.source:
            check = 'expect(VALUE).toBe("");'
        else:
            check = 'process.getBuiltinModule("node:assert").strictEqual(VALUE, "");'
        block = [
            f'var trialFirst = process.env.{FLAKE_VARIABLE} || "";',
            f'var trialSecond = "{assertions.second_value}";',
            *assertions.padding("//"),
            check.replace("VALUE", "trialFirst"),
            check.replace("VALUE", "trialSecond"),
        ]
        return _unchecked(site.with_lines_inside(["// prettier-ignore", "{", *block, "}"]))

    def with_broken_set_up(self, site: Site) -> str:
        return self._with_hook(site, self.before)

    def with_broken_teardown(self, site: Site, root: Path) -> str:
        return self._with_hook(site, self.after)

    def _key(self, path: str, titles: list[str]) -> Key:
        """Mocha joins titles with spaces, so every key does."""
        words = " ".join(titles).replace("::", " ").split()
        return Key(path, without_namesake_number(" ".join(words)))

    def _with_hook(self, site: Site, hook: str) -> str:
        call = f'{hook}(function () {{ throw new Error("{HOOK_MESSAGE}"); }});'
        source = site.with_lines_above(["// prettier-ignore", call])
        if self.hook_import:
            source += f"// prettier-ignore\n{self.hook_import}\n"
        return _unchecked(source)


class Jest(JavaScript):
    name = "jest"
    read = staticmethod(read_jest)
    before = "beforeAll"
    after = "afterAll"


class Vitest(JavaScript):
    name = "vitest"
    read = staticmethod(read_jest)
    hook_import = 'import { beforeAll as trialBefore, afterAll as trialAfter } from "vitest";'
    before = "trialBefore"
    after = "trialAfter"


class Mocha(JavaScript):
    name = "mocha"
    read = staticmethod(read_mocha)
    has_expect = False
    before = "before"
    after = "after"


class NodeTest(JavaScript):
    name = "node"
    node_options = (
        f"--test-reporter={(HERE / 'node_reporter.mjs').as_uri()} "
        "--test-reporter-destination=stdout"
    )
    read = staticmethod(read_node)
    has_expect = False
    before = 'process.getBuiltinModule("node:test").before'
    after = 'process.getBuiltinModule("node:test").after'

    def _key(self, path: str, titles: list[str]) -> Key:
        """Node names the file that declares a test, and flakelab the one that was run."""
        return super()._key("", titles)


class Playwright(JavaScript):
    name = "playwright"
    read = staticmethod(read_playwright)
    before = "test.beforeAll"
    after = "test.afterAll"


def _unchecked(source: str) -> str:
    """Turns off the linter and the type checker, which many test scripts run first."""
    return OPENING.sub(r"\g<0>/* eslint-disable */\n// @ts-nocheck\n", source, count=1)
