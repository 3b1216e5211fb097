"""The scene graph: a DAG of nodes, joined by edges that each carry an editable transform."""

import weakref
from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from raster.arrays import Matrix, finite
from raster.camera.transforms import IDENTITY
from raster.scene.mesh import Mesh


class Journal:
    """What has changed in a graph since it was last flattened."""

    def __init__(self) -> None:
        self.edited: set[Node | Edge] = set()
        self.restructured = False


class _Placed:
    """Something with a transform, which tells the scenes that hold it when it changes."""

    def __init__(self, transform: ArrayLike | None) -> None:
        self._transform = IDENTITY if transform is None else finite(transform, (4, 4), "a transform")
        self._journals: tuple[weakref.ref[Journal], ...] = ()

    @property
    def transform(self) -> Matrix:
        """(4, 4) and read-only: assign a new one."""
        return self._transform

    @transform.setter
    def transform(self, matrix: ArrayLike) -> None:
        self._transform = finite(matrix, (4, 4), "a transform")
        self._report(restructured=False)

    def report_to(self, journal: "weakref.ref[Journal]") -> None:
        self._journals = (*(other for other in self._journals if other()), journal) if self._journals else (journal,)

    def _report(self: Any, restructured: bool) -> None:
        for reference in self._journals:
            if journal := reference():
                journal.edited.add(self)
                journal.restructured |= restructured

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_journals": ()}


class Node(_Placed):
    """A name, a transform, perhaps a mesh, and children. A node under several parents is drawn once for each."""

    def __init__(
        self,
        name: str = "",
        mesh: Mesh | None = None,
        transform: ArrayLike | None = None,
        children: "Iterable[Node]" = (),
    ) -> None:
        super().__init__(transform)
        self.name = name
        self._mesh = mesh
        self._edges = [Edge(child) for child in children]

    def __repr__(self) -> str:
        return f"<Node {self.name!r}>"

    @property
    def mesh(self) -> Mesh | None:
        return self._mesh

    @mesh.setter
    def mesh(self, mesh: Mesh | None) -> None:
        self._mesh = mesh
        self._report(restructured=True)

    @property
    def edges(self) -> "list[Edge]":
        """The edges to its children. Change them with `add` and `remove`."""
        return self._edges

    @property
    def children(self) -> "list[Node]":
        return [edge.node for edge in self._edges]

    def add(self, child: "Mesh | Node | None", transform: ArrayLike | None = None, name: str | None = None) -> "Node":
        """Adds a mesh, an existing node, or with None an empty group. Returns the node that holds the transform."""
        if isinstance(child, Node):
            node = child if transform is None and name is None else Node(name or child.name, None, transform, [child])
        elif isinstance(child, Mesh | None):
            stem = "group" if child is None else child.name or "mesh"
            node = Node(name or f"{stem}_{len(self._edges)}", child, transform)
        else:
            raise TypeError(f"a scene holds meshes and nodes, not {type(child).__name__}")
        self._edges.append(Edge(node))
        self._report(restructured=True)
        return node

    def remove(self, child: "Node") -> None:
        if child not in self.children:
            raise ValueError(f"{child.name!r} is not a child of {self.name!r}")
        self._edges = [edge for edge in self._edges if edge.node is not child]
        self._report(restructured=True)


class Edge(_Placed):
    """One use of a node. Its transform acts after the node's own, and is what dragging in the window edits."""

    def __init__(self, node: Node) -> None:
        super().__init__(None)
        self.node = node
        self._visible = True

    def __repr__(self) -> str:
        return f"<Edge to {self.node.name!r}>"

    @property
    def visible(self) -> bool:
        return self._visible

    @visible.setter
    def visible(self, visible: bool) -> None:
        self._visible = bool(visible)
        self._report(restructured=False)


NodePath = tuple[Edge, ...]
"""One instance of a node: the edges that lead to it, starting with the one above the root."""


def names(path: NodePath) -> tuple[str, ...]:
    return tuple(edge.node.name for edge in path)
