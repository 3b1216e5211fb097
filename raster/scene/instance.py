"""One use of a node, at one moment."""

from dataclasses import dataclass

from raster.arrays import Matrix
from raster.scene.flat import Flat
from raster.scene.graph import Node, NodePath, names
from raster.scene.mesh import Mesh


@dataclass(frozen=True, repr=False)
class Instance:
    _flat: Flat
    _row: int

    def __repr__(self) -> str:
        return f"<Instance {'/'.join(self.path)!r}>"

    @property
    def node(self) -> Node:
        return self._flat.tree.node_at(self._row)

    @property
    def path(self) -> tuple[str, ...]:
        """The names from the root."""
        return names(self.edges)

    @property
    def edges(self) -> NodePath:
        """The same path, which tells apart instances of one name."""
        return self._flat.tree.path(self._row)

    @property
    def world_transform(self) -> Matrix:
        matrix: Matrix = self._flat.world[self._row].copy()
        return matrix

    @property
    def visible(self) -> bool:
        """Whether it and all above it are."""
        return bool(self._flat.visible[self._row])

    @property
    def id(self) -> int | None:
        """As in `Frame.ids`, or None if it has nothing to draw."""
        instances = self._flat.tree.instances
        first = int(instances.searchsorted(self._row))
        return first if first < len(instances) and instances[first] == self._row else None

    @property
    def mesh(self) -> Mesh | None:
        """As it is drawn: morphed and skinned."""
        return None if (number := self.id) is None else self._flat.meshes[int(self._flat.mesh[number])]
