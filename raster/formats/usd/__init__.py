"""USD, through OpenUSD. Only the child process imports the modules of this package, and with them the library."""

from raster.formats.common.guard import guarded
from raster.formats.source import Source
from raster.scene.scene import Scene


def read(source: Source) -> Scene:
    return guarded(_read, source)


def _read(source: Source) -> Scene:
    from raster.formats.usd.prims import read_stage

    return read_stage(source)
