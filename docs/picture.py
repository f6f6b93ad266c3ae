"""Draws docs/workbench.svg from the real workbench. Needs tmux, and `cargo build` first."""

from __future__ import annotations

import html
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COLUMNS = 124
ROWS = 27
PATIENCE_SECONDS = 300

# These lengths are in pixels.
CELL_WIDTH = 8.4
CELL_HEIGHT = 18
BASELINE = 14
MARGIN = 10

# The dark theme's own colours.
FOREGROUND = "rgb(216,222,233)"
BACKGROUND = "rgb(28,32,40)"
FONT = 'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14"'

# An optional escape sequence that sets the style, and the text up to the next one.
STYLED_TEXT = re.compile(r"(?:\x1b\[([0-9;]*)m)?([^\x1b]*)")
# One code of such a sequence: a true colour, or a single number.
STYLE_CODE = re.compile(r"[34]8;2;\d+;\d+;\d+|\d+")


@dataclass
class Style:
    foreground: str = FOREGROUND
    background: str = BACKGROUND
    is_bold: bool = False

    def apply(self, code: str) -> None:
        if code.startswith("38;2;"):
            self.foreground = rgb(code)
        elif code.startswith("48;2;"):
            self.background = rgb(code)
        elif code == "1":
            self.is_bold = True
        elif code in ("0", "22"):
            self.is_bold = False


def rgb(code: str) -> str:
    red, green, blue = code.split(";")[2:]
    return f"rgb({red},{green},{blue})"


def tmux(*args: str) -> str:
    argv = ["tmux", "-u", "-L", "flakelab-picture", *args]
    return subprocess.run(argv, check=True, capture_output=True, text=True).stdout


def wait_for(text: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while text not in tmux("capture-pane", "-p"):
        if time.monotonic() > deadline:
            raise TimeoutError(tmux("capture-pane", "-p"))
        time.sleep(0.2)


def capture_demo() -> str:
    """Reruns the demo's first finding, and returns the screen with its escape sequences."""
    with tempfile.TemporaryDirectory() as config:
        program = [f"XDG_CONFIG_HOME={config}", str(ROOT / "target/debug/flakelab")]
        size = ["-x", str(COLUMNS), "-y", str(ROWS)]
        tmux("new-session", "-d", *size, "env", *program, "demo", "--theme", "dark")
        try:
            wait_for("hard-sleep")
            tmux("send-keys", "r")
            wait_for("Run this command?")
            tmux("send-keys", "y")
            wait_for("Attempts")
            return tmux("capture-pane", "-p", "-e", "-N")
        finally:
            tmux("kill-server")


def rectangle(row: int, column: int, length: int, colour: str) -> str:
    place = f'x="{column * CELL_WIDTH:.1f}" y="{row * CELL_HEIGHT}"'
    # Half a pixel of overlap keeps hairlines from showing between neighbours.
    size = f'width="{length * CELL_WIDTH + 0.5:.1f}" height="{CELL_HEIGHT}"'
    return f'<rect {place} {size} fill="{colour}"/>'


def word(row: int, column: int, text: str, style: Style) -> str:
    """Each word is placed and sized by itself, so that the reader's font cannot shift it."""
    place = f'x="{column * CELL_WIDTH:.1f}" y="{row * CELL_HEIGHT + BASELINE}"'
    look = f'textLength="{len(text) * CELL_WIDTH:.1f}" fill="{style.foreground}"'
    weight = ' font-weight="bold"' if style.is_bold else ""
    return f"<text {place} {look}{weight}>{html.escape(text)}</text>"


def shapes(screen: str) -> list[str]:
    """The backgrounds come first, so that no word is covered."""
    style = Style()
    backgrounds = []
    words = []
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for codes, text in STYLED_TEXT.findall(line):
            for code in STYLE_CODE.findall(codes):
                style.apply(code)
            if text and style.background != BACKGROUND:
                backgrounds.append(rectangle(row, column, len(text), style.background))
            for match in re.finditer(r"\S+", text):
                words.append(word(row, column + match.start(), match[0], style))
            column += len(text)
    return backgrounds + words


def svg(screen: str) -> str:
    width = COLUMNS * CELL_WIDTH + 2 * MARGIN
    height = ROWS * CELL_HEIGHT + 2 * MARGIN
    size = f'width="{width:.0f}" height="{height}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} {FONT}>'
        f'<rect {size} rx="8" fill="{BACKGROUND}"/>'
        f'<g transform="translate({MARGIN} {MARGIN})">{"".join(shapes(screen))}</g></svg>\n'
    )


if __name__ == "__main__":
    (ROOT / "docs/workbench.svg").write_text(svg(capture_demo()), encoding="utf-8")
