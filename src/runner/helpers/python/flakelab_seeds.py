"""Gives an attempt the random generators that a fresh process with its seed would have."""

from __future__ import annotations

import random
import sys
from typing import Any


def words_of(state: tuple[Any, ...]) -> tuple[int, ...]:
    """The words of a generator's state, without the position of the next draw among them."""
    _version, words_and_position, _next_gaussian = state
    return tuple(words_and_position[:-1])


class Generators:
    """Tells a generator that the tests have seeded from one that is as Python left it.

    It must be made before any test module is imported.
    """

    def __init__(self) -> None:
        untouched = random.Random()
        untouched.setstate(random.getstate())
        before_any_draw = words_of(untouched.getstate())
        # The first draw renews all the words, and the next few hundred only move the position.
        untouched.random()
        self.unseeded_words = (before_any_draw, words_of(untouched.getstate()))

    def is_seeded(self, state: tuple[Any, ...]) -> bool:
        return words_of(state) not in self.unseeded_words

    def reset(self, state_after_import: tuple[Any, ...], seed: int | None) -> None:
        """A seed that was set at import holds. Otherwise `seed` does, or fresh entropy."""
        if self.is_seeded(state_after_import):
            random.setstate(state_after_import)
        else:
            random.seed(seed)
        reset_numpy(seed)


def reset_numpy(seed: int | None) -> None:
    # NumPy 2 loads its generator on first use, so without a seed there may be nothing to reset.
    is_needed = "numpy.random" in sys.modules or (seed is not None and "numpy" in sys.modules)
    if not is_needed:
        return
    numpy_random = sys.modules["numpy"].random
    generator = getattr(numpy_random.mtrand._rand, "_bit_generator", None)
    # Seeding by hand is what clears the seed sequence.
    if getattr(generator, "_seed_seq", None) is not None:
        numpy_random.seed(seed)
