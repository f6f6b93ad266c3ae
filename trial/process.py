"""Runs one command to its end."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
from pathlib import Path

from .model import TrialError

TIMEOUT_SECONDS = 900


def run(
    argv: list[str], folder: Path, variables: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs it as CI would, so that it waits for no key and watches no files."""
    try:
        process = subprocess.Popen(
            argv,
            cwd=folder,
            env={**os.environ, "CI": "true", "PWD": str(folder), **(variables or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise TrialError(f"cannot start `{shlex.join(argv)}`: {error}") from error
    try:
        stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise TrialError(f"`{shlex.join(argv)}` ran for over {TIMEOUT_SECONDS} s") from error
    finally:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGTERM)
    return subprocess.CompletedProcess(argv, process.returncode, stdout, stderr)


def git(root: Path, *arguments: str) -> str:
    done = run(["git", *arguments], root)
    if done.returncode != 0:
        raise TrialError(f"`git {arguments[0]}` failed in {root}: {done.stderr.strip()}")
    return done.stdout
