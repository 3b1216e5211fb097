"""Frames that the caller makes: by a function of time, or in any iterable."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from raster.scene.graph import Node
from raster.scene.mesh import Mesh
from raster.scene.scene import Scene
from raster.scene.snapshot import Snapshot, Viewable

_END = object()


def is_picture(item: Any) -> bool:
    """A Frame, an array or a Pillow image."""
    return hasattr(item, "__array__") or hasattr(item, "__array_interface__")


def sort_out(given: Any) -> tuple[Any, bool]:
    """What was given, still whole, and whether it is frames rather than a model or several."""
    if isinstance(given, str | os.PathLike | bytes | bytearray | memoryview) or hasattr(given, "read"):
        return given, False
    if not isinstance(given, Iterable):
        return given, callable(given)
    first = next(rest := iter(given), _END)
    if first is _END:
        raise ValueError("an animation needs at least one frame")
    whole = given if isinstance(given, Sequence | np.ndarray) else itertools.chain([first], rest)
    return whole, is_picture(first) or isinstance(first, Mesh | Node | Viewable)


def items_of(given: Any, frames: int | None, fps: float) -> Iterator[Any]:
    """A function is called once for each frame, in order, so that it may step a simulation."""
    if callable(given):
        return (given(step / fps) for step in range(frames or 0))
    return itertools.islice(given, frames)


class Stage:
    """Shows meshes in one scene, so that what they share is prepared once."""

    def __init__(self) -> None:
        self._scene = Scene()
        self._holder = self._scene.add(None)

    def snapshot(self, item: Any) -> Snapshot:
        if isinstance(item, Mesh):
            self._holder.mesh, item = item, self._scene
        elif isinstance(item, Node):
            item = Scene(root=item)
        if not isinstance(item, Viewable):
            raise TypeError(f"a frame is a Frame, an array, a Scene or a Mesh, not {type(item).__name__}")
        return item.snapshot()
