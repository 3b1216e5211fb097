"""Each way in which real files are odd or broken, in every format where it can occur."""

import codecs
import gzip
import re

import numpy as np
import pytest

from tests.raster.formats import writers as w

CORNERS, HALVES = (w.SQUARE * 1.5).tolist(), w.HALVES.tolist()
SQUARES = w.in_every_format(CORNERS, HALVES)
TEXTS = {name: text for name, text in SQUARES.items() if isinstance(text, str)} | {"a.xyz": "0 0 0\n1.5 0 0\n0 1.5 0\n"}
LINE_BASED = [name for name in TEXTS if not name.endswith((".dae", ".gltf"))]
SAVED_AS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "bare CR": lambda text: text.replace("\n", "\r"),
    "CRLF twice over": lambda text: text.replace("\n", "\r\r\n"),
    "byte-order mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "spaces at both ends": lambda text: text.replace("\n", "  \n\t"),
    "no last line end": str.rstrip,
}
TYPED_AS = {
    "tabs": lambda text: text.replace(" ", "\t"),
    "capitals": str.upper,
    "decimal commas": lambda text: re.sub(r"(?<!ascii 1)\.", ",", text),
    "exponents and signs": lambda text: text.replace("1.5", "+.15E+001"),
}


def every(files):
    return pytest.mark.parametrize(("name", "contents"), files.items(), ids=files)


def assert_square(scene):
    summary = scene.summary()
    assert summary.bounds.tolist() == [[0, 0, 0], [1.5, 1.5, 0]]
    assert (summary.triangles, summary.points, summary.area) in ((2, 0, 2.25), (0, 3, 0))


@every(SQUARES)
def test_a_suffix_in_capitals(opened, name, contents):
    assert_square(opened(name.upper(), contents))


@pytest.mark.parametrize("way", SAVED_AS)
@every(TEXTS)
def test_however_the_text_was_saved(opened, name, contents, way):
    assert_square(opened(name, SAVED_AS[way](contents)))


@pytest.mark.parametrize("way", TYPED_AS)
@pytest.mark.parametrize("name", LINE_BASED)
def test_however_the_words_and_numbers_were_typed(opened, name, way):
    assert_square(opened(name, TYPED_AS[way](TEXTS[name])))


@pytest.mark.parametrize("name", [name for name in LINE_BASED if name != "text.ply"])
def test_a_title_on_top_and_a_note_below(opened, name):
    assert_square(opened(name, f"3D square, by pupil 7\n{TEXTS[name]}Thanks\n"))


L_SHAPE = [[2, 1, 0], [1, 1, 0], [1, 2, 0], [0, 2, 0], [0, 0, 0], [2, 0, 0]]


@every(w.in_every_format(L_SHAPE, [list(range(6))]))
def test_a_concave_face_keeps_its_outline(opened, name, contents):
    assert opened(name, contents).summary().area == pytest.approx(3)


@every(w.in_every_format([*CORNERS, [3, 0, 0]], [[0, 1, 2, 3], [1, 4, 2]]))
def test_faces_of_different_sizes(opened, name, contents):
    assert opened(name, contents).summary().area == pytest.approx(2.25 * 1.5)


SURVEY = w.in_every_format(np.add(CORNERS, [612345.125, 5412345.0625, 0]).tolist(), HALVES)


@every({name: SURVEY[name] for name in SURVEY if name not in ("a.glb", "a.gltf", "binary.stl")})
def test_map_coordinates_keep_their_digits(opened, name, contents):
    assert opened(name, contents).bounds()[0].tolist() == [612345.125, 5412345.0625, 0]


@pytest.mark.parametrize("index", [9, -9, 2**31 - 1])
@pytest.mark.parametrize("name", w.in_every_format(CORNERS, [[0, 1, 9]]))
def test_a_face_that_names_a_missing_vertex(refusal, name, index):
    message = refusal(name, w.in_every_format(CORNERS, [[0, 1, 2], [0, 2, index]])[name])
    assert re.search(r"(line|record|triangle|primitives).*names vertex .* numbered [01] to [34]", message)


