"""The holders for Python's own objects: modules, classes, instances, functions and containers."""

from __future__ import annotations

import itertools
from _thread import _local as ThreadLocal
from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache, partial
from os import environ
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from flakelab_state_holders import Change, Entries, Holder, Rank, Whole, put_in
from flakelab_state_values import (
    ABSENT,
    CODE,
    Describer,
    Origin,
    Words,
    ancestors,
    attributes,
    class_attributes,
    class_member,
    class_name,
    has_plain_attributes,
    is_a,
    is_mock,
    is_same,
    module_of,
    origin_of,
    origin_of_function,
)

# Only so many members of a container are looked into. All of them are compared.
MOST_MEMBERS = 200
LARGEST_ARRAY_BYTES = 1 << 20
CachedFunction = type(lru_cache(None)(len))
# What unittest and Django note on a test's class as they run it.
BOOKKEEPING = ("_classSetupFailed", "_class_cleanups", "tearDown_exceptions")
DJANGOS_BOOKKEEPING = (
    "_pre_setup_ran_eagerly",
    "async_client",
    "atomics",
    "client",
    "cls_atomics",
    "databases",
)


class Attributes(Entries):
    """The attributes of a module or of an instance."""

    def namespace(self) -> dict[str, Any]:
        return attributes(self.target)

    def read(self) -> dict[Any, Any]:
        return dict.copy(self.namespace())

    def put(self, key: Any, value: Any) -> None:
        put_in(self.namespace(), key, value)

    def members(self) -> Iterable[tuple[Any, object]]:
        return [entry for entry in self.baseline.items() if self.is_worth_entering(*entry)]

    def is_worth_entering(self, key: object, value: object) -> bool:
        if type(key) is not str or key in BOOKKEEPING:
            return False
        if self.place.origin is Origin.PROJECT:
            return not is_special(key) or type(value) is FunctionType
        return not is_special(key) and "cache" not in key.lower()

    def change(self, key: Any, old: Any, new: Any) -> Change | None:
        if type(key) is not str or key in BOOKKEEPING or self.is_filled_in(key, old, new):
            return None
        undo = partial(self.put, key, old)
        if is_patch(old, new):
            place = self.place._replace(rank=min(self.place.rank, Rank.PATCH))
            return Change("patch", self.name_of(key), new, place, undo)
        if is_special(key) or not self.is_of_interest(key, old):
            return None
        return Change("global", self.name_of(key), new, self.place, undo)

    def is_filled_in(self, key: str, old: object, new: object) -> bool:
        """Whether it is a module that was imported, or a value that a library has memoised."""
        if is_a(new, ModuleType):
            return old is ABSENT or old is None
        if old is not ABSENT:
            return False
        descriptor = type(class_member(type(self.target), key))
        is_memoised = class_name(descriptor) in ("cached_property", "memoized_property")
        return is_memoised and origin_of(module_of(type(self.target))) is not Origin.PROJECT

    def is_of_interest(self, key: str, old: object) -> bool:
        """Libraries fill in much of their own state on first use, and that harms no test."""
        if self.place.origin is Origin.PROJECT:
            return True
        if self.place.origin is Origin.STANDARD_LIBRARY and key.startswith("_"):
            return False
        return old is not ABSENT and "cache" not in key.lower()


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def is_patch(old: object, new: object) -> bool:
    if old is ABSENT:
        is_projects = type(new) is FunctionType and origin_of_function(new) is Origin.PROJECT
        return is_projects or is_mock(new)
    return is_a(old, CODE) or is_a(old, CachedFunction) or (is_mock(new) and not is_mock(old))


