"""cargo-nextest, through its status lines, and then the doctests, which it leaves to cargo test."""

from __future__ import annotations

import re
from pathlib import Path

from .. import process
from ..model import Execution, Key, Result
from .cargo import Cargo

# Of a test that is retried, each try has a line. A later one is counted as another execution.
STATUS_LINE = re.compile(
    r"^ *(TRY \d+ )?(?P<status>PASS|LEAK|FAIL|SIG\w+|ABORT|TIMEOUT) \[[^\]]*\] "
    r"(\([^)]*\) )?\S+ (?P<name>.+)$",
    re.MULTILINE,
)
EVERY_RESULT_ONCE = ["--status-level=pass", "--final-status-level=none", "--color=never"]


class Nextest(Cargo):
    name = "nextest"
    usual_command = "cargo nextest run --workspace --no-fail-fast"

    def observe(
        self, command: list[str], root: Path, variables: dict[str, str], reports: Path
    ) -> Result:
        done = process.run([*command, *EVERY_RESULT_ONCE], root, variables)
        executions = [
            Execution(Key("", line["name"].rpartition("::")[2]), line["status"] in ("PASS", "LEAK"))
            for line in STATUS_LINE.finditer(done.stderr)
        ]
        doctests = super().observe(
            ["cargo", "test", "--workspace", "--doc"], root, variables, reports
        )
        return Result(
            done.returncode or doctests.exit_code,
            executions + doctests.executions,
            done.stdout + done.stderr + doctests.log,
        )
