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


def test_a_windows_glass_is_a_part_of_its_own(opened):
    glass = """#40=IFCRECTANGLEPROFILEDEF(.AREA.,$,$,500.,500.);#41=IFCEXTRUDEDAREASOLID(#40,#5,#11,4000.);
        #42=IFCSURFACESTYLESHADING(#17,0.75);#43=IFCSURFACESTYLE($,.BOTH.,(#42));#44=IFCSTYLEDITEM(#41,(#43),$);"""
    text = c.ifc().replace("IFCWALL", "IFCWINDOW").replace("(#14))", "(#14,#41))").replace("#13=", f"{glass}#13=")
    frame, pane = sorted(w.meshes(opened("a.ifc", text)), key=lambda mesh: mesh.name)
    assert (frame.material.color[3], pane.material.color[3], pane.name) == (1, 0.25, "glass")
    assert np.allclose([frame.bounds[1, 2], pane.bounds[1, 2]], [3000, 4000])


def test_a_storey_inside_itself_still_shows(opened):
    assert opened("a.ifc", c.ifc().replace("#1,(#8)", "#100,(#8)")).summary().objects == 1


def test_a_cut_file_is_refused(refusal):
    assert "cut short" in refusal("a.ifc", c.ifc()[:-200])