@pytest.mark.parametrize("value", [float("nan"), -float("inf")])
@pytest.mark.parametrize("name", SQUARES)
def test_a_vertex_that_is_not_finite_drops_its_faces(opened, name, value):
    contents = w.in_every_format([*CORNERS, [value, 0, 0]], [[0, 1, 4], *HALVES])[name]
    assert_square(opened(name, contents, warns=["left out 1 "]))


@every(SQUARES)
def test_a_file_that_is_cut_short(refusal, name, contents):
    message = refusal(
        name, contents[: contents.rindex("vertex") + 9 if name == "text.stl" else -9 - ("obj" in name) * 2]
    )
    assert "cut short" in message and re.search(r"(line|byte) \d", message)


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.off", "OFF\n2000000000 2000000000 0\n0 0 0\n"),
        ("a.dat", "900000000000\n0 0 0\n"),
        ("c.dat", "c\n1\n900000000000\n3\n"),
        ("a.stl", w.binary_stl(count=2**32 - 1)),
        *(
            (name, w.ply(order, w.PLY_VERTICES).replace(b"x 4", b"x 900000000000"))
            for name, order in (("a.ply", ""), ("b.ply", "<"))
        ),
    ],
)
def test_a_count_far_past_the_size_of_the_file(refusal, name, contents):
    assert re.search(r"\d,\d{3},\d{3},\d{3}", refusal(name, contents))


OTHER_THINGS = {
    "a web page": b"\n<!DOCTYPE html>\n<html>\n1 2 3\n</html>\n",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:12\nsize 3\n",
    "gzip": gzip.compress(b"v 0 0 0\n", mtime=0),
    "an image": w.image(),
    "macOS": b"\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X".ljust(120, b"\1"),
    "Esri grid": b"ncols 4\nnrows 4\ncellsize 1\n" + b"1 2 3 4\n" * 4,
    "empty": b"",
    ".ply": SQUARES["text.ply"],
    ".obj": SQUARES["a.obj"],
    ".stl": SQUARES["text.stl"],
    ".glb": SQUARES["a.glb"],
    ".dae": SQUARES["a.dae"],
}


@pytest.mark.parametrize("kind", OTHER_THINGS)
def test_another_kind_of_file_under_a_models_name(refusal, kind):
    for suffix in {".obj", ".stl", ".ply", ".off", ".xyz", ".glb", ".3mf", ".dae", ".dat", ".asc"} - {kind}:
        assert kind in refusal(f"a{suffix}", OTHER_THINGS[kind])


def test_an_unknown_suffix_lists_the_known_ones(refusal):
    assert ".glb" in refusal("a.max", "anything")


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.obj", "# nothing\n"),
        ("a.stl", "solid a\nendsolid a\n"),
        ("b.stl", w.binary_stl(np.zeros((0, 3, 3)))),
        ("a.off", "OFF\n0 0 0\n"),
        ("a.gltf", '{"asset": {"version": "2.0"}}'),
        ("a.dae", w.collada(nodes="")),
        ("a.3mf", w.threemf(w.threemf_model("", ""))),
        ("a.dat", "0\n0\n"),
    ],
)
def test_a_file_with_nothing_to_draw_is_an_error(refusal, name, contents):
    assert "no faces" in refusal(name, contents)


def test_names_cannot_hold_control_codes(opened, refusal):
    evil = "a\x1b[2J\x9b\u202eb"
    gltf = w.Gltf().painted(name=evil)
    gltf.node["name"] = gltf.mesh["name"] = evil
    in_xml = evil.replace("\x1b", "\x9b")
    files = {
        "a.obj": f"o {evil}\nusemtl {evil}\n{SQUARES['a.obj']}",
        "a.stl": w.text_stl(name=evil) * 2,
        "a.glb": gltf.binary(),
        "a.dae": w.collada(nodes=f'<node name="{in_xml}">{w.INSTANCE}</node>'),
        "a.3mf": w.threemf(w.threemf_model(w.threemf_object(1, f'name="{in_xml}"'))),
    }
    for name, contents in files.items():
        scene = opened(name, contents)
        names = w.paths(scene) + [text for mesh in w.meshes(scene) for text in (mesh.name, mesh.material.name)]
        assert names[0].startswith("a\ufffd") and all(map(str.isprintable, names))
    assert "a\ufffd[2J" in refusal("a.obj", f"v {evil}\n")
