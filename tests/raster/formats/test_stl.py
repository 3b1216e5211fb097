import pytest

from tests.raster.formats import writers as w

MESHLAB = b"COLOR=\x7f\x7f\x7f MATERIAL=\x7f\x7f\x7f "


@pytest.mark.parametrize(
    "contents",
    [
        w.binary_stl(header=b"solid square"),
        w.binary_stl(header=b"solid square") + b"\r\n\0",
        w.binary_stl(header=b"solid square") + b"endsolid square\n",
        w.binary_stl(header=bytes(80), count=0),
        w.text_stl().replace("endloop", "end loop").replace("endfacet", "end facet").replace("endsolid", "end solid"),
        w.text_stl().replace("normal 0 0 1", "normal -1.#IND00 nan 0"),
        w.text_stl().replace("\n", " "),
        w.text_stl(name=""),
    ],
    ids=["says solid", "padded", "says endsolid", "no count", "spaced keywords", "bad normals", "one line", "no name"],
)
def test_as_exporters_write_it(opened, contents):
    scene = opened("a.stl", contents)
    assert (scene.summary().area, scene.up.tolist()) == (1, [0, 0, 1])


def test_each_solid_is_a_part(opened):
    scene = opened("a.stl", w.text_stl(name="lid") + w.text_stl(name="the box") + w.text_stl(name="lid"))
    assert w.paths(scene) == ["lid", "the box", "lid_2"]


@pytest.mark.parametrize(
    ("header", "attributes", "colors"),
    [
        (b"", [0x8000 | 31 << 10, 0x8000 | 31], [w.RED, w.BLUE]),
        (b"COLOR=\0\xff\0\xff", [31, 0x8000], [w.RED, w.GREEN]),
        (MESHLAB, [0x8000 | 31, 0x8000 | 31 << 10], [w.RED, w.BLUE]),
    ],
)
def test_each_kind_of_colour(opened, header, attributes, colors):
    (mesh,) = w.meshes(opened("a.stl", w.binary_stl(header=header, attributes=attributes)))
    assert mesh.face_colors[:, :3].tolist() == colors


def test_meshlabs_header_is_not_a_colour(opened):
    assert w.meshes(opened("a.stl", w.binary_stl(header=MESHLAB)))[0].face_colors is None


def test_what_may_be_lost_is_named(opened, refusal):
    opened("a.stl", w.binary_stl(count=1), warns=["after the 1 triangles"])
    opened("a.stl", w.text_stl().removesuffix("endsolid square\n"), warns=["may be cut short"])
    assert "line 4: a facet needs 3 vertices" in refusal("a.stl", w.text_stl([w.SQUARE[:2]]))


def test_a_facet_with_too_few_corners_is_left_out_and_one_with_more_is_a_polygon(opened):
    solids = [w.SQUARE[:2], w.SQUARE[:3], w.SQUARE[:1]], [w.SQUARE[:1]], [w.SQUARE * 2]
    text = "".join(map(w.text_stl, solids, "abc"))
    scene = opened("a.stl", text, warns=["line 4: left out 3 of 5 facets"])
    assert (w.paths(scene), scene.summary().area) == (["a", "c"], 4.5)
