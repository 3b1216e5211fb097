"""Indexed .dat, format c and .asc."""

import numpy as np
import pytest

from tests.raster.formats import writers as w

CORNERS = "3\n0 0 0\n1 0 0\n1 1 0\n"


@pytest.mark.parametrize(
    "text",
    [
        "3 vertices\n0 0 0 vertex 0\n1 0 0 vertex 1\n1 1 0 v 2\n1 face\n3 corners in face 0\n0 1 2\n1 0 0 colour 1\n",
        f"{CORNERS}1\n3\n0 1 2\n255 0 0\n\nDrawn in 1998, for week 3\n4 more to come\n",
        "3 0 0 0 1 0 0 1 1 0 1 3 0 1 2 1 0 0",
        "3\n0,0,0\n1,0,0\n1, 1, 0\n1\n3\n0,1,2\n1,0,0\n",
    ],
    ids=["labels", "closing note", "one line", "commas"],
)
def test_an_indexed_file_as_students_type_it(opened, text):
    (mesh,) = w.meshes(opened("a.dat", text))
    assert np.array_equal(mesh.vertices[mesh.faces], [w.SQUARE[:3]])
    assert mesh.face_colors.tolist() == [[*w.RED, 255]]


def test_a_count_that_is_too_low_is_a_warning(opened):
    opened("a.dat", f"{CORNERS}1\n3 0 1 2\n1 0 0\n3 2 1 0\n1 0 0\n", warns=["line 8"])


def test_each_group_of_format_c_is_a_part_in_its_colour(opened):
    polygon = "1\n3\n0 0 0 0 0 1000\n1 0 0 0 0 0\n1 1 0 0 0 1\n"
    scene = opened("a.dat", f"c\n2\n{polygon}1 0 0\n{polygon}0 0 1\nEND.\n")
    assert w.paths(scene) == ["group_1", "group_2"]
    assert [mesh.material.color[:3] for mesh in w.meshes(scene)] == [(1, 0, 0), (0, 0, 1)]


def test_asc_triangles_start_with_any_word(opened):
    corners = "0 0 0 0 0 1 0 0\n1 0 0 0 0 1 .5 0\n1 1 0 0 1 0 1 .25\n"
    (mesh,) = w.meshes(opened("a.asc", f"triangle\n{corners}Data7\n{corners}"))
    assert (len(mesh.faces), mesh.normals[5].tolist(), mesh.uv[5].tolist()) == (2, [0, 1, 0], [1, 0.25])


def test_asc_cut_inside_a_triangles_last_number(refusal):
    text = ("triangle\n" + "0 0 0 0 0 1 0.250 0.500\n" * 3) * 10
    assert "line 40: the file is cut short" in refusal("a.asc", text[:-3])
