"""The command line. Exits with 0 for agreement, 1 for a disagreement and 2 for no trial."""

from __future__ import annotations

import argparse
import os
import shlex
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from . import process, table
from .model import TrialError
from .oracle import Oracle
from .product import Flakelab
from .runners import RUNNERS
from .states import Finding, Trial


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 -m trial",
        description="Compare `flakelab run` with a project's own test command.",
    )
    add = parser.add_argument
    add("checkout", type=Path, help="a git checkout whose dependencies are installed")
    add("runner", choices=RUNNERS, help="the runner that its tests use")
    add("--command", help="the project's own command (default: the usual one for the runner)")
    add("--flakelab", default="flakelab", help="the program on trial (default: from PATH)")
    add("--run-arguments", default="", metavar="TEXT", help="more arguments for `flakelab run`")
    add("--seed", type=int, default=0, help="chooses the test to break (default: 0)")
    add("--answers", type=Path, metavar="FOLDER", help="keep and reuse the own command's answers")
    add("--logs", type=Path, metavar="FOLDER", help="write what both commands print in each state")
    add("--no-header", action="store_true", help="print the row only, to join several trials")
    return parser.parse_args()


def prepare(options: argparse.Namespace, root: Path, scratch: Path) -> Trial:
    program = shutil.which(options.flakelab)
    if program is None:
        raise TrialError(f"there is no program `{options.flakelab}`; name one with --flakelab")
    runner = RUNNERS[options.runner].in_checkout(root)
    answers = options.answers or scratch / "answers"
    answers.mkdir(parents=True, exist_ok=True)
    oracle = Oracle(root, runner, shlex.split(options.command or runner.usual_command), answers)
    run_arguments = shlex.split(options.run_arguments)
    flakelab = Flakelab(os.path.abspath(program), run_arguments, root, runner, scratch / "store")
    return Trial(oracle, flakelab, options.seed)


def write_logs(folder: Path, finding: Finding) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    state = finding.state.name.lower()
    (folder / f"{state}.own.log").write_text(finding.own.log, encoding="utf-8")
    (folder / f"{state}.flakelab.log").write_text(finding.flakelab.log, encoding="utf-8")


def hold_trial(options: argparse.Namespace, scratch: Path) -> int:
    if not options.checkout.is_dir():
        raise TrialError("there is no such folder")
    root = Path(process.git(options.checkout, "rev-parse", "--show-toplevel").strip())
    commit = process.git(root, "rev-parse", "--short=7", "HEAD").strip()
    trial = prepare(options, root, scratch)
    print(f"{root.name}: breaking {trial.site.name!r} in {trial.site.path}", file=sys.stderr)

    findings = []
    for finding in trial.findings():
        findings.append(finding)
        for disagreement in finding.disagreements:
            print(f"{root.name}: {finding.state.value}: {disagreement}", file=sys.stderr)
        if options.logs:
            write_logs(options.logs, finding)

    if not options.no_header:
        print(table.header())
    print(table.row(root.name, commit, options.runner, findings))
    return 1 if any(finding.disagreements for finding in findings) else 0


def main() -> int:
    options = parse_options()
    # Unwinding is what restores the checkout, so these signals act as Ctrl-C does.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    try:
        with tempfile.TemporaryDirectory(prefix="trial-") as scratch:
            return hold_trial(options, Path(scratch))
    except (TrialError, OSError) as error:
        print(f"no trial of {options.checkout}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
