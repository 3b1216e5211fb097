import os
import sys

import numpy as np
import pytest

from tests.raster.formats import writers as w

CORNERS = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
UV = "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"


@pytest.fixture
def material(opened):
    def made(lines, side=()):
        contents, _ = w.textured("")["a.obj"]
        return w.meshes(opened("a.obj", contents, {"a.mtl": f"newmtl tiles\n{lines}\n", **dict(side)}))[0].material

    return made


def test_negative_indices_count_back_from_their_own_line(opened):
    summary = opened("a.obj", f"{CORNERS}f -4 -3 -2\nv 5 0 0\nv 7 0 0\nv 7 2 0\nf -3 -2 -1\n").summary()
    assert (summary.area, summary.bounds[1].tolist()) == (2.5, [7, 2, 0])


def test_a_backslash_continues_a_line(opened):
    assert opened("a.obj", f"{CORNERS}f 1 2 \\ \r\n 3\\\n 4 # a quad\n").summary().area == 1


def test_each_corner_keeps_its_own_coordinates_and_normal(opened):
    faces = "f 1/1/1 2/2/1 3/3/1\nf 1/4/2 3//2 4/2\nf 1 2 4\n"
    (mesh,) = w.meshes(opened("a.obj", f"{CORNERS}{UV}vn 0 0 1\nvn 0 1 0\n{faces}"))
    assert np.array_equal(mesh.vertices[mesh.faces], w.SQUARE[[[0, 1, 2], [0, 2, 3], [0, 1, 3]]])
    assert mesh.uv[mesh.faces[:2]].tolist() == [[[0, 0], [1, 0], [1, 1]], [[0, 1], [0, 0], [1, 0]]]
    assert mesh.normals[mesh.faces[1]].tolist() == [[0, 1, 0], [0, 1, 0], [0, 0, 0]]


def test_a_missing_normal_is_a_warning(opened):
    assert opened("a.obj", f"{CORNERS}vn 0 0 1\nf 1//1 2//2 3//1\n", warns=["line 6: 1 corners"]).summary().area == 0.5


def test_objects_hold_groups_which_hold_materials(opened):
    parts = "o car\ng front wheel\nf 1 2 3\ng body\nusemtl a\nf 1 2 3\nusemtl b\nf 1 3 4\no road\nl 1 2 3\np 4\n"
    scene = opened("a.obj", f"{CORNERS}usemtl a\n{parts}")
    assert w.paths(scene) == ["car/front wheel", "car/body/a", "car/body/b", "road/b", "road/b_2"]
    assert (scene.summary().lines, scene.summary().points) == (2, 1)


@pytest.mark.parametrize("top", [1, 255])
def test_vertex_colours_on_either_scale(opened, top):
    (mesh,) = w.meshes(opened("a.obj", f"v 0 0 0 {top} 0 0\nv 1 0 0 0 {top} 0\nv 1 1 0 0 0 {top}\n"))
    assert (mesh.kind, mesh.colors[:, :3].tolist()) == ("points", [w.RED, w.GREEN, w.BLUE])


def test_a_cut_that_leaves_whole_statements_is_still_noticed(opened, refusal):
    opened("a.obj", f"{CORNERS}f 1 2 3", warns=["line 5: the file may be cut short"])
    opened("a.obj", CORNERS.rstrip(), warns=["line 4: the file may be cut short"])
    assert "1 of 2 faces" in refusal("a.obj", f"# Faces: 2\n{CORNERS}f 1 2 3")
    assert "before its faces" in refusal("a.obj", CORNERS + UV)


def test_free_form_surfaces_are_named(opened, refusal):
    assert "line 5: free-form" in refusal("a.obj", f"{CORNERS}surf 0 1 0 1 1 2 3 4\n")
    opened("a.obj", f"{CORNERS}f 1 2 3\ncurv 0 1 1 2\n", warns=["free-form"])


@pytest.mark.parametrize(
    ("line", "files"),
    [("my paints.mtl", ["my paints.mtl"]), ("x.mtl y.mtl", ["x.mtl", "y.mtl"]), ("old name.mtl", ["a.mtl"])],
)
def test_the_names_of_libraries(opened, line, files):
    side = dict.fromkeys(files, "") | {files[-1]: "\ufeffnewmtl Red Paint \r\n\tKD 1,0 0 0\r\n"}
    (mesh,) = w.meshes(opened("a.obj", f"mtllib {line}\n{CORNERS}usemtl red paint\nf 1 2 3\n", side))
    assert mesh.material.color == (1, 0, 0, 1)


def test_a_missing_library_is_one_warning(opened):
    opened("a.obj", f"mtllib b.mtl\n{CORNERS}usemtl x\nf 1 2 3\nusemtl y\nf 1 3 4\n", warns=["'b.mtl' is missing"])


def test_names_in_an_older_encoding_stay_apart(opened):
    text = f"mtllib a.mtl\n{CORNERS}usemtl é\nf 1 2 3\nusemtl è\nf 1 3 4\n".encode("latin-1")
    scene = opened("a.obj", text, {"a.mtl": "newmtl é\nKd 1 0 0\nnewmtl è\nKd 0 1 0\n".encode("latin-1")})
    assert [mesh.material.color[:3] for mesh in w.meshes(scene)] == [(1, 0, 0), (0, 1, 0)]


@pytest.mark.skipif(sys.platform != "linux", reason="file names elsewhere are not bytes")
def test_an_image_named_in_an_older_encoding(opened):
    side = {"a.mtl": b"newmtl tiles\nmap_Kd caf\xe9.png\n", os.fsdecode(b"caf\xe9.png"): w.image()}
    assert w.meshes(opened("a.obj", w.textured("")["a.obj"][0], side))[0].material.texture


