"""The holders for settings that libraries keep out of sight, and offer through functions."""

from __future__ import annotations

import random
from ast import literal_eval
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from flakelab_seeds import words_of
from flakelab_state_holders import Change, Entries, Holder, Place, Rank, Whole
from flakelab_state_values import ABSENT, Origin, Words, attributes, is_a, module_of, origin_of

SETTING = Place(lambda: "")
WORDS_OF_A_GENERATOR = 624
# After this many renewals of its words, which is some 300,000 draws, a generator counts as seeded.
MOST_RENEWALS = 1000
USABLE_LOOP = Words("a usable loop")


class Setting(NamedTuple):
    """Both functions are given the module."""

    module: str
    name: str
    get: Callable[[Any], object]
    set: Callable[[Any, Any], object]


def event_loop_state(asyncio: Any) -> object:
    policy = getattr(asyncio.events, "_event_loop_policy", None)
    local = getattr(policy, "_local", None)
    loop = getattr(local, "_loop", None)
    if loop is None:
        return None if getattr(local, "_set_called", False) else USABLE_LOOP
    return Words("a closed loop") if loop.is_closed() else USABLE_LOOP


def set_event_loop(asyncio: Any, state: object) -> None:
    asyncio.set_event_loop(asyncio.new_event_loop() if state is USABLE_LOOP else None)


def decimal_setting(field: str) -> Setting:
    return Setting(
        "decimal",
        f"decimal.getcontext().{field}",
        lambda decimal: getattr(decimal.getcontext(), field),
        lambda decimal, value: setattr(decimal.getcontext(), field, value),
    )


def signal_setting(name: str) -> Setting:
    return Setting(
        "signal",
        f"signal.getsignal({name})",
        lambda signal: signal.getsignal(getattr(signal, name)),
        lambda signal, handler: signal.signal(getattr(signal, name), handler),
    )


def active_in_django(module: str, name: str, get_local: Callable[[Any], Any]) -> Setting:
    """The language or the time zone that a test has activated."""

    def set_value(django_module: Any, value: object) -> None:
        if value is None:
            del get_local(django_module).value
        else:
            get_local(django_module).value = value

    return Setting(module, name, lambda found: getattr(get_local(found), "value", None), set_value)


SETTINGS = [
    Setting("asyncio", "asyncio.get_event_loop()", event_loop_state, set_event_loop),
    decimal_setting("prec"),
    decimal_setting("rounding"),
    active_in_django(
        "django.utils.timezone",
        "django.utils.timezone.get_current_timezone()",
        lambda timezone: timezone._active,
    ),
    active_in_django(
        "django.utils.translation.trans_real",
        "django.utils.translation.get_language()",
        lambda translation: translation._active,
    ),
    Setting(
        "locale",
        "locale.getlocale()",
        lambda locale: locale.setlocale(locale.LC_ALL),
        lambda locale, name: locale.setlocale(locale.LC_ALL, name),
    ),
    Setting(
        "logging",
        "logging.root.manager.disable",
        lambda logging: logging.root.manager.disable,
        lambda logging, level: logging.disable(level),
    ),
    Setting(
        "numpy",
        "numpy.geterr()",
        lambda numpy: Words(numpy.geterr()),
        lambda numpy, actions: numpy.seterr(**literal_eval(actions)),
    ),
    signal_setting("SIGALRM"),
    signal_setting("SIGINT"),
    signal_setting("SIGTERM"),
    Setting(
        "socket",
        "socket.getdefaulttimeout()",
        lambda socket: socket.getdefaulttimeout(),
        lambda socket, seconds: socket.setdefaulttimeout(seconds),
    ),
    Setting(
        "sys",
        "sys.getrecursionlimit()",
        lambda sys: sys.getrecursionlimit(),
        lambda sys, limit: sys.setrecursionlimit(limit),
    ),
    Setting("time", "time.tzname", lambda time: time.tzname, lambda time, _names: time.tzset()),
]


class OneSetting(Entries):
    def __init__(self, module: Any, setting: Setting) -> None:
        self.setting = setting
        super().__init__(module, SETTING)

    def read(self) -> dict[Any, Any]:
        return {self.setting.name: self.setting.get(self.target)}

    def put(self, key: Any, value: Any) -> None:
        self.setting.set(self.target, value)

    def name_of(self, key: Any) -> str:
        return str(key)


