"""Pieces of work that can be done in any order, anywhere, and again with the same result."""

from collections.abc import Callable, Sequence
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
    KINSHIP = 9
    ANCESTRY = 10
    INFLATION = 11


Key = tuple[int, ...]


class Task(NamedTuple):
    """The call ``function(shared, *arguments)``, under a key that is unique in its study.

    `shared` is large, and the same for many tasks. The result is plain data, which is stored
    and read back as the function's return annotation says.
    """

    key: Key
    function: Callable[..., Any]
    shared: Any
    arguments: tuple = ()


# Gives the results of tasks, which are the given share of their stage.
Spread = Callable[[Sequence[Task], float], dict[Key, Any]]


def in_turn(tasks: Sequence[Task], _share: float) -> dict[Key, Any]:
    """The `Spread` that does all in this thread."""
    return {task.key: task.function(task.shared, *task.arguments) for task in tasks}


def seed_for(seed: int, *key: int) -> np.random.SeedSequence:
    """The seed of one piece of a study, which no other piece's work can change."""
    return np.random.SeedSequence([seed, *key])


def generator_for(seed: int, *key: int) -> np.random.Generator:
    """A generator that starts from `seed_for`."""
    return np.random.default_rng(seed_for(seed, *key))
