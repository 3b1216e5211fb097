"""Wavefront OBJ."""

from raster.formats.obj.reader import read as read