class Loggers(Entries):
    """The settings of each logger that differ from a new logger's. A key is a name and a field."""

    DEFAULTS = {"level": 0, "propagate": True, "disabled": False, "handlers": (), "filters": ()}

    def loggers(self) -> dict[str, Any]:
        known = {"": self.target.root, **self.target.root.manager.loggerDict}
        return {name: item for name, item in known.items() if is_a(item, self.target.Filterer)}

    def is_runners(self, handler: object) -> bool:
        return origin_of(module_of(type(handler))) is Origin.RUNNER

    def does_something(self, handler: object) -> bool:
        return not self.is_runners(handler) and type(handler) is not self.target.NullHandler

    def read(self) -> dict[Any, Any]:
        content = {}
        for name, logger in self.loggers().items():
            for field, default in self.DEFAULTS.items():
                value = attributes(logger).get(field, default)
                if default == ():
                    value = tuple(filter(self.does_something, value))
                if value != default:
                    content[name, field] = value
        return content

    def put(self, key: Any, value: Any) -> None:
        name, field = key
        logger = self.loggers()[name]
        value = self.DEFAULTS[field] if value is ABSENT else value
        if field == "level":
            logger.setLevel(value)
        elif self.DEFAULTS[field] == ():
            members = getattr(logger, field)
            members[:] = [*(item for item in members if not self.does_something(item)), *value]
        else:
            setattr(logger, field, value)

    def change(self, key: Any, old: Any, new: Any) -> Change | None:
        return super().change(key, old, self.DEFAULTS[key[1]] if new is ABSENT else new)

    def name_of(self, key: Any) -> str:
        name, field = key
        return f"logging.getLogger({name!r}).{field}" if name else f"logging.root.{field}"


class RandomState(Whole):
    """The global generator. Mere draws from it matter only if it had been seeded."""

    def __init__(self, is_seeded: Callable[[tuple[Any, ...]], bool]) -> None:
        self.is_seeded = is_seeded
        generator = vars(random)["_inst"]
        super().__init__(generator, Place(lambda: "random.getstate()"))

    def read(self) -> tuple[Any, ...]:
        return tuple(self.target.getstate())

    def restore(self) -> None:
        self.target.setstate(self.baseline)

    def changes(self) -> Iterator[Change]:
        for change in super().changes():
            if not self.follows_from_baseline():
                yield change._replace(value=Words("seeded"))
            elif self.is_seeded(self.baseline):
                yield change._replace(value=Words("further on from its seed"))

    def follows_from_baseline(self) -> bool:
        words = words_of(self.read())
        generator = type(self.target)()
        generator.setstate(self.baseline)
        for _ in range(MOST_RENEWALS):
            if words_of(generator.getstate()) == words:
                return True
            generator.getrandbits(32 * WORDS_OF_A_GENERATOR)
        return False


class NumpyRandomState(Whole):
    def read(self) -> tuple[Any, ...]:
        algorithm, words, *rest = self.target.get_state()
        return (algorithm, tuple(words.tolist()), *rest)

    def restore(self) -> None:
        self.target.set_state(self.baseline)

    def shown_value(self) -> object:
        return Words("seeded")

    def changes(self) -> Iterator[Change]:
        # Seeding by hand is what clears the seed sequence.
        if self.target.mtrand._rand._bit_generator._seed_seq is None:
            yield from super().changes()


class DjangoSettings(Entries):
    """They are restored through Django, which keeps a copy of each that has been read."""

    def read(self) -> dict[Any, Any]:
        settings = self.target.settings._wrapped
        return {name: getattr(settings, name) for name in dir(settings) if name.isupper()}

    def put(self, key: Any, value: Any) -> None:
        if value is ABSENT:
            delattr(self.target.settings, key)
        else:
            setattr(self.target.settings, key, value)

    def changes(self) -> Iterator[Change]:
        # Settings that were not yet loaded at the snapshot would all be new.
        return super().changes() if self.baseline else iter(())

    def members(self) -> Iterable[tuple[Any, object]]:
        return self.baseline.items()  # type: ignore[no-any-return]


class DjangoCaches(Entries):
    """The entries of each cache in memory that has any, and when they expire, by its location."""

    def tables(self, location: str) -> list[dict[str, object]]:
        return [self.target._caches[location], self.target._expire_info[location]]

    def read(self) -> dict[Any, Any]:
        filled = [location for location, cache in self.target._caches.items() if cache]
        return {name: tuple(tuple(table.items()) for table in self.tables(name)) for name in filled}

    def put(self, key: Any, value: Any) -> None:
        for table, entries in zip(self.tables(key), ((), ()) if value is ABSENT else value):
            table.clear()
            table.update(entries)

    def change(self, key: Any, old: Any, new: Any) -> Change | None:
        return super().change(key, old, list(self.target._caches[key]))

    def name_of(self, key: Any) -> str:
        return f"django.core.cache.caches[{key!r}]" if key else "django.core.cache.cache"


def holders_of_settings(name: str, module: Any) -> Iterator[Callable[[], Holder]]:
    """Makers of the holders for a module's settings."""
    for setting in SETTINGS:
        if setting.module == name:
            yield lambda setting=setting: OneSetting(module, setting)  # type: ignore[misc]
    if name == "logging":
        yield lambda: Loggers(module, SETTING)
    elif name == "numpy.random":
        yield lambda: NumpyRandomState(module, Place(lambda: "numpy.random.get_state()"))
    elif name == "django.conf":
        place = Place(lambda: "settings", name, Origin.PROJECT, Rank.PROJECT)
        yield lambda: DjangoSettings(module, place)
    elif name == "django.core.cache.backends.locmem":
        yield lambda: DjangoCaches(module, SETTING)
