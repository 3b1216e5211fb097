"""The scene graph: a DAG of nodes, joined by edges that each carry an editable transform."""

import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from raster.arrays import Array, Matrix, StaysFrozen, finite, frozen
from raster.camera.camera import Camera
from raster.camera.transforms import IDENTITY, as_transform
from raster.scene.light import Light
from raster.scene.mesh import Mesh

T = TypeVar("T")


class Journal:
    """What has changed in a graph since it was last flattened."""

    def __init__(self) -> None:
        self.edited: set[Node | Edge] = set()
        self.restructured = False

    def take(self) -> "tuple[set[Node | Edge], bool]":
        """`edited` and `restructured`, which then start afresh."""
        taken = self.edited, self.restructured
        self.edited, self.restructured = set(), False
        return taken


class _Placed:
    """Something with a transform and a switch, which tells the scenes that hold it when it changes."""

    # With slots, assigning to a name that means nothing here, such as `material`, is an error.
    __slots__ = ("_journals", "_transform", "_visible")

    def __init__(self, transform: ArrayLike | None) -> None:
        self._transform = IDENTITY if transform is None else as_transform(transform)
        self._visible = True
        self._journals: tuple[weakref.ref[Journal], ...] = ()

    @property
    def transform(self) -> Matrix:
        """(4, 4) and read-only: assign a new one."""
        return self._transform

    @transform.setter
    def transform(self, matrix: ArrayLike) -> None:
        self._transform = as_transform(matrix)
        self._report(restructured=False)

    @property
    def visible(self) -> bool:
        return self._visible

    @visible.setter
    def visible(self, visible: bool) -> None:
        self._visible = bool(visible)
        self._report(restructured=False)

    def report_to(self, journal: "weakref.ref[Journal]") -> None:
        if journal not in self._journals:
            self._journals = (
                (*(other for other in self._journals if other()), journal) if self._journals else (journal,)
            )

    def _report(self: Any, restructured: bool) -> None:
        for reference in self._journals:
            if journal := reference():
                journal.edited.add(self)
                journal.restructured |= restructured

    def __getstate__(self) -> dict[str, Any]:
        attributes, slots = cast(Any, super().__getstate__())
        return {**(attributes or {}), **slots, "_journals": ()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)
        frozen(self._transform)


@dataclass(frozen=True, eq=False, init=False)
class Skin(StaysFrozen):
    """The nodes that a mesh's `Rig` calls its joints. A vertex goes to Σ weight · joint's world · inverse bind · v."""

    joints: "tuple[Node, ...]"
    inverse_binds: Array
    """(joints, 4, 4) from the mesh to each joint's space."""

    def __init__(self, joints: "Iterable[Node]", inverse_binds: ArrayLike | None = None) -> None:
        nodes = tuple(joints)
        if not nodes or not all(isinstance(node, Node) for node in nodes):
            raise ValueError("a skin's joints are one raster.Node or more")
        binds = [IDENTITY] * len(nodes) if inverse_binds is None else inverse_binds
        vars(self).update(joints=nodes, inverse_binds=finite(binds, (len(nodes), 4, 4), "a skin's inverse binds"))


class _Attachment(Generic[T]):
    """Something of one type, or None, that a node carries."""

    def __init__(self, kind: type[T]) -> None:
        self._kind, self._name = kind, kind.__name__.lower()

    def __get__(self, node: "Node", _: type) -> T | None:
        return node._attached.get(self._name) if node else None

    def __set__(self, node: "Node", value: T | None) -> None:
        if value is not None and not isinstance(value, self._kind):
            raise TypeError(f"a node's {self._name} is a {self._kind.__name__} or None, not {type(value).__name__}")
        node._attached = {**node._attached, self._name: value}
        node._report(restructured=True)


_NOTHING: dict[str, Any] = {}


def _checked_name(name: str) -> str:
    if not isinstance(name, str):
        raise TypeError(f"a node's name is a string, not {type(name).__name__}")
    return name