class ClassAttributes(Attributes):
    def read(self) -> dict[Any, Any]:
        proxy: Any = class_attributes(self.target)
        return dict(proxy.copy())

    def put(self, key: Any, value: Any) -> None:
        if value is ABSENT:
            type.__delattr__(self.target, key)
        else:
            type.__setattr__(self.target, key, value)

    def is_of_interest(self, key: str, old: object) -> bool:
        # A new attribute that hides an inherited one is a change, not a value that is filled in.
        inherited = [class_attributes(base).get(key, ABSENT) for base in ancestors(self.target)[1:]]
        earlier = next((value for value in [old, *inherited] if value is not ABSENT), ABSENT)
        return super().is_of_interest(key, earlier)

    def change(self, key: Any, old: Any, new: Any) -> Change | None:
        is_djangos = "SimpleTestCase" in map(class_name, ancestors(self.target))
        return None if is_djangos and key in DJANGOS_BOOKKEEPING else super().change(key, old, new)


class ThreadAttributes(Attributes):
    """What a `threading.local` holds for the thread that runs the tests."""

    def namespace(self) -> dict[str, Any]:
        namespace: dict[str, Any] = ThreadLocal.__getattribute__(self.target, "__dict__")
        return namespace


class Slots(Attributes):
    def read(self) -> dict[Any, Any]:
        content = {}
        for name, slot in slots_of(type(self.target)).items():
            with suppress(AttributeError):
                content[name] = slot.__get__(self.target)
        return content

    def put(self, key: Any, value: Any) -> None:
        slot = slots_of(type(self.target))[key]
        if value is ABSENT:
            slot.__delete__(self.target)
        else:
            slot.__set__(self.target, value)


def slots_of(cls: type) -> dict[str, Any]:
    namespaces = [class_attributes(ancestor) for ancestor in ancestors(cls)]
    entries = [entry for names in namespaces if "__slots__" in names for entry in names.items()]
    return {name: member for name, member in entries if type(member) is MemberDescriptorType}


class Closure(Entries):
    """The variables that a function shares with the function around it."""

    def cells(self) -> dict[str, Any]:
        return dict(zip(self.target.__code__.co_freevars, self.target.__closure__))

    def read(self) -> dict[Any, Any]:
        content = {}
        for name, cell in self.cells().items():
            with suppress(ValueError):
                content[name] = cell.cell_contents
        return content

    def put(self, key: Any, value: Any) -> None:
        if value is ABSENT:
            del self.cells()[key].cell_contents
        else:
            self.cells()[key].cell_contents = value

    def members(self) -> Iterable[tuple[Any, object]]:
        return self.baseline.items()  # type: ignore[no-any-return]

    def name_of(self, key: Any) -> str:
        return f"{self.place.name()}.<locals>.{key}"


class Defaults(Whole):
    """A function's default arguments, which all its calls share."""

    def read(self) -> tuple[Any, ...]:
        return self.target.__defaults__ or ()

    def restore(self) -> None:
        self.target.__defaults__ = self.baseline

    def members(self) -> Iterable[tuple[Any, object]]:
        code = self.target.__code__
        names = code.co_varnames[: code.co_argcount]
        positional = zip(reversed(names), reversed(self.baseline))
        return [*positional, *(self.target.__kwdefaults__ or {}).items()]

    def name_of(self, key: Any) -> str:
        return f"{self.place.name()}({key}=…)"


class Sequence(Whole):
    """A list or a deque. A tuple cannot change, but its members can."""

    def base(self) -> Any:
        return next(base for base in (list, tuple, deque) if is_a(self.target, base))

    def read(self) -> tuple[Any, ...]:
        return tuple(self.base().__iter__(self.target))

    def restore(self) -> None:
        self.base().clear(self.target)
        self.base().extend(self.target, self.baseline)

    def members(self) -> Iterable[tuple[Any, object]]:
        return enumerate(self.baseline[:MOST_MEMBERS])

    def name_of(self, key: Any) -> str:
        return f"{self.place.name()}[{key}]"


class Set(Whole):
    """Its members are not looked into, as they have no name that holds in another process."""

    def read(self) -> tuple[Any, ...]:
        return tuple(sorted(set.__iter__(self.target), key=id))

    def restore(self) -> None:
        set.clear(self.target)
        set.update(self.target, self.baseline)


