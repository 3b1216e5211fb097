"""What can be asked of a scene, and one moment of it that stays as it is."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Protocol, Self

from numpy.typing import ArrayLike

from raster.arrays import Array, Matrix, Vector, finite, number
from raster.caching import memoized
from raster.camera.camera import DEFAULT_FOV, Camera
from raster.camera.framing import DEFAULT_VIEW, ViewName, facing, fitted
from raster.camera.transforms import as_transform
from raster.options import Size, parse_size
from raster.scene import measure
from raster.scene.clips import Clip, Pose, find_clip
from raster.scene.flat import Flat
from raster.scene.graph import Edge, Node, NodePath
from raster.scene.instance import Instance
from raster.scene.light import Light
from raster.scene.scales import above_bars, scales_shown
from raster.scene.subject import dimensioned_support, subject_support, with_shadows
from raster.scene.viewpoints import placed_camera

if TYPE_CHECKING:
    from raster.scene.solidity import Solidity

Place = NodePath | Node | str | None
"""One instance, the first of a node or of a name, or with None the root."""


class Mark(Protocol):
    """Text or lines over the picture, such as a label or a measurement. `raster.marks` has the page and the sight."""

    def draw(self, page: Any, sight: Any) -> None: ...


class Viewable:
    """A scene or a snapshot: all that rendering, picking and measuring need."""

    camera: Camera | None
    """The view to use when none is given, as a scene file's `window` sets it."""
    viewpoints: Sequence[Camera | Node]
    """The cameras found in a model file, or the nodes that carry them."""
    look: Mapping[str, Any]
    """Parsed render options that hold unless the caller gives others."""
    metres_per_unit: float | None
    """None where the file does not say."""
    marks: Sequence[Mark] = ()
    _pose: Pose

    @property
    def lights(self) -> Sequence[Light] | None:
        raise NotImplementedError

    @property
    def clips(self) -> Sequence[Clip]:
        raise NotImplementedError

    @property
    def up(self) -> Vector:
        raise NotImplementedError

    def flat(self) -> Flat:
        raise NotImplementedError

    def snapshot(self) -> "Snapshot":
        """This moment, which later edits and poses leave as it is. It costs next to nothing."""
        raise NotImplementedError

    def _at_rest(self) -> Flat:
        raise NotImplementedError

    def _pose_with(self, clip: Clip | int | str | None, seconds: float, node: Node | str | None) -> Pose:
        moment = None if clip is None else find_clip(self.clips, clip), number(seconds, "a pose's seconds")
        if node is None:
            return {} if clip is None else {None: moment}
        tree = self._at_rest().tree
        nodes = [node] if node in tree.nodes else map(tree.node_at, tree.rows_of(node))
        return {**self._pose, **dict.fromkeys(nodes, moment)}

    @property
    def cameras(self) -> list[Camera]:
        """The `viewpoints` where the pose puts them. They are used only on request."""
        placed = (
            each if isinstance(each, Camera) else placed_camera(self.flat(), each, self._at_rest())
            for each in self.viewpoints
        )
        return list(filter(None, placed))

    @cameras.setter
    def cameras(self, cameras: Sequence[Camera]) -> None:
        self.viewpoints = list(cameras)

    def find(self, name: str) -> Node:
        """The first node with this name."""
        tree = self._at_rest().tree
        return tree.node_at(tree.rows_of(name)[0])

    def walk(self, under: Place = None) -> Iterator[Instance]:
        """Each instance of each node, hidden or not, depth first: of the whole scene, or at and below one."""
        flat = self.flat()
        top = _row(flat, under)
        return (Instance(flat, row) for row in range(top, top + flat.tree.size[top]))

    def world_transform(self, place: Place) -> Matrix:
        """From a node's space to the world, in the pose."""
        flat = self.flat()
        return Instance(flat, _row(flat, place)).world_transform

    def summary(self) -> measure.Summary:
        return measure.summarize(self.flat())

    def solidity(self) -> "Solidity":
        """Whether what is visible is watertight, what it encloses, and where it is not."""
        from raster.scene.solidity import solidity

        return solidity(self.flat())

    def bounds(self, path: Place = None) -> Array:
        """(2, 3): the world-space box around what is visible: all of it, or at and below one place."""
        flat = self.flat()
        return measure.bounds(flat, _row(flat, path))

    def support(self, directions: Array, path: Place = None) -> Array:
        """(k, 3) → (k,): how far the scene, or one instance, reaches along each direction, for framing it."""
        flat = self._to_frame()
        if self.look.get("dimensions") and not _row(flat, path):
            return dimensioned_support(flat, directions)
        return subject_support(flat, directions, _row(flat, path))

    def _to_frame(self) -> Flat:
        """As its look's `isolate` and `explode` leave it."""
        if not (self.look.get("isolate") or self.look.get("explode")):
            return self.flat()
        from raster.scene.arranging import spread

        return spread(self.flat(), self.look.get("isolate") or "", self.look.get("explode") or 0.0)

    def default_camera(self, size: Size, ground: bool | None = None) -> Camera:
        """The scene's own camera, or else the whole of it from a three-quarter view."""
        return self.camera or self.framed(size, ground=ground)

    def framed(
        self,
        size: Size,
        view: ViewName = DEFAULT_VIEW,
        fov: float = DEFAULT_FOV,
        orthographic: bool = False,
        ground: bool | None = None,
    ) -> Camera:
        """The whole scene from a named view. With `ground`, which is by default its look's, its shadow too."""
        has_ground = bool(self.look.get("ground") if ground is None else ground)
        lights = None if self.lights is None or not has_ground else tuple(self.lights)
        subject = dimensioned_support if self.look.get("dimensions") else subject_support
        lens = view, fov, orthographic
        return above_bars(
            lambda free: _framing(self._to_frame(), subject, free, tuple(self.up), lens, has_ground, lights),
            parse_size(size),
            len(scales_shown(self.flat(), self.look.get("color_bar"))),
        )


