"""A graph with its lights and the way that its file likes to be seen."""

import os
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

from numpy.typing import ArrayLike

from raster.arrays import Array, Vector, frozen, unit
from raster.camera.camera import Camera
from raster.camera.framing import framed
from raster.options import Size, parse_size
from raster.scene import measure
from raster.scene.flat import Flat, count_nodes, flatten
from raster.scene.graph import Edge, Journal, Node, NodePath
from raster.scene.light import Light
from raster.scene.mesh import Mesh


class Scene:
    def __init__(
        self, lights: Iterable[Light] | None = None, *, root: Node | None = None, up: ArrayLike = (0, 1, 0)
    ) -> None:
        self.lights = lights
        self.root_edge = Edge(Node("scene") if root is None else root)
        self.up = up
        self.camera: Camera | None = None
        """The view to use when none is given, as a scene file's `window` sets it."""
        self.cameras: list[Camera] = []
        """Cameras found in a model file, used only on request."""
        self.look: dict[str, Any] = {}
        """Parsed render options that hold unless the caller gives others."""
        self.sources: dict[Node, Path] = {}
        """The file that each loaded model's top node came from, so that a saved scene can name it."""
        self.files: set[Path] = set()
        """Every file that was read to make it."""
        self._forget_flat()

    def _forget_flat(self) -> None:
        self._flat: Flat | None = None
        self._journal = Journal()
        self._locks: dict[int, threading.Lock] = {}
        """By process, since a fork may come while another thread holds one."""

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name not in ("_flat", "_journal", "_locks")}
        # Children first, so that pickle need not recurse as deep as the graph is.
        return {"nodes": list(count_nodes(self.root)), **state}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        del vars(self)["nodes"]
        frozen(self._up)
        self._forget_flat()

    @property
    def lights(self) -> list[Light] | None:
        """None is a rig that follows the camera."""
        return self._lights

    @lights.setter
    def lights(self, lights: Iterable[Light] | None) -> None:
        listed = None if lights is None else list(lights) if isinstance(lights, Iterable) else [lights]
        for light in listed or ():
            if not isinstance(light, Light):
                raise TypeError(f"lights are raster.Light, not {type(light).__name__}; scene.add takes meshes")
        self._lights = listed

    @property
    def up(self) -> Vector:
        """Steers the default camera and sets the floor. It never alters coordinates."""
        return self._up

    @up.setter
    def up(self, up: ArrayLike) -> None:
        self._up = unit(up, "up")

    @property
    def root(self) -> Node:
        return self.root_edge.node

    def add(
        self, mesh: "Mesh | Node | Scene | None", transform: ArrayLike | None = None, name: str | None = None
    ) -> Node:
        """Adds a child to the root. The same mesh again is an instance, not a copy. A scene gives only its graph."""
        if not isinstance(mesh, Scene):
            return self.root.add(mesh, transform, name)
        holder = Node(name or mesh.root.name, None, transform, [mesh.root])
        holder.edges[0].transform, holder.edges[0].visible = mesh.root_edge.transform, mesh.root_edge.visible
        return self.root.add(holder)

    def remove(self, *nodes: Node) -> None:
        """Takes out children of the root."""
        self.root.remove(*nodes)

    def flat(self) -> Flat:
        """The graph as arrays, brought up to date. Raises ValueError for a cycle or a graph past the limits."""
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            flat, self._flat = self._flat, None
            edited, restructured = self._journal.take()
            if flat is None or restructured:
                flat = flatten(self.root_edge, self._journal)
            elif edited:
                flat = flat.edited(edited)
            self._flat = flat
            return flat

    def find(self, name: str) -> Node:
        """The first node with this name."""
        tree = self.flat().tree
        return tree.edges[int(tree.edge[tree.rows_of(name)[0]])].node

    def summary(self) -> measure.Summary:
        return measure.summarize(self.flat())

    def bounds(self, path: NodePath | Node | None = None) -> Array:
        """(2, 3): the world-space box around what is visible: all of it, one instance, or a node's first instance."""
        flat = self.flat()
        return measure.bounds(flat, _row(flat, path))

    def support(self, directions: Array, path: NodePath | Node | None = None) -> Array:
        """(k, 3) → (k,): how far the scene, or one instance, reaches along each direction."""
        flat = self.flat()
        return measure.support(flat, directions, _row(flat, path))

    def default_camera(self, size: Size) -> Camera:
        """The scene's own camera, or else the whole of it from a three-quarter view."""
        if self.camera:
            return self.camera
        derived, size = self.flat().derived, parse_size(size)
        key, camera = derived.get(Camera, (None, None))
        if key != (*size, *self.up):
            camera = framed(self.support, size, self.up)
            derived[Camera] = (*size, *self.up), camera
        return cast(Camera, camera)


def _row(flat: Flat, path: NodePath | Node | None) -> int:
    if isinstance(path, Node):
        return int(flat.tree.rows_of(path)[0])
    return flat.tree.row(path) if path else 0
