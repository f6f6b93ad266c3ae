"""The project's own command, whose answer is the right one."""

from __future__ import annotations

import hashlib
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from . import process
from .model import Execution, Key, Result
from .runners.base import Runner


@dataclass(frozen=True)
class Oracle:
    root: Path
    runner: Runner
    command: list[str]
    answers: Path
    """A folder of earlier answers. They do not depend on flakelab, so they outlast its builds."""

    def ask(self, variables: dict[str, str]) -> Result:
        answer = self.answers / f"{self._digest(variables)}.json"
        if not answer.exists():
            result = self._run(variables)
            answer.write_text(json.dumps([result.exit_code, result.executions, result.log]))
        exit_code, rows, log = json.loads(answer.read_text())
        return Result(exit_code, [Execution(Key(*key), passed) for key, passed in rows], log)

    def _digest(self, variables: dict[str, str]) -> str:
        commit = process.git(self.root, "rev-parse", "HEAD")
        changes = process.git(self.root, "diff", "--no-ext-diff", "HEAD")
        question = [str(self.root), commit, changes, self.runner.name, self.command, variables]
        return hashlib.sha256(json.dumps(question).encode()).hexdigest()

    def _run(self, variables: dict[str, str]) -> Result:
        with tempfile.TemporaryDirectory(prefix="trial-reports-") as reports:
            return self.runner.observe(self.command, self.root, variables, Path(reports))
