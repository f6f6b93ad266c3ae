"""Draws docs/workbench.svg from the real workbench. Needs tmux, and `cargo build` first."""

from __future__ import annotations

import html
import re
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COLUMNS, ROWS, WIDTH, HEIGHT = 124, 27, 8.4, 18
GROUND = "#1c2028"


def tmux(*args: str) -> str:
    argv = ["tmux", "-u", "-L", "flakelab-picture", *args]
    return subprocess.run(argv, check=True, capture_output=True, text=True).stdout


def press(keys: str, then: str) -> None:
    tmux("send-keys", "-l", keys)
    deadline = time.monotonic() + 300
    while then not in tmux("capture-pane", "-p"):
        if time.monotonic() > deadline:
            raise TimeoutError(tmux("capture-pane", "-p"))
        time.sleep(0.2)


def draw(screen: str) -> str:
    ink, ground, weight, grounds, texts = "#d8dee9", GROUND, "normal", [], []
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for codes, text in re.findall(r"(?:\x1b\[([0-9;]*)m)?([^\x1b]*)", line):
            for code in re.findall(r"[34]8;2;\d+;\d+;\d+|\d+", codes):
                colour = f"rgb({','.join(code.split(';')[2:])})"
                ink = colour if code.startswith("38;") else ink
                ground = colour if code.startswith("48;") else ground
                weight = {"0": "normal", "22": "normal", "1": "bold"}.get(code, weight)
            x, y = column * WIDTH, row * HEIGHT
            if text and ground not in (GROUND, "rgb(28,32,40)"):
                size = f'width="{len(text) * WIDTH + 0.5:.1f}" height="{HEIGHT}"'
                grounds.append(f'<rect x="{x:.1f}" y="{y}" {size} fill="{ground}"/>')
            # Each word is placed and sized by itself, so that the reader's font cannot shift it.
            for word in re.finditer(r"\S+", text):
                place = f'x="{x + word.start() * WIDTH:.1f}" y="{y + 14}"'
                look = f'textLength="{len(word[0]) * WIDTH:.1f}" fill="{ink}"'
                bold = ' font-weight="bold"' if weight == "bold" else ""
                texts.append(f"<text {place} {look}{bold}>{html.escape(word[0])}</text>")
            column += len(text)
    size = f'width="{COLUMNS * WIDTH + 20:.0f}" height="{ROWS * HEIGHT + 20}"'
    font = 'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>'
        f'<rect {size} rx="8" fill="{GROUND}"/><g transform="translate(10 10)">'
        f"{''.join(grounds + texts)}</g></svg>\n"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as config:
        program = [f"XDG_CONFIG_HOME={config}", str(ROOT / "target/debug/flakelab")]
        size = ["-x", str(COLUMNS), "-y", str(ROWS)]
        tmux("new-session", "-d", *size, "env", *program, "demo", "--theme", "dark")
        try:
            press("", then="hard-sleep")
            press("r", then="Run this command?")
            press("y", then="Attempts")
            screen = tmux("capture-pane", "-p", "-e", "-N")
            (ROOT / "docs/workbench.svg").write_text(draw(screen), encoding="utf-8")
        finally:
            tmux("kill-server")


if __name__ == "__main__":
    main()
