"""The scene language's transforms that change with time. Each goes through a cycle, over and over."""

from dataclasses import dataclass

import numpy as np

from raster.arrays import Array, Matrix
from raster.camera.spline import closed_slopes, hermite
from raster.formats.common.baking import DEGREES_A_KEY, divided, transforms
from raster.formats.language.words import Words, spell_transform
from raster.scene.graph import Node
from raster.scene.mesh import Mesh

_SHORTEST, _LONGEST = 0.01, 86_400
"""Seconds in a cycle."""
_MOST_TURNS = 100
"""Between two keys."""
_CYCLE_KEYS = round(360 / DEGREES_A_KEY)
_SPAN_KEYS = 24
"""From one key or point to the next."""
_KEY_SIZES = {"translate": 3, "rotate": 4, "scale": 3}


@dataclass(frozen=True, eq=False)
class Movement:
    seconds: float
    written: str
    """Its clause, which is also how it is saved."""
    fractions: Array
    """Rising from 0 to 1 through the cycle."""
    matrices: Array
    """(fractions, 4, 4), close enough together to blend entry by entry."""
    phase: float = 0.0

    @property
    def first(self) -> Matrix:
        matrix: Matrix = blended(self.fractions, self.matrices, np.array([self.phase]))[0]
        return matrix


def blended(fractions: Array, matrices: Array, cycles: Array, starts: Array | float = 0.0) -> Array:
    """(n, 4, 4) at (n,) numbers of cycles, from a table in which each one's fractions are counted from its start."""
    # Rounded, so that a time which is worked out to fall on a jump is not just short of it.
    at = np.round(cycles, 9) % 1 + starts
    key = np.searchsorted(fractions, at, "right") - 1
    blend = (at - fractions[key]) / (fractions[key + 1] - fractions[key])
    mixed: Array = matrices[key] + blend[:, None, None] * (matrices[key + 1] - matrices[key])
    return mixed


Step = Matrix | Movement


class WrittenNode(Node):
    """A group or a solid. Its transform is that of its steps at time 0."""

    def __init__(self, name: str, steps: list[Step], mesh: Mesh | None = None) -> None:
        at_rest = None
        for step in steps:
            matrix = step.first if isinstance(step, Movement) else step
            at_rest = matrix if at_rest is None else at_rest @ matrix
        super().__init__(name, mesh, at_rest)
        self.steps = steps
        self.movements = [step for step in steps if isinstance(step, Movement)]


def spell_steps(node: Node) -> list[str]:
    steps = node.steps if isinstance(node, WrittenNode) and node.movements else [node.transform]
    clauses = ([step.written] if isinstance(step, Movement) else spell_transform(step) for step in steps)
    return [clause for group in clauses for clause in group]


def read_steps(words: Words, steps: list[Step]) -> list[Step]:
    """Adds the transforms and movements that come next."""
    while True:
        earlier = None if not steps or isinstance(last := steps[-1], Movement) else last
        if (fixed := words.transform(earlier)) is not None:
            steps[len(steps) - (earlier is not None) :] = [fixed]
        if not words.is_movement():
            return steps
        steps.append(_read_movement(words))


def _read_movement(words: Words) -> Movement:
    start, kind = words.at, words.take("a movement").lower()
    seconds = words.number(kind)
    with words.checking(start):
        if not _SHORTEST <= seconds <= _LONGEST:
            raise ValueError(f"{kind} starts with its seconds, from {_SHORTEST} to {_LONGEST:,}, not {seconds:g}")
        if kind == "keys":
            fractions, matrices = _keys(words, seconds)
        else:
            fractions, matrices = _path(words) if kind == "follow" else _cycle(words, kind)
        words.source.budget.spend(2 * matrices.nbytes, "this movement")
        if not np.isfinite(matrices).all():
            raise ValueError(f"the numbers of this {kind} are too large to hold")
    phase = words.phase()
    return Movement(seconds, " ".join(words.written[start : words.at]), fractions, matrices, phase)


def _cycle(words: Words, kind: str) -> tuple[Array, Array]:
    numbers = words.numbers(4 if kind == "swing" else 3, f"{kind}, after its seconds,")
    fractions = np.linspace(0, 1, _CYCLE_KEYS + 1)
    wave = np.sin(2 * np.pi * fractions)
    if kind == "bob":
        return fractions, transforms("translate", wave[:, None] * numbers)
    if not any(numbers[-3:]):
        raise ValueError("an axis of rotation must not be zero")
    degrees = 360 * fractions if kind == "spin" else numbers[0] * wave
    return fractions, transforms("rotate", np.column_stack([np.tile(numbers[-3:], (len(fractions), 1)), degrees]))


