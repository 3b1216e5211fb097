"""All that decides one picture, held still, so that another thread can draw it while the user edits on."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from raster.arrays import Matrix
from raster.caching import cached, memoized
from raster.camera.camera import Camera
from raster.options import Options
from raster.pipeline.frame import Frame
from raster.pipeline.picking import Hit, pick
from raster.pipeline.renderer import Renderer
from raster.scene.clips import Clip
from raster.scene.flat import Flat
from raster.scene.graph import Edge, NodePath
from raster.scene.scales import scales_shown
from raster.scene.snapshot import Snapshot, Viewable
from viewer.interaction.events import Point

_POSES_KEPT = 3

Moment = tuple[Clip, float]


def in_moment(scene: Snapshot, moment: Moment | None) -> Snapshot:
    """The latest poses are kept, since shadows and skinned shapes are kept with them. A shot keeps none."""
    if moment is None:
        return scene
    latest = _latest_poses(scene.flat(), scene.lights)
    if (posed := latest.get(moment)) is None:
        latest[moment] = posed = scene.posed(*moment)
        for old in list(latest)[:-_POSES_KEPT]:
            latest.pop(old, None)
    return posed


@memoized()
def _latest_poses(flat: Flat, lights: object) -> dict[Moment, Snapshot]:
    return {}


@dataclass(frozen=True, eq=False)
class Placement:
    """An instance as it stands, ready to be moved in world terms whatever its ancestors' transforms."""

    edge: Edge
    transform: Matrix
    parent_world: Matrix

    @classmethod
    def of(cls, flat: Flat, path: NodePath) -> "Placement":
        parent_world = flat.world[flat.tree.row(path[:-1])].copy() if len(path) > 1 else np.eye(4)
        linear = parent_world[:3, :3]
        if np.linalg.matrix_rank(linear) < 3 or not np.linalg.slogdet(parent_world).sign:
            raise ValueError(f"{path[-1].node.name} cannot be moved: a node above it is scaled flat")
        return cls(path[-1], path[-1].transform, parent_world)

    def moved(self, in_world: Matrix) -> Matrix:
        """The edge's transform after the instance has undergone `in_world`."""
        # Written as a change, so that an affine transform stays exactly affine.
        change = np.linalg.solve(self.parent_world, (in_world - np.eye(4)) @ self.parent_world)
        moved: Matrix = self.transform + change @ self.transform
        return moved


@dataclass(frozen=True, eq=False)
class Shot:
    scene: Snapshot
    """With its edits, but before `preview` and `moment`."""
    camera: Camera
    options: Options
    halo: NodePath | None = None
    preview: tuple[Edge, Matrix] | None = None
    """A transform to show in place of an edge's own, during a drag or a spin."""
    moment: Moment | None = None

    @property
    def flat(self) -> Flat:
        """The same object until the scene is edited."""
        return self.scene.flat()

    @cached
    def viewpoint(self) -> tuple[Any, ...]:
        """Equal for two shots if nothing has moved between them."""
        camera = self.camera
        place = (camera.eye.tobytes(), camera.target.tobytes(), camera.up.tobytes())
        lens = (camera.extent, camera.is_orthographic, camera.near, camera.far, camera.aspect)
        preview = self.preview and (self.preview[0], self.preview[1].tobytes())
        return place, lens, self.options.size, preview, self.options.section, self.options.explode, self.moment

    def same_picture(self, other: "Shot") -> bool:
        ours, theirs = ((shot.halo, shot.scene.lights, shot.scene.marks, *shot.scene.up) for shot in (self, other))
        same_scene = self.flat is other.flat and ours == theirs
        return same_scene and self.options == other.options and self.viewpoint == other.viewpoint

    def having(self, **options: Any) -> "Shot":
        return replace(self, options=replace(self.options, **options))

    @property
    def is_marked(self) -> bool:
        has_legend = self.options.shading == "print" and self.options.color_bar is not False
        return has_legend or bool(
            self.scene.marks or self.options.dimensions or scales_shown(self.flat, self.options.color_bar)
        )

    def unmarked(self) -> "Shot":
        """For the screen, where marks are part of the overlay."""
        if not self.is_marked:
            return self
        return replace(self, scene=self.scene.marked(())).having(dimensions=False, color_bar=False)

    def posed(self) -> Snapshot:
        posed = in_moment(self.scene, self.moment)
        return posed if posed.marks == self.scene.marks else posed.marked(self.scene.marks)

    def shown(self) -> Viewable:
        """Posed, and with its parts where the picture has them."""
        return Renderer(isolate=self.options.isolate, explode=self.options.explode).shown(self.posed())

    def still(self) -> Snapshot:
        scene = self.posed().moved(*self.preview) if self.preview else self.posed()
        return scene.having(look=vars(self.options))

    def render(self, out: Frame | None = None) -> Frame:
        """Into `out` if that is the right size."""
        out = out if out is not None and out.size == self.options.size else None
        return Renderer(**vars(self.options)).render(self.still(), self.camera, out, halo=self.halo)

    def refined(self) -> Generator[Frame | None, None, None]:
        """The picture after each pass of `refine`, and None wherever the work may pause between them."""
        refinement = Renderer(**vars(self.options)).refining(self.still(), self.camera, halo=self.halo)
        while not refinement.done:
            yield refinement.step()

    def pick(self, position: Point, window: int = 4) -> list[Hit]:
        return pick(self.still(), self.camera, self.options.size, position, window)
