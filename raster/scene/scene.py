"""A graph with its lights and the way that its file likes to be seen."""

import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, unit
from raster.camera.camera import Camera
from raster.camera.framing import framed
from raster.options import Size, suggestion
from raster.scene import measure
from raster.scene.flat import Flat, flatten
from raster.scene.graph import Edge, Journal, Node, NodePath
from raster.scene.light import Light
from raster.scene.mesh import Mesh


class Scene:
    def __init__(
        self, lights: Iterable[Light] | None = None, *, root: Node | None = None, up: ArrayLike = (0, 1, 0)
    ) -> None:
        self.lights = None if lights is None else list(lights)
        """None is a rig that follows the camera."""
        self.root_edge = Edge(root or Node("scene"))
        self.up = unit(up, "up")
        """Steers the default camera and sets the floor. It never alters coordinates."""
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
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._forget_flat()

    @property
    def root(self) -> Node:
        return self.root_edge.node

    def add(self, mesh: Mesh | Node | None, transform: ArrayLike | None = None, name: str | None = None) -> Node:
        """Adds a child to the root. The same mesh again is an instance, not a copy."""
        return self.root.add(mesh, transform, name)

    def flat(self) -> Flat:
        """The graph as arrays, brought up to date. Raises ValueError for a cycle or a graph past the limits."""
        with self._lock:
            flat, self._flat = self._flat, None
            if flat is None or self._journal.restructured:
                self._journal = Journal()
                flat = flatten(self.root_edge, self._journal)
            elif self._journal.edited:
                edited, self._journal.edited = self._journal.edited, set()
                flat = flat.edited(edited)
            self._flat = flat
            return flat

    def find(self, name: str) -> Node:
        """The first node with this name."""
        tree = self.flat().tree
        named = np.array([edge.node.name == name for edge in tree.edges])[tree.edge]
        if not named.any():
            raise KeyError(f"no node is named {name!r}{suggestion(name, {edge.node.name for edge in tree.edges})}")
        return tree.edges[int(tree.edge[named.argmax()])].node

    def summary(self) -> measure.Summary:
        return measure.summarize(self.flat())

    def bounds(self, path: NodePath | None = None) -> Array:
        """(2, 3): the world-space box around what is visible, in the whole scene or at and below one instance."""
        flat = self.flat()
        return measure.bounds(flat, flat.tree.row(path) if path else 0)

    def support(self, directions: Array, path: NodePath | None = None) -> Array:
        """(k, 3) → (k,): how far the scene, or one instance, reaches along each direction."""
        flat = self.flat()
        return measure.support(flat, directions, flat.tree.row(path) if path else 0)

    def default_camera(self, size: Size) -> Camera:
        """The scene's own camera, or else the whole of it from a three-quarter view."""
        return self.camera or framed(self.support, size, self.up)
