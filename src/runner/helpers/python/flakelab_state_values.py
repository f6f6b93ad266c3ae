"""Looks at values without running the project's code: whose they are, and how they read.

`isinstance`, `getattr` and `repr` are avoided, since each of them wakes a lazy proxy.
"""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Iterable, Mapping
from enum import Enum
from itertools import groupby
from types import (
    BuiltinFunctionType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, cast

# Stands for the value of something that does not exist.
ABSENT = object()
ATOMS = (type(None), bool, int, float, complex, str, bytes)
CODE = (
    FunctionType,
    BuiltinFunctionType,
    MethodType,
    ModuleType,
    type,
    staticmethod,
    classmethod,
    property,
)

STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
OUR_MODULES = ("flakelab_", "__main__.", "__mp_main__.")
RUNNERS_MODULES = (
    "_frozen_importlib",
    "_pytest.",
    "coverage.",
    "django.test.runner.",
    "execnet.",
    "pluggy.",
    "py.",
    "pytest.",
    "pytest_",
    "unittest.",
    "xdist.",
)

LONGEST_VALUE = 80
# This leaves room for the brackets, and for the sign of the members that are left out.
LONGEST_MEMBERS = LONGEST_VALUE - 5
MOST_MEMBERS_SHOWN = 4
DEEPEST_MEMBER_SHOWN = 2
LEFT_OUT = "…"
BRACKETS: dict[type, str] = {list: "[]", deque: "[]", tuple: "()", set: "{}", frozenset: "{}"}
# A shorter value of a variable, such as `1`, turns up in other values by chance.
SHORTEST_SECRET = 8
# The `repr` of these modules' classes is short, and the same in every process.
MODULES_OF_PLAIN_VALUES = ("datetime", "decimal", "fractions", "uuid", "zoneinfo")


class Origin(Enum):
    """Whose code a module is."""

    PROJECT = 1
    DEPENDENCY = 2
    STANDARD_LIBRARY = 3
    RUNNER = 4


class Words(str):
    """A value that is shown as it is, without quotes."""


def is_a(value: object, classes: type | tuple[type, ...]) -> bool:
    return issubclass(type(value), classes)


def class_attributes(cls: type) -> Mapping[str, Any]:
    return cast("Mapping[str, Any]", vars(type)["__dict__"].__get__(cls))


def ancestors(cls: type) -> tuple[type, ...]:
    return cast("tuple[type, ...]", vars(type)["__mro__"].__get__(cls))


def class_member(cls: type, name: str) -> object:
    """What a class or its nearest ancestor defines under a name."""
    found = (class_attributes(ancestor).get(name, ABSENT) for ancestor in ancestors(cls))
    return next((member for member in found if member is not ABSENT), ABSENT)


def module_of(cls: type) -> str:
    name = class_attributes(cls).get("__module__")
    if type(name) is str:
        return name
    try:
        return str(vars(type)["__module__"].__get__(cls))
    except AttributeError:
        return ""


def class_name(cls: type) -> str:
    return str(vars(type)["__qualname__"].__get__(cls))


def has_plain_attributes(cls: type) -> bool:
    """Whether asking an instance for its `__dict__` runs no code of a proxy."""
    claimed_class = class_member(cls, "__class__")
    if claimed_class is not vars(object)["__class__"] and is_a(claimed_class, GetSetDescriptorType):
        return False
    return is_a(class_member(cls, "__dict__"), (GetSetDescriptorType, MemberDescriptorType))


def attributes(value: object) -> dict[str, Any]:
    """The `__dict__` of a module, or of an instance that has plain attributes."""
    return cast("dict[str, Any]", object.__getattribute__(value, "__dict__"))


def origin_of(module_name: str) -> Origin:
    if f"{module_name}.".startswith(OUR_MODULES):
        return Origin.RUNNER
    module = sys.modules.get(module_name)
    file = attributes(module).get("__file__") if is_a(module, ModuleType) else None
    is_installed = type(file) is str and ("/site-packages/" in file or "/dist-packages/" in file)
    if type(file) is str and not is_installed and not file.startswith(STANDARD_LIBRARY):
        return Origin.PROJECT
    if f"{module_name}.".startswith(RUNNERS_MODULES):
        return Origin.RUNNER
    return Origin.DEPENDENCY if is_installed else Origin.STANDARD_LIBRARY


def origin_of_function(function: FunctionType) -> Origin:
    """A wrapper's `__module__` is that of what it wraps, so its globals are asked."""
    return origin_of(str(function.__globals__.get("__name__")))


def is_mock(value: object) -> bool:
    return any(class_name(ancestor) == "NonCallableMock" for ancestor in ancestors(type(value)))


def is_same(one: Any, other: Any) -> bool:
    """Whether two values are one object, or are equal and cannot change."""
    if one is other:
        return True
    if type(one) is not type(other):
        return False
    if type(one) is tuple:
        return len(one) == len(other) and all(map(is_same, one, other))
    return any(type(one) is atom for atom in (*ATOMS, Words)) and bool(one == other)


class Describer:
    """Words values much as `repr` would, but short, and without the values of variables."""

    def __init__(self, variables: Mapping[str, str], changed_variables: Iterable[str] = ()) -> None:
        self.variables = variables
        self.secrets = [value for value in variables.values() if len(value) >= SHORTEST_SECRET]
        self.changed_values = {variables.get(name) for name in changed_variables}

    def describe(self, value: object) -> str | None:
        try:
            text = self.text_of(value, depth=0)
        except Exception:
            return None
        if len(text) > LONGEST_VALUE:
            return text[: LONGEST_VALUE - 1] + LEFT_OUT
        return None if text == LEFT_OUT else text

    def text_of(self, value: Any, depth: int) -> str:
        cls = type(value)
        if cls is Words:
            return str(value)
        if cls is str or cls is bytes:
            return LEFT_OUT if self.is_secret(value) else repr(value[:LONGEST_VALUE])
        if any(cls is atom for atom in ATOMS) or module_of(cls) in MODULES_OF_PLAIN_VALUES:
            return repr(value)
        if is_a(value, Enum):
            return f"{class_name(cls)}.{attributes(value)['_name_']}"
        if is_a(value, type):
            return class_name(value)
        if cls is FunctionType:
            return f"<function {value.__qualname__}>"
        if is_a(value, ModuleType):
            return f"<module {attributes(value).get('__name__')}>"
        if is_a(value, dict):
            return f"{{{self.members_text(list(dict.items(value)), depth, are_pairs=True)}}}"
        for base, brackets in BRACKETS.items():
            if is_a(value, base):
                members = list(cast(Any, base).__iter__(value))
                return brackets[0] + self.members_text(members, depth) + brackets[1]
        return f"<{class_name(cls)} object>"

    def members_text(self, members: list[Any], depth: int, are_pairs: bool = False) -> str:
        """Shows the last members, since those are what a test has added."""
        shown = members[-MOST_MEMBERS_SHOWN:] if depth < DEEPEST_MEMBER_SHOWN else []
        text_of = self.pair_text if are_pairs else self.text_of
        texts = [text_of(member, depth + 1) for member in shown]
        while len(texts) > 1 and len(", ".join(texts)) > LONGEST_MEMBERS:
            del texts[0]
        if len(texts) < len(members):
            texts.insert(0, LEFT_OUT)
        runs = groupby(texts, lambda text: text == LEFT_OUT)
        return ", ".join(LEFT_OUT if is_left_out else ", ".join(run) for is_left_out, run in runs)

    def pair_text(self, pair: tuple[object, object], depth: int) -> str:
        key, value = pair
        is_variable = type(key) is str and is_same(self.variables.get(key, ABSENT), value)
        value_text = LEFT_OUT if is_variable else self.text_of(value, depth)
        return f"{self.text_of(key, depth)}: {value_text}"

    def is_secret(self, value: str | bytes) -> bool:
        text = value if isinstance(value, str) else value.decode("utf-8", "replace")
        return text in self.changed_values or any(secret in text for secret in self.secrets)
