"""What is selected: one instance, and the current node on the path to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from raster.scene.graph import Edge, NodePath, names

PATH_SEPARATOR = " -> "


@dataclass(frozen=True)
class Selection:
    path: NodePath
    level: int
    """Where the current node is on the path. The root is 0."""

    @classmethod
    def of(cls, path: NodePath) -> "Selection":
        return cls(path, len(path) - 1)

    @property
    def current(self) -> NodePath:
        """The path as far as the current node. Its last edge is the one that edits change."""
        return self.path[: self.level + 1]

    @property
    def name(self) -> str:
        return self.path[self.level].node.name

    def stepped(self, levels: int) -> "Selection":
        return replace(self, level=min(max(self.level + levels, 0), len(self.path) - 1))

    def picked(self, hits: Sequence[NodePath]) -> "Selection":
        """The nearest hit; or if this instance is one of them, the next farther, wrapping round; or the root."""
        if not hits:
            return Selection.of(self.path[:1])
        return Selection.of(hits[(hits.index(self.path) + 1) % len(hits) if self.path in hits else 0])

    def carried_to(self, root: Edge) -> "Selection":
        """As much of the same path, by names, as another graph has."""
        path = [root]
        for parent, edge in zip(self.path, self.path[1:], strict=False):
            before, after = (
                [other for other in above.node.edges if other.node.name == edge.node.name]
                for above in (parent, path[-1])
            )
            if edge not in before or before.index(edge) >= len(after):
                break
            path.append(after[before.index(edge)])
        return Selection(tuple(path), min(self.level, len(path) - 1))


def path_text(path: NodePath) -> str:
    return PATH_SEPARATOR.join(names(path))
