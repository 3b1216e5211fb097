"""COLLADA 1.4 and 1.5 (.dae)."""

from raster.formats.collada.nodes import read as read
