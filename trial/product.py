"""The flakelab that is on trial."""

from __future__ import annotations

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import process
from .model import Execution, Result
from .runners.base import Runner

FAILURES = ("fail", "timeout", "fatal")


@dataclass(frozen=True)
class Run(Result):
    failed_ids: set[str]
    """A test that fails in several variants has one ID, and gets one entry in the quarantine."""


@dataclass(frozen=True)
class Flakelab:
    program: str
    run_arguments: list[str]
    root: Path
    runner: Runner
    store: Path

    def run(self, variables: dict[str, str]) -> Run:
        arguments = ["run", "--format", "json", "--no-auto-quarantine", *self.run_arguments]
        done = self._call(arguments, variables)
        try:
            answer = json.loads(done.stdout)
        except json.JSONDecodeError:
            answer = {}
        executions = []
        failed_ids = set()
        for test in answer.get("tests", []):
            outcomes = [attempt["outcome"] for attempt in test["attempts"]]
            key = self.runner.key(test["id"])
            for outcome in outcomes:
                if outcome == "pass" or outcome in FAILURES:
                    executions.append(Execution(key, outcome == "pass"))
            if any(outcome in FAILURES for outcome in outcomes):
                failed_ids.add(test["id"])
        return Run(done.returncode, executions, done.stdout + done.stderr, failed_ids)

    def quarantine(self, test_id: str) -> subprocess.CompletedProcess[str]:
        return self._call(["quarantine", "add", "--reason", "planted by the trial", test_id], {})

    def _call(
        self, arguments: list[str], variables: dict[str, str]
    ) -> subprocess.CompletedProcess[str]:
        variables = {**variables, "FLAKELAB_STORE": str(self.store)}
        return process.run([self.program, *arguments], self.root, variables)
