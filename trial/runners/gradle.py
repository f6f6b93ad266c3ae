"""Gradle, through the XML reports of its test tasks. The faults are those for Maven."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from .. import process
from ..model import Execution, Key, Result
from .base import junit_cases
from .maven import Maven

RESULTS = "**/build/test-results"


class Gradle(Maven):
    name = "gradle"
    usual_command = "./gradlew test --continue --no-build-cache"

    def observe(
        self, command: list[str], root: Path, variables: dict[str, str], reports: Path
    ) -> Result:
        # A task that has its reports is up to date, whatever the variables are.
        for folder in list(root.glob(RESULTS)):
            shutil.rmtree(folder)
        done = process.run(command, root, variables)
        executions = [
            Execution(Key("", re.split(r"[.$]", class_name)[-1]), passed)
            for report in root.glob(f"{RESULTS}/*/TEST-*.xml")
            for class_name, _, passed in junit_cases(report)
        ]
        return Result(done.returncode, executions, done.stdout + done.stderr)

    def key(self, test_id: str) -> Key:
        """The class alone: the reports have display names, and rows without their method."""
        return Key("", re.split(r"[\[(]", test_id)[0].split("::")[-2])
