"""An .asc file holds the Gz renderer's triangles, or else a scanner's point cloud."""

import re

import numpy as np

from raster.formats.common.parts import Faces, Vertices, meshes_of, node_of
from raster.formats.course.asc import parse_triangles as parse_triangles
from raster.formats.source import NUMBER, Source
from raster.scene.scene import Scene

# No triangle has four lines of numbers in a row.
_CLOUD = re.compile(rf"(?m)(?:^[ \t]*+(?:(?>{NUMBER})[ \t,;]++){{2}}[-+.\d].*\n+){{4}}")


def read(source: Source) -> Scene:
    if _CLOUD.search(source.utf8[:2048].decode(errors="replace").replace("\r", "\n") + "\n"):
        from raster.formats import xyz

        return xyz.read(source)
    corners = parse_triangles(source).reshape(-1, 8)
    faces = np.arange(len(corners)).reshape(-1, 3)
    vertices = Vertices(corners[:, :3], corners[:, 3:6], corners[:, 6:])
    return Scene(root=node_of(source.name, meshes_of(vertices, Faces.alike(faces))))