class Dictionary(Whole):
    """Its content is each key followed by its value, so that no key has to be hashed."""

    def base(self) -> Any:
        return OrderedDict if is_a(self.target, OrderedDict) else dict

    def read(self) -> tuple[Any, ...]:
        return tuple(itertools.chain.from_iterable(self.base().items(self.target)))

    def restore(self) -> None:
        self.base().clear(self.target)
        for key, value in zip(self.baseline[::2], self.baseline[1::2]):
            self.base().__setitem__(self.target, key, value)

    def changes(self) -> Iterator[Change]:
        for whole in super().changes():
            now = self.read()
            # A new key may be different in each process, so it cannot be a part of a name.
            if not is_same(self.baseline[::2], now[::2]):
                yield whole
                continue
            for key, old, new in zip(now[::2], self.baseline[1::2], now[1::2]):
                if not is_same(old, new):
                    undo = partial(self.base().__setitem__, self.target, key, old)
                    yield Change("global", self.name_of(key), new, self.place, undo)

    def members(self) -> Iterable[tuple[Any, object]]:
        content = self.baseline[: 2 * MOST_MEMBERS]
        return zip(content[::2], content[1::2])

    def name_of(self, key: Any) -> str:
        return f"{self.place.name()}[{Describer(environ).describe(key) or '…'}]"


class Cache(Whole):
    """A function under `lru_cache`. Its entries cannot be read, so restoring empties it."""

    def read(self) -> tuple[Any, ...]:
        info = self.target.cache_info()
        return (info.currsize, info.misses if info.currsize else 0)

    def restore(self) -> None:
        self.target.cache_clear()

    def shown_value(self) -> object:
        size = self.target.cache_info().currsize
        return Words(f"a cache of {size} {'result' if size == 1 else 'results'}")


class Counter(Whole):
    """An `itertools.count`, which only its `repr` tells about, and which cannot be wound back."""

    def read(self) -> tuple[Any, ...]:
        return (Words(repr(self.target)),)

    def restore(self) -> None:
        raise NotImplementedError

    def changes(self) -> Iterator[Change]:
        for change in super().changes():
            yield change._replace(value=self.read()[0], undo=None)


class ContextValue(Whole):
    def read(self) -> tuple[Any, ...]:
        try:
            return (self.target.get(),)
        except LookupError:
            return (ABSENT,)

    def restore(self) -> None:
        self.target.set(self.baseline[0])

    def changes(self) -> Iterator[Change]:
        for change in super().changes():
            # A context variable cannot be unset.
            undo = None if self.baseline[0] is ABSENT else change.undo
            yield change._replace(value=self.read()[0], undo=undo)


class Array(Whole):
    """A small array of NumPy's."""

    def read(self) -> tuple[Any, ...]:
        is_plain = self.target.nbytes <= LARGEST_ARRAY_BYTES and not self.target.dtype.hasobject
        return (self.target.tobytes(),) if is_plain else ()

    def restore(self) -> None:
        array = self.target
        array[...] = type(array)(array.shape, array.dtype, self.baseline[0])


CONTAINERS: list[tuple[type | tuple[type, ...], type[Holder]]] = [
    (dict, Dictionary),
    ((list, tuple, deque), Sequence),
    (set, Set),
    (CachedFunction, Cache),
    (ContextVar, ContextValue),
]


def holders_for(cls: type) -> list[type[Holder]]:
    """The holders that it takes to watch an instance of a class."""
    if cls is itertools.count:
        return [Counter]
    if (module_of(cls), class_name(cls)) == ("numpy", "ndarray"):
        return [Array]
    holders = [holder for classes, holder in CONTAINERS if issubclass(cls, classes)]
    if issubclass(cls, ThreadLocal):
        holders.append(ThreadAttributes)
    elif has_plain_attributes(cls):
        holders.append(Attributes)
    if slots_of(cls):
        holders.append(Slots)
    return holders


def holders_for_function(function: FunctionType) -> list[type[Holder]]:
    holders: list[type[Holder]] = [Attributes]
    if function.__closure__:
        holders.append(Closure)
    if function.__defaults__ or function.__kwdefaults__:
        holders.append(Defaults)
    return holders
