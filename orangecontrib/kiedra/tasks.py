"""Pieces of work that can be done in any order, anywhere, and again with the same result."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np


class Stage(IntEnum):
    """The first number of a key. Changing one changes the findings."""

    SCAN = 1
    SPLITS = 2
    RUN = 3
    MODEL = 4
    RANKING = 5
    RESCORING = 6
    CROSSING = 7
    EFFECTS = 8


Key = tuple[int, ...]


class Task(NamedTuple):
    """The call ``function(shared, *arguments)``, under a key that is unique in its study.

    `shared` is large, and the same for many tasks. The result is plain data that can be stored.
    """

    key: Key
    function: Callable[..., Any]
    shared: Any
    arguments: tuple = ()


def seed_for(seed: int, *key: int) -> np.random.SeedSequence:
    """The seed of one piece of a study, which no other piece's work can change."""
    return np.random.SeedSequence([seed, *key])


def generator_for(seed: int, *key: int) -> np.random.Generator:
    """A generator that starts from `seed_for`."""
    return np.random.default_rng(seed_for(seed, *key))