def _checked_mesh(mesh: Mesh | None) -> Mesh | None:
    if mesh is not None and not isinstance(mesh, Mesh):
        raise TypeError(f"a node's mesh is a raster.Mesh or None, not {type(mesh).__name__}")
    return mesh


class Node(_Placed):
    """A name, a transform, perhaps a mesh, and children. A node under several parents is drawn once for each."""

    __slots__ = ("_added", "_attached", "_edges", "_mesh", "_morph_weights", "_name")

    skin = _Attachment(Skin)
    camera = _Attachment(Camera)
    """In the node's space, as `light` is, so that it follows the node."""
    light = _Attachment(Light)

    def __init__(
        self,
        name: str = "",
        mesh: Mesh | None = None,
        transform: ArrayLike | None = None,
        children: "Iterable[Node]" = (),
    ) -> None:
        super().__init__(transform)
        self._name, self._mesh, self._attached = _checked_name(name), _checked_mesh(mesh), _NOTHING
        self._morph_weights: tuple[float, ...] = ()
        self._edges = list(map(Edge, children))
        self._added = len(self._edges)
        """Numbers the children that have no name. It never falls, so that no two get the same."""

    def __repr__(self) -> str:
        return f"<Node {self.name!r}>"

    @property
    def name(self) -> str:
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        if _checked_name(name) != self._name:
            self._name = name
            self._report(restructured=True)

    @property
    def mesh(self) -> Mesh | None:
        return self._mesh

    @mesh.setter
    def mesh(self, mesh: Mesh | None) -> None:
        before, self._mesh = self._mesh, _checked_mesh(mesh)
        self._report(restructured=not (mesh and before and mesh.can_stand_for(before)))

    @property
    def morph_weights(self) -> tuple[float, ...]:
        """How much of each of its mesh's morph targets applies. Those left out are 0."""
        return self._morph_weights

    @morph_weights.setter
    def morph_weights(self, weights: ArrayLike) -> None:
        self._morph_weights = tuple(finite(weights, (np.size(weights),), "morph weights").tolist())
        self._report(restructured=False)

    @property
    def edges(self) -> "list[Edge]":
        """The edges to its children. Change them with `add` and `remove`."""
        return self._edges

    @property
    def children(self) -> "tuple[Node, ...]":
        return tuple([edge.node for edge in self._edges])

    def add(self, child: "Mesh | Node | None", transform: ArrayLike | None = None, name: str | None = None) -> "Node":
        """Adds a mesh, an existing node, or with None an empty group. Returns the node that holds the transform."""
        if isinstance(child, Node):
            node = child if transform is None and name is None else Node(name or child.name, None, transform, [child])
        elif isinstance(child, Mesh | None):
            stem = "group" if child is None else child.name or "mesh"
            node = Node(f"{stem}_{self._added}" if name in (None, "") else name, child, transform)
        else:
            raise TypeError(f"a scene holds meshes and nodes, not {type(child).__name__}")
        self._edges.append(Edge(node))
        self._added += 1
        self._report(restructured=True)
        return node

    def remove(self, *children: "Node") -> None:
        """Takes out every use of these children, in one pass however many they are."""
        unwanted = set(children)
        if strangers := unwanted.difference(self.children):
            raise ValueError(f"{strangers.pop()!r} is not a child of {self!r}")
        self._edges = [edge for edge in self._edges if edge.node not in unwanted]
        self._report(restructured=True)


class Edge(_Placed):
    """One use of a node. Its transform acts after the node's own, and is what dragging in the window edits."""

    __slots__ = ("node",)

    def __init__(self, node: Node) -> None:
        if not isinstance(node, Node):
            raise TypeError(f"a root or a child is a raster.Node, not {type(node).__name__}")
        super().__init__(None)
        self.node = node

    def __repr__(self) -> str:
        return f"<Edge to {self.node.name!r}>"


NodePath = tuple[Edge, ...]
"""One instance of a node: the edges that lead to it, starting with the one above the root."""


def names(path: NodePath) -> tuple[str, ...]:
    return tuple(edge.node.name for edge in path)
