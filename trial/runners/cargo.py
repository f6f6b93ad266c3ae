"""cargo test, through the harness's log file, which is all that stable Rust offers."""

from __future__ import annotations

import re
from pathlib import Path

from .. import process
from ..model import Execution, Key, Result, Site
from .base import FLAKE_VARIABLE, HOOK_MESSAGE, Assertions, Runner, without_namesake_number

# The harness ends its warning that the option is deprecated without a newline.
LOG_LINE = re.compile(r"(^|is deprecated)(?P<outcome>ok|failed):? (?P<name>.+)$", re.MULTILINE)
DOCTEST_IN_LOG = re.compile(r"(?P<path>\S+) - .*\(line \d+\)")
# This lets the planted code compile in a crate that is `no_std`.
IMPORT = "extern crate std as trial_std;"


class Cargo(Runner):
    name = "cargo"
    usual_command = "cargo test"
    test_file = re.compile(r"\.rs$")
    declaration = re.compile(r"^(?P<indent> *)#\[test\]\n *fn (?P<name>\w+)\(\) \{\n", re.MULTILINE)

    def observe(
        self, command: list[str], root: Path, variables: dict[str, str], reports: Path
    ) -> Result:
        # Each test binary would overwrite a real file, but they all add to a pipe.
        separator = [] if "--" in command else ["--"]
        done = process.run([*command, *separator, "--logfile", "/dev/stderr"], root, variables)
        executions = [
            Execution(_key_in_log(line["name"]), line["outcome"] == "ok")
            for line in LOG_LINE.finditer(done.stderr)
        ]
        return Result(done.returncode, executions, done.stdout + done.stderr)

    def key(self, test_id: str) -> Key:
        if "(doc)" in test_id:
            return Key(test_id.partition("::")[0], "(doc)")
        return Key("", without_namesake_number(test_id).rpartition("::")[2])

    def with_assertions(self, site: Site, assertions: Assertions) -> str:
        return site.with_lines_inside(
            [
                IMPORT,
                f'let trial_first = trial_std::env::var("{FLAKE_VARIABLE}").unwrap_or_default();',
                f'let trial_second = "{assertions.second_value}";',
                *assertions.padding("//"),
                'trial_std::assert_eq!(trial_first, "");',
                'trial_std::assert_eq!(trial_second, "");',
            ]
        )

    def with_broken_set_up(self, site: Site) -> str:
        return site.with_lines_inside(
            [f'fn trial_set_up() {{ panic!("{HOOK_MESSAGE}") }}', "trial_set_up();"]
        )

    def with_broken_teardown(self, site: Site, root: Path) -> str:
        return site.with_lines_inside(
            [
                "struct TrialGuard;",
                f'impl Drop for TrialGuard {{ fn drop(&mut self) {{ panic!("{HOOK_MESSAGE}") }} }}',
                "let _trial_guard = TrialGuard;",
            ]
        )


def _key_in_log(name: str) -> Key:
    """The log names a doctest's file, but of another test only its modules and function."""
    doctest = DOCTEST_IN_LOG.search(name)
    if doctest:
        return Key(doctest["path"], "(doc)")
    return Key("", re.split(r"::| ", name)[-1])