def _path(words: Words) -> tuple[Array, Array]:
    """A closed curve through the points, at a steady speed, with +z ahead and +y up."""
    given = []
    while words.is_number():
        given.append(words.numbers(3, "each point of a path"))
    points = np.reshape(given, (-1, 3))
    points = points[(points != np.roll(points, -1, axis=0)).any(axis=1)]
    if len(points) < 3:
        raise ValueError("follow needs its seconds, and then three different points or more")
    points = np.vstack([points, points[0]])
    knots = _lengths_along(points)
    parts = np.full(len(points) - 1, max(_SPAN_KEYS, _CYCLE_KEYS // len(points)))
    curve = hermite(knots, points, closed_slopes(knots, points), divided(knots, parts, parts < 0))
    ahead = np.roll(curve[:-1], -1, axis=0) - np.roll(curve[:-1], 1, axis=0)
    x, y, z = np.vstack([ahead, ahead[0]]).T
    turn, pitch = np.degrees([np.arctan2(x, z), np.arctan2(-y, np.hypot(x, z))])
    matrices = transforms("translate", curve)
    for axis, degrees in (((0, 1, 0), turn), ((1, 0, 0), pitch)):
        matrices = matrices @ transforms("rotate", np.column_stack([np.tile(axis, (len(curve), 1)), degrees]))
    lengths = _lengths_along(curve)
    return lengths / lengths[-1], matrices


def _lengths_along(points: Array) -> Array:
    return np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))


def _keys(words: Words, seconds: float) -> tuple[Array, Array]:
    if not (kind := words.clause(*_KEY_SIZES)):
        raise ValueError("keys needs its seconds, and then translate, rotate or scale")
    manner, times, rows = words.clause("ease", "step"), list[float](), []
    while words.is_number(1) and words.clause("at"):
        times.append(words.number("at"))
        rows.append(words.numbers(_KEY_SIZES[kind], f"a key of {kind}, after its time,"))
        if not (0 <= times[-1] <= seconds and (len(times) == 1 or times[-1] > times[-2])):
            raise words.error(f"the keys' times must rise from 0 to {seconds:g}, and {times[-1]:g} does not")
    if not times:
        raise ValueError("keys needs at least one key: at SECONDS, and then the numbers")
    values = _turns(np.array(rows)) if kind == "rotate" else np.array(rows)
    fractions, mixed = _between(np.array(times) / seconds, values, manner, kind == "rotate")
    return fractions, transforms(kind, np.c_[mixed, np.linalg.norm(mixed, axis=1)] if kind == "rotate" else mixed)


def _between(knots: Array, values: Array, manner: str | None, are_turns: bool) -> tuple[Array, Array]:
    """Shares from 0 to 1, and the values there. After the last key comes the first, a cycle later."""
    knots, values = np.r_[knots[-1] - 1, knots, knots[0] + 1], np.vstack([values[-1], values, values[0]])
    degrees = np.linalg.norm(np.diff(values, axis=0), axis=1) * are_turns
    if not degrees.max() <= 360 * _MOST_TURNS:
        raise ValueError(f"two keys are more than {_MOST_TURNS} turns apart")
    parts = np.ceil(degrees / DEGREES_A_KEY).astype(int).clip(_SPAN_KEYS if manner == "ease" else 1)
    fractions = np.unique(np.r_[0, divided(knots, parts, np.full(len(parts), manner == "step")), 1].clip(0, 1))
    # The cycle's end belongs to the span that arrives there.
    key = np.searchsorted(knots, np.minimum(fractions, np.nextafter(1, 0)), "right") - 1
    blend = ((fractions - knots[key]) / np.diff(knots)[key])[:, None]
    blend = np.floor(blend) if manner == "step" else blend * blend * (3 - 2 * blend) if manner == "ease" else blend
    return fractions, values[key] + blend * (values[key + 1] - values[key])


def _turns(rows: Array) -> Array:
    """DEGREES X Y Z → the axis, as long as the angle. These blend through whole turns, as quaternions do not."""
    lengths = np.linalg.norm(rows[:, 1:], axis=1, keepdims=True)
    if (rows[:, :1].astype(bool) & (lengths == 0)).any():
        raise ValueError("an axis of rotation must not be zero")
    turns: Array = rows[:, 1:] * rows[:, :1] / np.where(lengths, lengths, 1)
    return turns
