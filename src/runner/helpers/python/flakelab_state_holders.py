"""What every part of a snapshot can do: remember its content, tell changes, and undo them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from functools import partial
from operator import is_
from typing import Any, NamedTuple

from flakelab_state_values import ABSENT, Origin, is_same


class Rank(IntEnum):
    """The order of the report. What is likelier to matter comes first."""

    SURROUNDINGS = 1
    PROJECT = 2
    PATCH = 3
    SETTING = 4
    # The inside of a library's object that the project holds.
    HELD_OBJECT = 5
    LIBRARY = 6
    IMPORT = 7


class Place(NamedTuple):
    """Where a holder was found."""

    # Few holders ever change, so a name is only worked out on demand.
    name: Callable[[], str]
    # The module from which it was reached, and whose that is.
    module: str = ""
    origin: Origin = Origin.STANDARD_LIBRARY
    rank: Rank = Rank.SETTING
    # The number of steps from that module.
    depth: int = 0


class Change(NamedTuple):
    """One difference from the snapshot. The kinds are those of model/leak.rs."""

    kind: str
    name: str
    value: object
    place: Place
    undo: Callable[[], object] | None


class Holder(ABC):
    """Something whose content can change, such as a module, a list or the environment."""

    def __init__(self, target: Any, place: Place) -> None:
        self.target = target
        self.place = place
        self.baseline = self.read()

    @abstractmethod
    def read(self) -> Any:
        """A shallow copy of the content as it is now."""

    @abstractmethod
    def changes(self) -> Iterator[Change]:
        """How the content differs from the baseline."""

    @abstractmethod
    def accept(self, earlier: Any) -> bool:
        """Adds to the baseline what has changed since `earlier`, and says if there was any."""

    def members(self) -> Iterable[tuple[Any, object]]:
        """The values in the baseline that may have content of their own, each after its key."""
        return ()

    def name_of(self, key: Any) -> str:
        return f"{self.place.name()}.{key}"


def are_identical(these: Any, those: Any) -> bool:
    """A quick way to tell that nothing has changed, which is the usual case."""
    return len(these) == len(those) and all(map(is_, these, those))


def differing_keys(old: dict[Any, Any], new: dict[Any, Any]) -> list[Any]:
    if are_identical(old.values(), new.values()) and are_identical(old, new):
        return []
    keys = {**old, **new}
    return [key for key in keys if not is_same(old.get(key, ABSENT), new.get(key, ABSENT))]


class Entries(Holder):
    """A holder of named entries, each of which is compared and restored by itself."""

    @abstractmethod
    def read(self) -> dict[Any, Any]: ...

    @abstractmethod
    def put(self, key: Any, value: Any) -> None:
        """Sets an entry, or removes it if the value is `ABSENT`."""

    def change(self, key: Any, old: Any, new: Any) -> Change | None:
        """Describes an entry that differs. It gives `None` for one that is of no interest."""
        return Change("global", self.name_of(key), new, self.place, partial(self.put, key, old))

    def changes(self) -> Iterator[Change]:
        now = self.read()
        for key in differing_keys(self.baseline, now):
            change = self.change(key, self.baseline.get(key, ABSENT), now.get(key, ABSENT))
            if change:
                yield change

    def accept(self, earlier: dict[Any, Any]) -> bool:
        now = self.read()
        keys = differing_keys(earlier, now)
        for key in keys:
            put_in(self.baseline, key, now.get(key, ABSENT))
        return bool(keys)


def put_in(entries: Any, key: Any, value: object) -> None:
    if value is ABSENT:
        entries.pop(key, None)
    else:
        entries[key] = value


class Whole(Holder):
    """A holder that is compared and restored in one piece, and in place."""

    @abstractmethod
    def read(self) -> tuple[Any, ...]: ...

    @abstractmethod
    def restore(self) -> None: ...

    def shown_value(self) -> object:
        return self.target

    def changes(self) -> Iterator[Change]:
        now = self.read()
        if not are_identical(self.baseline, now) and not is_same(self.baseline, now):
            yield Change("global", self.place.name(), self.shown_value(), self.place, self.restore)

    def accept(self, earlier: tuple[Any, ...]) -> bool:
        now = self.read()
        if are_identical(earlier, now):
            return False
        if is_same(self.baseline, earlier):
            self.baseline = now
        elif is_same(now[: len(earlier)], earlier):
            # A test had changed it before, so only what was appended since can be told apart.
            self.baseline += now[len(earlier) :]
        return True
