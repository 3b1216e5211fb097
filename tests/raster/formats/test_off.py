import pytest

from tests.raster.formats import writers as w

BODY = "0 0 0\n1 0 0\n1 1 0\n3 0 1 2\n"


@pytest.mark.parametrize("header", ["OFF3 1 0", "OFF 3 1 0", "OFF\n# note\n3 1", "# made by\nOFF\n3 1 3", "3 1 0"])
def test_headers(opened, header):
    assert opened("a.off", f"{header}\n{BODY}").summary().area == 0.5


@pytest.mark.parametrize(
    ("prefix", "columns"), [("STCN", "0 0 1 255 0 0 255"), ("NCST", "0 0 1 1 0 0"), ("NCST", "255 0 0 255 0 0 1")]
)
def test_the_prefixes_add_columns(opened, prefix, columns):
    rows = "".join(f"{x} {y} 0 {columns} {y} {x}\n" for x, y in ((0, 0), (1, 0), (1, 1)))
    (mesh,) = w.meshes(opened("a.off", f"{prefix}OFF\n3 1 0\n{rows}3 0 1 2\n"))
    assert [array[1].tolist() for array in (mesh.normals, mesh.colors, mesh.uv)] == [[0, 0, 1], [*w.RED, 255], [0, 1]]


def test_some_faces_have_a_colour(opened):
    (mesh,) = w.meshes(opened("a.off", f"OFF\n3 2 0\n{BODY}3 2 1 0 0 0 1\n"))
    assert mesh.face_colors.tolist() == [[179, 179, 179, 255], [*w.BLUE, 255]]


def test_binary_is_refused_by_name(refusal):
    assert "binary OFF" in refusal("a.off", b"OFF BINARY\n\0\0\0\3")


@pytest.mark.parametrize(("vertex", "face"), [("128 0 0", "128 0 0"), ("128 0 0", "9 9 9"), ("192 192 192", "128 0 0")])
def test_the_colours_of_vertices_and_faces_do_not_multiply(opened, seen, vertex, face):
    text = f"COFF\n3 1 0\n0 0 0 {vertex}\n1 0 0 {vertex}\n1 1 0 {vertex}\n3 0 1 2 {face}\n"
    assert seen(opened("a.off", text), (0.7, 0.3)) == [[128, 0, 0]]


@pytest.mark.parametrize(
    ("prefix", "columns", "normal", "color"),
    [
        ("", "255 0 0", None, w.RED),
        ("", "1.0 0.2 0.0 1.0", None, [255, 51, 0]),
        ("", "0 0 -1", [0, 0, -1], None),
        ("", "0 0 -1 255 0 0 255", [0, 0, -1], w.RED),
        ("N", "0 0 -1 255 0 0", [0, 0, -1], w.RED),
        ("", "-7 2.5 3", None, None),
    ],
)
def test_columns_that_no_prefix_announces(opened, prefix, columns, normal, color):
    rows = "".join(f"{x} {y} 0 {columns}\n" for x, y in ((0, 0), (1, 0), (1, 1)))
    (mesh,) = w.meshes(opened("a.off", f"{prefix}OFF\n3 1 0\n{rows}3 0 1 2\n"))
    assert [None if held is None else held[0, :3].tolist() for held in (mesh.normals, mesh.colors)] == [normal, color]
