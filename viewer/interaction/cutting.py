"""Seeing inside: the section's plane, the exploded view, and the shadings that look through or check a model."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from raster.arrays import Array
from raster.camera.camera import Camera
from raster.camera.framing import fitted
from raster.options import section_terms
from raster.pipeline.picking import Hit
from raster.scene.measure import enclosure
from viewer.interaction import framing
from viewer.interaction.events import Point
from viewer.interaction.navigation import freed, shows_all
from viewer.interaction.shot import Shot
from viewer.interaction.state import State

MOST_EXPLODED = 3.0
"""At the end of the slider."""
_STEP = 0.02
_UNDER_FACE = 2e-4
"""As shares of the model's depth: a key's step, and how far below a picked face the plane starts."""


class Plane(NamedTuple):
    """A section, with the places along its direction that the model spans."""

    direction: Array
    sign: int
    place: float
    low: float
    high: float

    @property
    def share(self) -> float:
        return min(max((self.place - self.low) / (self.high - self.low or 1), 0), 1)

    @property
    def axis(self) -> str | None:
        return "xyz"[self.direction.argmax()] if sorted(self.direction) == [0, 0, 1] else None

    @property
    def rounded(self) -> float:
        """To more digits than a drag can tell apart."""
        return round(self.place, 5 - math.floor(math.log10(self.high - self.low or 1))) + 0.0

    def at(self, share: float) -> "Plane":
        return self._replace(place=self.low + min(max(share, 1e-4), 1 - 1e-4) * (self.high - self.low))

    def __str__(self) -> str:
        if self.axis:
            return f"{'-' * (self.sign < 0)}{self.axis}={self.rounded:.15g}"
        return ",".join(f"{part * self.sign + 0:.15g}" for part in self.direction) + f"={self.rounded * self.sign:.15g}"


def plane_of(state: State, section: str | None = None) -> Plane | None:
    if not (section := section or state.options().section):
        return None
    direction, place, is_share, sign = section_terms(section)
    box = enclosure(state.posed().flat())
    middle, reach = float(box.mean(axis=0) @ direction), float(np.ptp(box, axis=0) @ np.abs(direction)) / 2
    plane = Plane(np.array(direction), sign, place, middle - reach, middle + reach)
    return plane.at(place) if is_share else plane


def _cut(state: State, plane: Plane | None) -> None:
    state.looks["section"] = str(plane or "")


def next_section(state: State) -> None:
    """Through the middle along each axis, starting with the one that faces the eye most; and then none."""
    backward, plane = state.camera.axes[2], plane_of(state)
    axes = ["xyz"[axis] for axis in np.argsort(-abs(backward), kind="stable")]
    following = axes if plane is None else axes[axes.index(plane.axis) + 1 :] if plane.axis else []
    for axis in following[:1]:
        _cut(state, plane_of(state, "-" * int(backward["xyz".index(axis)] < 0) + axis))
    if not following:
        _cut(state, None)


def _with_plane(state: State, change: Callable[[Plane], Plane]) -> None:
    if plane := plane_of(state):
        _cut(state, change(plane))
    else:
        state.notices.say(f"{state.keys.label('section')} cuts a section first")


def section_at_face(state: State) -> None:
    shot, pixel = state.shot(), state.aim

    def cut(found: tuple[Array, Array] | None) -> None:
        if found is None:
            state.notices.say("Point at a face to cut along it")
            return
        point, normal = found
        sign = 1 if normal[abs(normal).argmax()] > 0 else -1
        direction = np.round(normal * sign, 6)
        if plane := plane_of(state, ",".join(map(str, direction))):
            depth = _UNDER_FACE * (plane.high - plane.low) * sign
            _cut(state, plane._replace(sign=sign, place=float(point @ direction) - depth))

    state.ask(lambda: _face(shot, shot.pick(pixel, window=1)), cut)


def _face(shot: Shot, hits: list[Hit]) -> tuple[Array, Array] | None:
    """A point of it, and the normal of the side that is seen."""
    flat = shot.shown().flat()
    if not hits or hits[0].triangle < 0 or (mesh := flat.meshes[flat.mesh[hits[0].id]]).kind != "triangles":
        return None
    world = flat.world[flat.tree.instances[hits[0].id]]
    a, b, c = mesh.vertices[mesh.faces[hits[0].triangle]] @ world[:3, :3].T + world[:3, 3]
    normal, camera = np.cross(b - a, c - a), shot.camera
    toward = camera.axes[2] if camera.is_orthographic else camera.eye - a
    return (a, normal / math.copysign(math.hypot(*normal), normal @ toward)) if normal.any() else None


def slide(state: State, name: str, share: float) -> None:
    if name == "section":
        _with_plane(state, lambda plane: plane.at(share))
    else:
        # Never quite assembled, or the slider would vanish under the cursor.
        state.looks["explode"] = round(min(max(share * MOST_EXPLODED, 0.001), MOST_EXPLODED), 3)


def dragging(state: State, start: Point) -> Callable[[Point], None] | None:
    """What takes the cursor's pixel while the plane is dragged. It follows along its normal, as the eye sees that."""
    if not (plane := plane_of(state)):
        _with_plane(state, lambda plane: plane)
        return None
    camera, unit = state.camera, plane.direction / (length := math.hypot(*plane.direction))
    seen = camera.axes[:2] @ unit * (1, -1)
    # A plane that faces the eye goes away as the cursor goes up.
    way = seen / (seen @ seen) if math.hypot(*seen) > 0.35 else np.array([0, math.copysign(1, camera.axes[2] @ unit)])
    per_pixel = camera.height / state.size[1] * length / (plane.high - plane.low or 1)
    return lambda at: _cut(state, plane.at(plane.share + float(np.subtract(at, start) @ way) * per_pixel))


def explode(state: State, then: Callable[[], object] | None = None) -> None:
    """Apart or together; or with `then`, apart. A model that was all in sight stays so."""
    before, camera, size, amount = state.posed(), freed(state.view.goal), state.size, state.options().explode
    if len(before.flat().shown()) < 2:
        state.notices.say("There is only one part, so nothing comes apart")
        return
    state.looks["explode"] = (amount or 1.0) if then else float(not amount)

    def framed() -> Camera | None:
        return fitted(camera, state.posed().support, size) if shows_all(camera, before.support, size) else None

    def glide(goal: Camera | None) -> None:
        if goal:
            state.view.glide(goal, 0 if then else state.settings.window.glide_seconds)
        if then:
            then()

    state.ask(framed, glide)


def _switch_shading(state: State, name: str) -> None:
    state.looks["shading"] = "smooth" if state.options().shading == name else name


CUTTING_ACTIONS: dict[str, Callable[[State], object]] = {
    "section": next_section,
    "section_at_face": section_at_face,
    "flip_section": partial(_with_plane, change=lambda plane: plane._replace(sign=-plane.sign)),
    "cut_deeper": partial(_with_plane, change=lambda plane: plane.at(plane.share - _STEP * plane.sign)),
    "cut_shallower": partial(_with_plane, change=lambda plane: plane.at(plane.share + _STEP * plane.sign)),
    "explode": explode,
    "play_explode": lambda state: explode(state, partial(framing.play, state, "explode")),
    "xray": partial(_switch_shading, name="xray"),
    "print_check": partial(_switch_shading, name="print"),
}