class Snapshot(Viewable):
    """One moment of a scene. Any thread may draw it while the scene is edited, and its variants are cheap."""

    _lights: tuple[Light, ...] | None
    _clips: tuple[Clip, ...]
    _up: Vector
    _rest: Flat
    _flat: Flat

    def __init__(self, scene: Viewable, rest: Flat, flat: Flat) -> None:
        vars(self).update(
            camera=scene.camera,
            viewpoints=tuple(scene.viewpoints),
            look=MappingProxyType(dict(scene.look)),
            _clips=tuple(scene.clips),
            marks=tuple(scene.marks),
            metres_per_unit=scene.metres_per_unit,
            _lights=None if scene.lights is None else tuple(scene.lights),
            _up=scene.up,
            _pose=scene._pose,
            _rest=rest,
            _flat=flat,
        )

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a snapshot cannot be given {name!r}: change the scene, and take another")

    @property
    def lights(self) -> tuple[Light, ...] | None:
        return self._lights

    @property
    def clips(self) -> tuple[Clip, ...]:
        return self._clips

    @property
    def up(self) -> Vector:
        return self._up

    @property
    def root_edge(self) -> Edge:
        return self._flat.tree.edges[0]

    def flat(self) -> Flat:
        return self._flat

    def snapshot(self) -> Self:
        return self

    def _at_rest(self) -> Flat:
        return self._rest

    def posed(self, clip: Clip | int | str | None, seconds: float = 0.0, node: Node | str | None = None) -> Self:
        """As after `Scene.pose`."""
        pose = self._pose_with(clip, seconds, node)
        return self if pose == self._pose else self._with(_pose=pose, _flat=in_pose(self._rest, pose))

    def moved(self, edge: Edge, transform: ArrayLike) -> Self:
        """As if an edge had another transform."""
        matrix = as_transform(transform)
        rest = self._rest.moved(edge, matrix)
        return self._with(_rest=rest, _flat=rest if self._flat is self._rest else self._flat.moved(edge, matrix))

    def having(self, look: Mapping[str, Any]) -> Self:
        return self._with(look=MappingProxyType(dict(look)))

    def marked(self, marks: Sequence[Mark]) -> Self:
        """With these in place of its marks."""
        return self._with(marks=tuple(marks))

    def _with(self, **changes: Any) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self), **changes)
        return other

    def __reduce__(self) -> Any:
        raise TypeError("a snapshot cannot be pickled or copied: pass on its scene instead")


def in_pose(rest: Flat, pose: Pose) -> Flat:
    if not pose:
        return rest
    from raster.scene.posing import posed

    return posed(rest, pose)


@memoized()
def _framing(
    flat: Flat,
    subject: Callable[[Flat, Array], Array],
    size: Size,
    up: tuple[float, ...],
    lens: tuple[ViewName, float, bool],
    has_ground: bool,
    lights: tuple[Light, ...] | None,
) -> Camera:
    upward, support = finite(up, (3,), "up"), partial(subject, flat)
    camera = facing(upward, *lens)
    return fitted(camera, with_shadows(support, lights, upward, camera) if has_ground else support, size)


def _row(flat: Flat, path: Place) -> int:
    if isinstance(path, Node | str):
        return int(flat.tree.rows_of(path)[0])
    return flat.tree.row(path) if path else 0
