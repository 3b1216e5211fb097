"""The classroom interfaces: thin layers over the one pipeline. docs/courses.md maps each handout's names to them."""

from raster.course.gz import GzError, GzRender
from raster.course.gz_camera import GzCamera
from raster.course.gz_shading import GzLight
from raster.course.parallel import Drawable, Face, GObject, ParallelCamera

__all__ = ["Drawable", "Face", "GObject", "GzCamera", "GzError", "GzLight", "GzRender", "ParallelCamera"]
