"""Takes a checkout through each state, and has both commands judge it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from .compare import Comparison, Expected
from .model import Result, Site, TrialError
from .oracle import Oracle
from .planting import candidates, planted, restoring
from .product import Flakelab, Run
from .runners.base import FLAKE_VARIABLE, HOOK_MESSAGE, Assertions

CANDIDATES_TO_TRY = 4

SOUND = Assertions(lines_down=1, second_value="")
# One line up, so that the second assertion fails on the line where the first one flaked.
BROKEN = Assertions(lines_down=0, second_value="23")
MOVED = Assertions(lines_down=8, second_value="")


class State(Enum):
    AS_IT_IS = "As it is"
    TEST_BROKEN = "Test broken"
    SET_UP_BROKEN = "Set-up broken"
    TEARDOWN_BROKEN = "Teardown broken"
    QUARANTINED = "Quarantined"
    BROKEN_ANOTHER_WAY = "Broken another way"
    LINES_MOVED = "Lines moved"


@dataclass(frozen=True)
class Finding:
    state: State
    own: Result
    flakelab: Run
    disagreements: list[str]


class Trial:
    def __init__(self, oracle: Oracle, flakelab: Flakelab, seed: int) -> None:
        self.oracle = oracle
        self.flakelab = flakelab
        self.runner = oracle.runner
        self.root = oracle.root
        whole = oracle.ask({})
        if whole.exit_code != 0:
            raise TrialError(f"the own command fails as it is:\n{_end_of(whole)}")
        # A test of a test framework runs others to see them fail, and the own command passes.
        self.meant_to_fail = set(whole.keys(passed=False))
        self.whole = self._ask({})
        if not self.whole.executions:
            raise TrialError(f"the own command reported no {self.runner.name} test")
        self.site, sound = self._choose_site(seed)
        self.comparison = Comparison(self.whole, sound)

    def findings(self) -> Iterator[Finding]:
        run = self.flakelab.run({})
        found = self.comparison.disagreements(Expected.GREEN, self.whole, run)
        yield Finding(State.AS_IT_IS, self.whole, run, found)

        broken = self.runner.with_assertions(self.site, BROKEN)
        yield self._judge(State.TEST_BROKEN, broken, Expected.RED)
        broken_set_up = self.runner.with_broken_set_up(self.site)
        yield self._judge(State.SET_UP_BROKEN, broken_set_up, Expected.NOT_GREEN)
        broken_teardown = self.runner.with_broken_teardown(self.site, self.root)
        yield self._judge(State.TEARDOWN_BROKEN, broken_teardown, Expected.NOT_GREEN)

        with restoring(self.root / ".flakelab/quarantine.yml"):
            sound = self.runner.with_assertions(self.site, SOUND)
            trouble = self._quarantine(sound)
            quarantined = self._judge(State.QUARANTINED, sound, Expected.GREEN, flake="42")
            quarantined.disagreements.extend(trouble)
            yield quarantined
            yield self._judge(State.BROKEN_ANOTHER_WAY, broken, Expected.RED)
            # This comes last to show that the entry still held when the other failure was red.
            moved = self.runner.with_assertions(self.site, MOVED)
            yield self._judge(State.LINES_MOVED, moved, Expected.GREEN, flake="905")

    def _ask(self, variables: dict[str, str]) -> Result:
        """The own command's result, without the failures that it does not count."""
        result = self.oracle.ask(variables)
        counted = [
            one for one in result.executions if one.passed or one.key not in self.meant_to_fail
        ]
        return Result(result.exit_code, counted, result.log)

    def _choose_site(self, seed: int) -> tuple[Site, Result]:
        """The first test that only the broken assertion fails, and the result when it is sound."""
        reason = "no test is declared in a form that the trial knows"
        for site in candidates(self.root, self.runner, self.whole, seed)[:CANDIDATES_TO_TRY]:
            with planted(self.root / site.path, self.runner.with_assertions(site, SOUND)):
                sound = self._ask({})
            if sound.exit_code != 0:
                reason = f"sound assertions in {site.path} fail the command:\n{_end_of(sound)}"
                continue
            with planted(self.root / site.path, self.runner.with_assertions(site, BROKEN)):
                if self._ask({}).keys(passed=False):
                    return site, sound
            reason = f"a broken assertion in {site.path} failed no test"
        raise TrialError(f"found no test to break: {reason}")

    def _quarantine(self, sound: str) -> list[str]:
        """Shows flakelab a pass and a failure on the same files. Returns what went wrong."""
        with planted(self.root / self.site.path, sound):
            self.flakelab.run({})
            flaked = self.flakelab.run({FLAKE_VARIABLE: "17"})
            additions = [self.flakelab.quarantine(test) for test in sorted(flaked.failed_ids)]
        trouble = [f"refused: {done.stderr.strip()}" for done in additions if done.returncode != 0]
        if flaked.exit_code == 0:
            trouble.append("flakelab is green on the flake before it is quarantined")
        return trouble

    def _judge(self, state: State, source: str, expected: Expected, flake: str = "") -> Finding:
        variables = {FLAKE_VARIABLE: flake} if flake else {}
        with planted(self.root / self.site.path, source):
            own = self._ask(variables)
            self._check_fault(state, own, expected)
            run = self.flakelab.run(variables)
        found = self.comparison.disagreements(expected, own, run)
        return Finding(state, own, run, found)

    def _check_fault(self, state: State, own: Result, expected: Expected) -> None:
        """A fault must fail the own command, and by running: a compile error would prove less."""
        if own.exit_code == 0:
            raise TrialError(f"{state.value}: the own command passes despite the planted fault")
        if expected is Expected.NOT_GREEN:
            was_reached = HOOK_MESSAGE in own.log
        else:
            was_reached = bool(own.keys(passed=False))
        if not was_reached:
            raise TrialError(f"{state.value}: it failed for another reason:\n{_end_of(own)}")


def _end_of(result: Result) -> str:
    return "\n".join(result.log.splitlines()[-30:])[-3000:]
