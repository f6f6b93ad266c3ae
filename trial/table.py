"""The answer, as a Markdown table."""

from __future__ import annotations

from .compare import gate
from .states import Finding, State

COLUMNS = ["Project", "Commit", "Runner", "Tests", *(state.value for state in State)]


def header() -> str:
    return "\n".join([_line(COLUMNS), _line(["---"] * len(COLUMNS))])


def row(project: str, commit: str, runner: str, findings: list[Finding]) -> str:
    tests = len(findings[0].own.executions)
    return _line([project, commit, runner, str(tests), *map(_cell, findings)])


def _cell(finding: Finding) -> str:
    answer = gate(finding.flakelab)
    return f"**{answer}: DISAGREES**" if finding.disagreements else answer


def _line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"
