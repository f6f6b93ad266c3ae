"""Gives each attempt at a Django test a database of its own.

Django is imported late here, because `manage.py` may have things to do first.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any, Protocol
from zlib import crc32

from flakelab_fork import refuse
from flakelab_journal import MEETING, leave_mark

# This is in the name of every database that the same flakelab command makes.
SESSION_TAG = os.environ.pop("FLAKELAB_SESSION_TAG", "")
# Only the numbered copies of a test run in one sandbox at the same time.
SANDBOX_TAG = os.environ.pop("FLAKELAB_SANDBOX_TAG", "") + MEETING.partition(" ")[0]
# PostgreSQL cuts a name off after 63 bytes, and the tags must survive.
LONGEST_STEM = 20
SQLITE_SIDE_FILES = ("-journal", "-wal", "-shm")


class Snapshot(Protocol):
    """A test database as Django has set it up, before any test."""

    def restore(self) -> None:
        """Runs in a fork, before its tests."""

    def tidy_up(self) -> None:
        """Runs in the warm process, after a fork."""


class SqliteSnapshot:
    """The file exists only during an attempt, so that the sandbox is the same between them."""

    def __init__(self, connection: Any) -> None:
        self.path: str = connection.settings_dict["NAME"]
        with open(self.path, "rb") as file:
            self.content = file.read()
        self.tidy_up()

    def restore(self) -> None:
        with open(self.path, "wb") as file:
            file.write(self.content)

    def tidy_up(self) -> None:
        for ending in ("", *SQLITE_SIDE_FILES):
            with suppress(FileNotFoundError):
                os.remove(self.path + ending)


class PostgresSnapshot:
    """A template, from which each fork makes the test database anew."""

    def __init__(self, connection: Any) -> None:
        self.connection = connection
        self.name: str = connection.settings_dict["NAME"]
        self.template = f"{self.name}_t"
        self.copy(self.name, self.template)

    def copy(self, source: str, copy: str) -> None:
        quote = self.connection.ops.quote_name
        with self.connection._nodb_cursor() as cursor:
            drop(cursor, copy)
            cursor.execute(f"CREATE DATABASE {quote(copy)} TEMPLATE {quote(source)}")

    def restore(self) -> None:
        self.copy(self.template, self.name)

    def tidy_up(self) -> None:
        pass


class Databases:
    """The test databases of one process. One in memory needs nothing, as a fork has its own."""

    def __init__(self) -> None:
        self.own_names: set[str] = set()
        self.in_use: list[Any] = []
        self.snapshots: list[Snapshot] = []

    def rename(self, aliases: Collection[str] | None) -> None:
        """Gives the test databases names that no other process uses, before Django makes them."""
        for connection in connections_of(None):
            name = own_name(connection)
            if name:
                settings = connection.settings_dict
                settings["TEST"] = {**settings["TEST"], "NAME": name}
                self.own_names.add(name)
        for connection in connections_of(aliases):
            if connection.vendor == "postgresql":
                leave_mark("databases")
                # An attempt that hung in this sandbox may still be connected.
                with connection._nodb_cursor() as cursor:
                    drop(cursor, connection.settings_dict["TEST"]["NAME"])

    def note_set_up(self, aliases: Collection[str] | None) -> None:
        self.in_use = connections_of(aliases)

    def save(self) -> None:
        """Makes this process fit to be forked, or refuses."""
        from django.db import connections

        for connection in connections.all():
            connection.close()
            if hasattr(connection, "close_pool"):
                connection.close_pool()
        by_name = {connection.settings_dict["NAME"]: connection for connection in self.in_use}
        for name, connection in by_name.items():
            if is_in_memory(connection, name):
                continue
            if name not in self.own_names:
                refuse(f"the database `{connection.alias}` cannot be copied for each attempt")
            kind = SqliteSnapshot if connection.vendor == "sqlite" else PostgresSnapshot
            self.snapshots.append(kind(connection))

    def restore(self) -> None:
        for snapshot in self.snapshots:
            snapshot.restore()

    def tidy_up(self) -> None:
        for snapshot in self.snapshots:
            snapshot.tidy_up()


def connections_of(aliases: Collection[str] | None) -> list[Any]:
    """The connections that get a test database. `None` stands for all aliases."""
    from django.db import connections

    chosen = (connections[alias] for alias in (connections if aliases is None else aliases))
    return [connection for connection in chosen if not connection.settings_dict["TEST"]["MIRROR"]]


def is_in_memory(connection: Any, name: str) -> bool:
    return connection.vendor == "sqlite" and bool(connection.creation.is_in_memory_db(name))


def own_name(connection: Any) -> str | None:
    """The name of this process's test database, or `None` if the usual one is to stay."""
    if connection.vendor not in ("postgresql", "sqlite"):
        return None
    usual_name = str(connection.creation._get_test_db_name())
    tags = f"{SESSION_TAG}_{SANDBOX_TAG}"
    if connection.vendor == "sqlite":
        is_file = not is_in_memory(connection, usual_name)
        return f"{os.path.abspath(usual_name)}.{tags}" if is_file else None
    stem = re.sub(r"\W", "_", usual_name, flags=re.ASCII)[:LONGEST_STEM]
    # The checksum tells apart long names that begin alike.
    return f"{stem}_{tags}_{crc32(usual_name.encode()) & 0xFFFF:04x}"


def drop(cursor: Any, name: str) -> None:
    cursor.execute(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name]
    )
    cursor.execute(f'DROP DATABASE IF EXISTS "{name}"')


def drop_leftovers() -> None:
    """Drops what warm processes and attempts that died have left on the servers."""
    query = "SELECT datname FROM pg_database WHERE strpos(datname, %s) > 0"
    for connection in connections_of(None):
        if connection.vendor == "postgresql":
            with connection._nodb_cursor() as cursor:
                cursor.execute(query, [f"_{SESSION_TAG}_"])
                for (name,) in cursor.fetchall():
                    drop(cursor, name)
