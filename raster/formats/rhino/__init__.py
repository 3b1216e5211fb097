"""Rhino's 3DM, through `rhino3dm`. Only the child process imports the modules of this package, and the library."""

from raster.formats.common.guard import guarded
from raster.formats.source import Source
from raster.scene.scene import Scene


def read(source: Source) -> Scene:
    if source.head(23) != b"3D Geometry File Format":
        raise source.error("a 3DM file starts with '3D Geometry File Format'")
    return guarded(_read, source)


def _read(source: Source) -> Scene:
    from raster.formats.rhino.objects import read_objects

    return read_objects(source)