@pytest.mark.parametrize(
    ("lines", "alpha"), [("Tr 1", 1), ("Tr 0", 1), ("Tr .25", 0.75), ("d .25\nTr .25", 0.25), ("d 0", 1)]
)
def test_opacity(material, lines, alpha):
    assert material(lines).color[3] == alpha


def test_options_before_an_images_name(material):
    made = material("Kd 0 0 0\nmap_Kd -s 2 3 1 -o .5 0 -clamp on -bm 1 my tiles.png", {"my tiles.png": w.image()})
    assert made.color == (1, 1, 1, 1)
    assert (made.texture.transform.tolist(), made.texture.wrap) == ([[2, 0, 0.5], [0, 3, 0]], ("clamp", "clamp"))


def test_an_images_name_may_start_with_a_number(material):
    assert material("map_Kd -bm 1 2 tiles.png", {"2 tiles.png": w.image()}).texture


def test_an_opacity_map_cuts_the_texture_out(material):
    made = material("map_Kd a.png\nmap_d b.png", {"a.png": w.image(), "b.png": w.image([[0, 255]], zoom=3)})
    assert (made.alpha_mode, made.texture.image[0, [0, -1]].tolist()) == ("mask", [[*w.RED, 0], [*w.GREEN, 255]])


def test_a_bump_map_is_used_only_if_it_holds_normals(material):
    assert material("map_Bump a.png", {"a.png": w.image([[[128, 128, 255]]])}).normal_map
    assert not material("map_Bump a.png", {"a.png": w.image([[128]])}).normal_map


@pytest.mark.parametrize(
    ("vertex", "lines", "color"),
    [
        ("0 .2 0", "Kd 0 .2 0", [0, 51, 0]),
        ("0 .2 0", "Kd .8 .8 .8", [0, 51, 0]),
        ("", "Kd 0 0 .2", [0, 0, 51]),
        ("0 0 0", "Kd 0 0 .2", [0, 0, 51]),
        (".2 0 0", "Kd 1 1 1\nmap_Kd a.png", [51, 0, 0]),
        ("", "Kd .4 .4 .4\nmap_Kd a.png", [51, 0, 0]),
        ("", "Kd 0 1 1\nmap_Kd a.png", [0, 0, 0]),
    ],
)
def test_a_colour_that_is_given_twice_is_not_darkened(opened, seen, vertex, lines, color):
    corners = CORNERS.replace("\n", f" {vertex}\n")
    text = f"mtllib a.mtl\n{corners}v 5 5 5 1 0 1\n{UV}usemtl a\nf 1/1 2/2 3/3 4/4\n"
    scene = opened("a.obj", text, {"a.mtl": f"newmtl a\n{lines}\n", "a.png": w.image([[[51, 0, 0]]])})
    assert seen(scene, (0.5, 0.5)) == [color]


def test_a_missing_texture_does_not_leave_the_model_black(opened):
    side = {"a.mtl": "newmtl tiles\nKd 0 0 0\nmap_Kd gone.png\n"}
    (mesh,) = w.meshes(opened("a.obj", w.textured("")["a.obj"][0], side, warns=["gone.png"]))
    assert min(mesh.material.color) > 0.5


@pytest.mark.parametrize(
    "text",
    [
        f"{CORNERS}#MRGB 00ff0000FF00FF00\r\n#MRGB ff0000ffffffffff\n",
        f"#MRGB ffff0000ff00ff00ff0000ffffffffff\n{CORNERS}",
        "v 0 0 0\n#MRGB ffff0000\nv 1 0 0\nv 1 1 0\n#MRGB ff00ff00ff0000ff\nv 0 1 0\n",
    ],
)
def test_zbrushs_polypaint(opened, text):
    (mesh,) = w.meshes(opened("a.obj", f"{text}f 1 2 3 4\n"))
    assert mesh.colors.tolist() == [[*color, 255] for color in (w.RED, w.GREEN, w.BLUE, w.WHITE)]


def test_polypaint_belongs_to_the_vertices_just_before_it(opened):
    (mesh,) = w.meshes(opened("a.obj", f"{CORNERS}#MRGB ffff0000\nf 1 2 3 4\n"))
    assert mesh.colors[:, :3].tolist() == [w.WHITE, w.WHITE, w.WHITE, w.RED]


def test_small_parts_that_are_made_together_are_as_if_made_apart(opened, monkeypatch):
    rng = np.random.default_rng(0)
    text = (
        "mtllib a.mtl\n" + UV + "vn 0 0 1\nvn 0 1 0\n" + "".join(f"v {x} {y} {z}\n" for x, y, z in rng.random((40, 3)))
    )
    for part in rng.integers(0, 70, 300):
        spelling = ("{0}", "{0}/{1}", "{0}//{2}", "{0}/{1}/{2}")[part % 4]
        corners = rng.permutation(40)[: rng.choice([2, 3, 4, 5], p=[0.02, 0.48, 0.4, 0.1])] + 1
        face = " ".join(spelling.format(corner, *rng.integers(1, 3, 2)) for corner in corners)
        text += f"g {part}\nusemtl {part % 3}\nf {face}\n"
    side = {"a.mtl": "".join(f"newmtl {number}\nmap_Kd a.png\n" for number in range(3)), "a.png": w.image()}

    def contents():
        scene = opened("a.obj", text, side)
        arrays = ((mesh, (mesh.vertices, mesh.uv, mesh.normals)) for mesh in w.meshes(scene))
        return w.paths(scene), [
            (
                mesh.material.name,
                bool(mesh.material.texture),
                [each is None or each[mesh.faces].tolist() for each in own],
            )
            for mesh, own in arrays
        ]

    together = contents()
    monkeypatch.setattr("raster.formats.obj.reader._MANY_PARTS", 999)
    assert together == contents()
