"""--measure: measurements as they are typed, and their answers."""

import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from viewer.commands import console

if TYPE_CHECKING:
    from raster.measuring.measurements import Measurement
    from raster.scene.scene import Scene
    from raster.scene.snapshot import Viewable

_FACTS = (
    "kind",
    "value",
    "metres_per_unit",
    "parts",
    "gap",
    "radius",
    "centre",
    "axis",
    "degrees",
    "length",
    "is_hole",
)


class Asked(NamedTuple):
    kind: str
    places: tuple[Any, ...]
    """Points; or for diameters, the name of a part."""


def parse_measure(text: str) -> Asked:
    """From such as "distance 0,0,0 10,0,0" or "diameter piston"."""
    from raster.measuring.tools import check_count

    kind, rest = (*text.split(maxsplit=1), "", "")[:2]
    try:
        numbers = [float(word) for word in re.findall(r"[^\s,;()\[\]]+", rest)]
    except ValueError:
        numbers = []
    if kind.lower() == "diameter" and len(numbers) != 3:
        return Asked("diameter", (rest.strip() or None,))
    if len(numbers) % 3 or not all(map(math.isfinite, numbers)) or (rest and not numbers):
        raise ValueError(f"expected a kind and points of three numbers, as in 'thickness 0,0,1.5', not {text!r}")
    check_count(kind.lower(), len(numbers) // 3)
    return Asked(kind.lower(), tuple(zip(numbers[::3], numbers[1::3], numbers[2::3], strict=True)))


def mark(scene: "Scene", asked: Sequence[Asked]) -> None:
    """Of a part's diameters, a picture has room for only the first."""
    scene.marks += [_answers(scene, each)[0] for each in asked]


def print_measures(rest: "Viewable", scene: "Scene", asked: Sequence[Asked], units: str | None, as_json: bool) -> None:
    """As in a picture, the points are given on the model at `rest`, and go where the scene's pose takes them."""
    from raster.marks.units import metres_in

    found = [answer for each in asked for answer in _answers(scene, _carried(each, rest, scene))]
    for answer in found:
        answer.metres_per_unit = metres_in(units, scene.metres_per_unit)
    if as_json:
        print(json.dumps(list(map(_facts, found)), default=lambda array: array.tolist(), indent=2))
        return
    for line, count in Counter(f"{each.summary}  on {'/'.join(each.snaps[0].path[-2:])}" for each in found).items():
        print(console.printable(line) + f"  ({count} alike)" * (count > 1))


def _carried(asked: Asked, rest: "Viewable", posed: "Viewable") -> Asked:
    if rest.flat() is posed.flat() or isinstance(asked.places[0], str | None):
        return asked
    placed = [snap.anchor().placed(posed.flat()) for snap in _answers(rest, asked)[0].snaps]
    places = tuple(points[0] for points in placed if points is not None)
    if len(places) < len(placed):
        raise ValueError("--measure: a point is on a part that is hidden at this moment")
    return Asked(asked.kind, places)


def _answers(scene: "Viewable", asked: Asked) -> "Sequence[Measurement]":
    from raster.measuring.tools import measure, some_diameters

    if isinstance(name := asked.places[0], str | None):
        return some_diameters(scene, name)
    return [measure(scene, asked.kind, *asked.places)]


def _facts(answer: "Measurement") -> dict[str, Any]:
    places = [{"kind": snap.kind, "position": snap.position, "path": snap.path} for snap in answer.snaps]
    return {name: getattr(answer, name) for name in _FACTS if hasattr(answer, name)} | {"places": places}
