"""go test, through the events that GOFLAGS asks for."""

from __future__ import annotations

import json
import posixpath
import re
from pathlib import Path

from .. import process
from ..model import Execution, Key, Result, Site
from .base import FLAKE_VARIABLE, HOOK_MESSAGE, Assertions, Runner, extended

PACKAGE_CLAUSE = re.compile(r"^package .*\n", re.MULTILINE)
TESTIFY_IMPORT = re.compile(r'^\t"github.com/stretchr/testify/(assert|require)"$', re.MULTILINE)


class Go(Runner):
    name = "go"
    usual_command = "go test ./..."
    test_file = re.compile(r"_test\.go$")
    declaration = re.compile(
        r"^(?P<indent>)func (?P<name>Test\w+)\(t \*testing\.T\) \{\n", re.MULTILINE
    )

    def __init__(self, package_folders: dict[str, str] | None = None) -> None:
        self.package_folders = package_folders or {}

    def in_checkout(self, root: Path) -> Runner:
        return Go(_package_folders(root))

    def observe(
        self, command: list[str], root: Path, variables: dict[str, str], reports: Path
    ) -> Result:
        done = process.run(command, root, {**variables, **extended("GOFLAGS", "-json -count=1")})
        executions = []
        for line in done.stdout.splitlines():
            event = json.loads(line) if line.startswith('{"') else {}
            if "Test" in event and event["Action"] in ("pass", "fail"):
                key = Key(self._folder_of(event["Package"]), event["Test"])
                executions.append(Execution(key, event["Action"] == "pass"))
        return Result(done.returncode, executions, done.stdout + done.stderr)

    def key(self, test_id: str) -> Key:
        path, _, name = test_id.partition("::")
        # flakelab knows a test that no file declares by its package.
        is_file = path.endswith("_test.go")
        return Key((posixpath.dirname(path) or ".") if is_file else self._folder_of(path), name)

    def _folder_of(self, package: str) -> str:
        return self.package_folders.get(package, package)

    def with_assertions(self, site: Site, assertions: Assertions) -> str:
        testify = TESTIFY_IMPORT.search(site.source)
        if testify:
            check = testify[1] + '.Equal(t, "", VALUE)'
        else:
            check = 'if VALUE != "" { t.Fatalf("got %q, want nothing", VALUE) }'
        source = site.with_lines_inside(
            [
                f'trialFirst := trialos.Getenv("{FLAKE_VARIABLE}")',
                f'trialSecond := "{assertions.second_value}"',
                *assertions.padding("//"),
                check.replace("VALUE", "trialFirst"),
                check.replace("VALUE", "trialSecond"),
            ]
        )
        return PACKAGE_CLAUSE.sub(r'\g<0>\nimport trialos "os"\n', source, count=1)

    def with_broken_set_up(self, site: Site) -> str:
        return f'{site.source}\nfunc init() {{ panic("{HOOK_MESSAGE}") }}\n'

    def with_broken_teardown(self, site: Site, root: Path) -> str:
        fault = f'panic("{HOOK_MESSAGE}")'
        neighbours = (root / site.path).parent.glob("*_test.go")
        if any(b"func TestMain(" in file.read_bytes() for file in neighbours):
            return site.with_lines_inside([f"t.Cleanup(func() {{ {fault} }})"])
        return f"{site.source}\nfunc TestMain(m *testing.M) {{ m.Run(); {fault} }}\n"


def _package_folders(root: Path) -> dict[str, str]:
    listing = process.run(["go", "list", "-e", "-f", "{{.ImportPath}} {{.Dir}}", "./..."], root)
    rows = (line.split(" ", 1) for line in listing.stdout.splitlines())
    return {package: posixpath.relpath(folder, root) for package, folder in rows}
