import asyncio
import datetime
import multiprocessing
import os
import queue
import select
import subprocess
import sys
import threading
import time

import pytest

SHORT = 0.05


def gives_up(error, wait):
    with pytest.raises(error):
        wait()


def waits():
    lock = threading.Lock()
    lock.acquire()
    sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
    yield lambda: time.sleep(SHORT)
    yield lambda: threading.Event().wait(SHORT)
    yield lambda: lock.acquire(timeout=SHORT)
    yield lambda: gives_up(queue.Empty, lambda: queue.Queue().get(timeout=SHORT))
    yield lambda: asyncio.run(asyncio.sleep(SHORT))
    yield lambda: select.select([], [], [], SHORT)
    yield lambda: gives_up(subprocess.TimeoutExpired, lambda: subprocess.run(sleeper, timeout=SHORT))
    yield lambda: multiprocessing.Event().wait(SHORT)
    yield lambda: gives_up(queue.Empty, lambda: multiprocessing.Queue().get(timeout=SHORT))


def test_waits(tmp_path):
    assert datetime.date.today().year in (2001, 2041)
    for number, wait in enumerate(waits()):
        began = time.monotonic()
        wait()
        assert time.monotonic() - began > SHORT / 2, number
    os.utime(tmp_path, (1_000_000_000, 1_000_000_000))
    assert tmp_path.stat().st_mtime == 1_000_000_000
