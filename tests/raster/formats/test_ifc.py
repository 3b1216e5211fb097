import numpy as np
import pytest

from tests.raster.formats import cad_writers as c
from tests.raster.formats import writers as w

pytest.importorskip("ifclite_geom")


def test_walls_are_in_their_storey_in_the_files_unit_and_rooms_are_left_out(opened):
    scene = opened("a.ifc", c.ifc(2))
    assert w.paths(scene)[-2:] == ["House/Étage; l'un/Wall"] * 2 and scene.summary().objects == 2
    assert scene.metres_per_unit == 0.001
    assert np.allclose(scene.bounds(), [(-1000, -100, 0), (3000, 100, 3000)], atol=0.01)
    assert {mesh.material.color for mesh in w.meshes(scene)} == {(0, 0, 1, 1)}


def test_a_storey_inside_itself_still_shows(opened):
    assert opened("a.ifc", c.ifc().replace("#1,(#8)", "#100,(#8)")).summary().objects == 1


def test_a_cut_file_is_refused(refusal):
    assert "cut short" in refusal("a.ifc", c.ifc()[:-200])
