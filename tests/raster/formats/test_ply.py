import numpy as np
import pytest

from tests.raster.formats import writers as w

pytestmark = pytest.mark.parametrize("order", ["", "<", ">"], ids=["text", "little", "big"])


def vertices_with(properties, *values):
    return "vertex", f"{w.XYZ}, {properties}", [[*point, *values] for point in w.SQUARE.tolist()]


@pytest.mark.parametrize(("kind", "top"), [("uchar", 255), ("float", 1), ("float", 255), ("ushort", 65535)])
def test_colours_of_any_type(opened, order, kind, top):
    (mesh,) = w.meshes(
        opened("a.ply", w.ply(order, vertices_with(w.RGB.replace("uchar", kind), top, 0, 0), w.PLY_FACES))
    )
    assert mesh.colors[0].tolist() == [*w.RED, 255]


def test_an_alpha_of_zero_throughout_hides_nothing(opened, order):
    (mesh,) = w.meshes(opened("a.ply", w.ply(order, vertices_with(f"{w.RGB}, uchar alpha", 1, 1, 0, 0))))
    assert mesh.colors[0].tolist() == [1, 1, 0, 255]


def test_points_with_an_empty_list_of_faces(opened, order):
    assert opened("a.ply", w.ply(order, w.PLY_VERTICES, ("face", w.CORNERS, []))).summary().points == 4


def test_elements_in_any_order_among_unknown_ones(opened, order):
    faces = (
        "face",
        f"short flags, list uchar uint vertex_index, {w.RGB}",
        [[7, [0, 1, 2], *w.RED], [7, [0, 2, 3], *w.BLUE]],
    )
    unknown = ("notes", "list int double values", [[[1, 2]], [[]], [[3]]])
    (mesh,) = w.meshes(opened("a.ply", w.ply(order, faces, unknown, w.PLY_VERTICES)))
    assert np.array_equal(mesh.vertices[mesh.faces], w.SQUARE[w.HALVES])
    assert mesh.face_colors[:, :3].tolist() == [w.RED, w.BLUE]


def test_strips_are_wound_alike(opened, order):
    strips = ("tristrips", "list int int vertex_indices", [[[0, 1, 3, 2, -1, 0, 1, 2]]])
    assert w.meshes(opened("a.ply", w.ply(order, w.PLY_VERTICES, strips)))[0].faces.tolist() == [
        [0, 1, 3],
        [3, 1, 2],
        [0, 1, 2],
    ]


def test_edges_show_where_there_are_no_faces(opened, order):
    edges = ("edge", "int vertex1, int vertex2", [[0, 1], [1, 2]])
    assert opened("a.ply", w.ply(order, w.PLY_VERTICES, edges)).summary().lines == 2


def test_faces_with_their_own_coordinates_and_textures(opened, order):
    rows = [[[0, 1, 2], [0, 0, 1, 0, 1, 1], 0], [[0, 2, 3], [0.5, 0.5, 1, 1, 0, 1], 1]]
    faces = ("face", f"{w.CORNERS}, list uchar float texcoord, int texnumber", rows)
    contents = w.ply(order, w.PLY_VERTICES, faces, comment="comment TextureFile a.png\ncomment TextureFile B b.png")
    first, second = w.meshes(opened("a.ply", contents, {"a.png": w.image([[w.RED]]), "B b.png": w.image([[w.BLUE]])}))
    assert [mesh.material.texture.image[0, 0, :3].tolist() for mesh in (first, second)] == [w.RED, w.BLUE]
    assert [mesh.uv[mesh.faces].ravel().tolist() for mesh in (first, second)] == [row[1] for row in rows]


def test_a_header_with_windows_line_ends(opened, order):
    header, mark, body = w.ply(order, w.PLY_VERTICES, w.PLY_FACES).partition(b"end_header\n")
    assert opened("a.ply", (header + mark).replace(b"\n", b"\r\n") + body).summary().area == 1


def test_a_bad_header_line_is_quoted(refusal, order):
    assert "line 5: the header line 'property real x'" in refusal(
        "a.ply", w.ply(order, w.PLY_VERTICES).replace(b"float", b"real")
    )


def test_data_past_the_counts_is_a_warning(opened, order):
    opened("a.ply", w.ply(order, w.PLY_VERTICES, w.PLY_FACES).replace(b"face 2", b"face 1"), warns=["left out"])


def test_repeated_names(opened, refusal, order):
    assert opened("a.ply", w.ply(order, vertices_with("list uchar int x", [9]))).bounds()[1].tolist() == [1, 1, 0]
    assert "line 8: the header line 'element vertex 0'" in refusal(
        "a.ply", w.ply(order, w.PLY_VERTICES, ("vertex", w.XYZ, []))
    )
