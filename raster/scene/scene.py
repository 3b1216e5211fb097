"""A graph with its lights, its clips and the way that its file likes to be seen."""

import os
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from raster.arrays import Vector, frozen, unit
from raster.camera.camera import Camera
from raster.camera.transforms import IDENTITY
from raster.scene.clips import Clip, Cues, Pose, cues_for, with_cues, without_cues
from raster.scene.flat import Flat, flatten
from raster.scene.graph import Edge, Journal, Node
from raster.scene.light import Light
from raster.scene.mesh import Mesh
from raster.scene.snapshot import Mark, Snapshot, Viewable, in_pose
from raster.scene.tree import count_nodes


class Scene(Viewable):
    def __init__(
        self, lights: Iterable[Light] | None = None, *, root: Node | None = None, up: ArrayLike = (0, 1, 0)
    ) -> None:
        self.lights = lights
        self.root_edge = Edge(Node("scene") if root is None else root)
        self.up = up
        self.camera = None
        self.viewpoints: list[Camera | Node] = []
        self.look: dict[str, Any] = {}
        self.clips = []
        self.marks: list[Mark] = []
        self.metres_per_unit = None
        self.variants: list[str] = []
        """The names of the sets of materials that its file offers."""
        self.sources: dict[Node, Path] = {}
        """The file that each loaded model's top node came from, so that a saved scene can name it."""
        self.files: set[Path] = set()
        """Every file that was read to make it."""
        self._pose = {}
        self._forget_flat()

    def _forget_flat(self) -> None:
        self._rest: Flat | None = None
        self._posed: tuple[Flat | None, Pose, Flat | None] = None, {}, None
        self._journal = Journal()
        self._locks: dict[int, threading.Lock] = {}
        """By process, since a fork may come while another thread holds one."""

    def __getstate__(self) -> dict[str, Any]:
        state = {
            name: value for name, value in vars(self).items() if name not in ("_rest", "_posed", "_journal", "_locks")
        }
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
    def clips(self) -> list[Clip]:
        # Added scenes' clips are joined only now, since joining each in turn would take quadratic time.
        clips, waiting = self._clips
        if waiting:
            self.clips = clips = with_cues(clips, waiting)
        return clips

    @clips.setter
    def clips(self, clips: list[Clip]) -> None:
        self._clips: tuple[list[Clip], list[Cues]] = clips, []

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
        self,
        mesh: "Mesh | Node | Scene | None",
        transform: ArrayLike | None = None,
        name: str | None = None,
        *,
        time_offset: float = 0.0,
    ) -> Node:
        """Adds a child to the root. The same mesh again is an instance, not a copy.

        A scene gives its graph and its clips, which play with those of the same name, `time_offset` seconds ahead.
        """
        if not isinstance(mesh, Scene):
            if time_offset:
                raise ValueError("only a scene has clips for time_offset to shift")
            return self.root.add(mesh, transform, name)
        holder = Node(name or mesh.root.name, None, transform, [mesh.root])
        holder.edges[0].visible = mesh.root_edge.visible
        if mesh.root_edge.transform is not IDENTITY:
            holder.edges[0].transform = mesh.root_edge.transform
        if mesh.clips:
            self._clips[1].append(cues_for(mesh.clips, holder, time_offset))
        return self.root.add(holder)

    def remove(self, *nodes: Node) -> None:
        """Takes out children of the root."""
        self.root.remove(*nodes)
        gone = set(nodes)
        self.clips = without_cues(self.clips, gone)
        self._pose = {node: moment for node, moment in self._pose.items() if node not in gone}

    def pose(self, clip: Clip | int | str | None, seconds: float = 0.0, node: Node | str | None = None) -> None:
        """Shows a moment of one of `clips`, or with None the rest pose. With a `node`, only at and below that."""
        self._pose = self._pose_with(clip, seconds, node)

    def snapshot(self) -> Snapshot:
        return Snapshot(self, *self._flats())

    def flat(self) -> Flat:
        """The graph as arrays, brought up to date. Raises ValueError for a cycle or a graph past the limits."""
        return self._flats()[1]

    def _at_rest(self) -> Flat:
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            flat, self._rest = self._rest, None
            edited, restructured = self._journal.take()
            if flat is None or restructured:
                flat = flatten(self.root_edge, self._journal)
            elif edited:
                flat = flat.edited(edited)
            self._rest = flat
            return flat

    def _flats(self) -> tuple[Flat, Flat]:
        """At rest, and in the pose."""
        rest, pose, (last_rest, last_pose, flat) = self._at_rest(), self._pose, self._posed
        if flat is None or rest is not last_rest or pose != last_pose:
            flat = in_pose(rest, pose)
            self._posed = rest, pose, flat
        return rest, flat
