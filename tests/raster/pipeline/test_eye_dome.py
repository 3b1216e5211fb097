import numpy as np
import pytest

import raster
from tests.raster.pipeline.scenes import FRONT, scene_of, square

_Y, _X = (np.indices((100, 100)).reshape(2, -1) + 0.5) / 50 - 1
STEP = np.column_stack([_X, _Y, np.where(_X < 0, 0.5, 0)])


def shade(*meshes, **options):
    """Along the middle row, the share of its unlit green that each pixel keeps."""
    lit, unlit = (
        raster.render(scene_of(*meshes), FRONT, size=(100, 100), point_size=2, **options | shading).color[50, :, 1]
        for shading in ({}, {"shading": "unlit"})
    )
    return lit / unlit


@pytest.mark.parametrize("options", [{}, {"samples": 1}, {"ao": True}, {"refine": 2}])
def test_a_cloud_coloured_by_height_is_darkened_only_beside_what_is_nearer(options):
    kept = shade(raster.Mesh(STEP).with_values(STEP[:, 2], (-1, 1)), **options)
    assert kept[48:54].min() < 0.8 and (kept[:48] == 1).all() and (kept[60:] == 1).all()


def test_a_cloud_with_its_own_colours_keeps_them():
    assert (shade(raster.Mesh(STEP, colors=np.full((len(STEP), 3), 0.6))) == 1).all()


def test_surfaces_shade_a_cloud_but_are_not_shaded():
    cloud = raster.Mesh(STEP[_X < 0]).with_values(_Y[_X < 0])
    assert (shade(cloud, square(-1, unlit=True)) == 1).all()
    assert shade(cloud, square(1, 0.5, unlit=True))[20:25].min() < 0.8
