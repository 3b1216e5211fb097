"""PLY meshes and point clouds, as text or binary in either byte order."""

from raster.formats.ply.model import read as read
