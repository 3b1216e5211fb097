"""Saying why a picture is empty, when the reason is not that the camera looks elsewhere."""

import warnings
from dataclasses import replace

import numpy as np

from raster.arrays import Array
from raster.errors import ModelWarning
from raster.pipeline.draw import draw
from raster.pipeline.setup import Setup
from raster.pipeline.surfaces import surfaces_of

_GLANCES = 24
"""Pixels along each side that are looked at first, so that a picture with something in it costs next to nothing."""


def explain_if_empty(setup: Setup, picture: Array) -> None:
    options, traits = setup.options, surfaces_of(setup.flat.tree).traits
    culls = options.cull == "back" or (options.cull == "auto" and any(each.is_one_sided for each in traits))
    if not (culls or options.section):
        return
    glance = picture[:: len(picture) // _GLANCES + 1, :: picture.shape[1] // _GLANCES + 1]
    has_scenery = options.grid or options.ground or options.skybox or options.background_image
    if ((glance != glance[:, :1]).any() and not has_scenery) or _shows_something(setup):
        return
    if culls and _shows_something(replace(setup, options=replace(options, cull="none"))):
        message = "every face in view is seen from behind and was culled; cull=none draws them"
    elif options.section and setup.assembled and _shows_something(replace(setup, flat=setup.assembled)):
        message = f"the section {options.section} removes all that is in view"
    else:
        return
    warnings.warn(f"the picture is empty: {message}", ModelWarning, stacklevel=3)


def _shows_something(setup: Setup) -> bool:
    ids = np.empty(setup.options.size[::-1], np.int32)
    draw(setup, {"ids": ids})
    return bool(ids.max() >= 0)
