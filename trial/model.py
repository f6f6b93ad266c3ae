"""The plain types that the other modules share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple


class TrialError(Exception):
    """The trial cannot be held, so it says nothing about flakelab."""


class Key(NamedTuple):
    """As much of a test's identity as both the runner's report and flakelab's ID give."""

    place: str
    name: str

    def __str__(self) -> str:
        return f"{self.place} {self.name}".strip()


class Execution(NamedTuple):
    """One test that ran to a result. A skip is none."""

    key: Key
    passed: bool


@dataclass(frozen=True)
class Result:
    """What the project's own command, or flakelab, made of the working tree."""

    exit_code: int
    executions: list[Execution]
    log: str

    def keys(self, passed: bool) -> list[Key]:
        return [execution.key for execution in self.executions if execution.passed == passed]


@dataclass(frozen=True)
class Site:
    """One of the project's tests, as a place in its file where faults can be planted."""

    path: str
    name: str
    source: str
    indent: str
    declaration_offset: int
    body_offset: int

    @property
    def declaration(self) -> str:
        return self.source[self.declaration_offset : self.body_offset]

    def with_lines_above(self, lines: list[str]) -> str:
        return self._with_lines(self.declaration_offset, self.indent, lines)

    def with_lines_inside(self, lines: list[str]) -> str:
        """The file, with these lines at the start of the test's body."""
        body = self.source[self.body_offset :].lstrip("\n")
        body_indent = body[: len(body) - len(body.lstrip(" \t"))]
        return self._with_lines(self.body_offset, body_indent, lines)

    def _with_lines(self, offset: int, indent: str, lines: list[str]) -> str:
        inserted = "".join(f"{indent}{line}\n" for line in lines)
        return self.source[:offset] + inserted + self.source[offset:]
