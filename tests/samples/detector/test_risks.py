import asyncio
import os
import socket
import tempfile
import threading
from http.server import HTTPServer
from pathlib import Path
from unittest import mock

import httpx
import pytest
import requests
import responses

PORT = 8765
RATES = "https://rates.example.org"


def test_ports(port, handler):
    listener = socket.socket()
    listener.bind(("127.0.0.1", PORT))  # => fixed-port
    listener.bind(("127.0.0.1", 0))
    listener.bind(("127.0.0.1", port))
    listener.listen(2048)
    HTTPServer(("", 8000), handler)  # => fixed-port
    asyncio.start_server(handler, "localhost", 9000)  # => fixed-port
    asyncio.start_server(handler, "localhost", 0, backlog=4096)
    socket.create_connection(("localhost", 5432))
    with pytest.raises(OSError):
        listener.bind(("127.0.0.1", 8001))


@mock.patch("socket.socket")
def test_mocked_socket(_):
    socket.socket().bind(("127.0.0.1", 8080))


async def test_limits(done, future, jobs, thread, work):
    thread.start()
    assert done.wait(0.05)  # => tight-timeout
    assert not done.wait(0.05)
    assert done.wait(0.05) is False
    finished = done.wait(timeout=0.1)  # => tight-timeout
    assert finished
    assert done.wait(timeout=5)
    future.result(timeout=0.02)  # => tight-timeout
    jobs.get("weight", 0.1)
    await asyncio.wait_for(work(), 0.01)  # => tight-timeout
    thread.join(0.01)  # => tight-timeout
    assert not thread.is_alive()
    thread.join(0.01)
    assert thread.is_alive()
    with pytest.raises(Empty):
        jobs.get(timeout=0.01)


def test_signalled_already(done, thread):
    thread.start()
    done.set()
    assert done.wait(0.01)


@pytest.mark.timeout(0.1)  # => tight-timeout
def test_orders(folder, items, cursor):
    tags = {item.tag for item in items}
    assert list(tags) == ["new", "sale"]  # => unordered-assert
    assert [tag.upper() for tag in tags] == ["NEW", "SALE"]  # => unordered-assert
    assert sorted(tags) == ["new", "sale"]
    assert tags == {"new", "sale"}
    assert list(tags) == ["new"]
    assert ",".join({"a", "b"}) == "a,b"  # => unordered-assert
    assert os.listdir(folder) == ["a.txt", "b.txt"]  # => unordered-assert
    names = os.listdir(folder)
    names.sort()
    assert names == ["a.txt", "b.txt"]
    assert cursor.execute("SELECT id FROM carts").fetchall() == [(1,), (2,)]  # => unordered-assert
    assert cursor.execute("SELECT id FROM carts ORDER BY id").fetchall() == [(1,), (2,)]


async def settle():
    pass


async def test_drops_coroutines():
    settle()  # => unawaited
    asyncio.sleep(0)  # => unawaited
    await settle()


def test_outruns_thread():
    seen = []
    thread = threading.Thread(target=lambda: seen.append(1))
    thread.start()  # => unawaited
    assert seen == [1]


def test_joins_thread():
    seen = []
    thread = threading.Thread(target=lambda: seen.append(1))
    thread.start()
    thread.join()
    assert seen == [1]


def test_files(tmp_path):
    report = os.path.join(tempfile.gettempdir(), "report.csv")
    open(report, "w")  # => shared-temp-path
    os.remove(report)
    Path("/tmp/state.json").write_text("{}")  # => shared-temp-path
    open(f"/tmp/report-{os.getpid()}.csv", "w")
    (tmp_path / "paths.txt").write_text("/tmp/only-text")
    assert parse("/tmp/only-text")


def test_hosts():
    requests.get(f"{RATES}/eur")  # => real-network
    requests.get("http://localhost:8000/eur")
    requests.get("https://rates.test/eur")
    requests.post(url_of_stub(), "https://example.org")
    socket.create_connection(("example.org", 443))  # => real-network
    with httpx.Client() as client:
        client.get(RATES)  # => real-network
    with httpx.Client(transport=stub()) as client:
        client.get(RATES)
    requests.get(RATES, proxies=local_proxy())


@responses.activate
def test_recorded_host():
    requests.get(RATES)


def test_patched_host():
    with mock.patch("requests.get"):
        requests.get(RATES)


def test_leaks(tmp_path):
    os.environ.update({"TIER": "gold"})  # => leaked-global-state
    os.chdir(tmp_path)  # => leaked-global-state


def test_puts_back(tmp_path):
    before = os.getcwd()
    os.chdir(tmp_path)
    os.chdir(before)


@mock_rates
def test_decorated_host():
    requests.get(RATES)


def test_sets_inside_own_context():
    with temp_environ():
        os.environ["STAGE"] = "live"
