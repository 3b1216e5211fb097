"""Every way that a file arrives: in a ZIP or gzip file, as bytes, or as a stream."""

import gzip
import io
import os
import pickle
import random
import struct
import sys
import tracemalloc
import zipfile

import pytest

import raster
from raster.formats import catalog
from raster.formats.archives import unzipped
from raster.formats.common.side_files import locate, read_side_file
from raster.formats.source import Source
from tests.raster.formats import writers as w
from tests.raster.formats.samples import SAMPLES, SIDE_FILES, damaged

IMAGE = w.image()
OBJ, LIBRARY = w.textured("four.png")["a.obj"]
TRIANGLE = "v 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2 3\n"
each_kind = pytest.mark.parametrize("kind", sorted(SAMPLES.keys() - {"mtl", "scene"}))
quietly = pytest.mark.filterwarnings("ignore::raster.errors.ModelWarning")


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return stream.getvalue()


def facts(scene):
    summary = scene.summary()
    return summary.triangles, summary.points, summary.bounds.tolist(), scene.up.tolist()


def is_textured(scene):
    return all(mesh.material.texture for mesh in w.meshes(scene))


@quietly
@each_kind
def test_a_model_is_the_same_however_it_arrives(folder, kind):
    data, name = SAMPLES[kind][0], f"b.{kind}"
    files = {
        name: data,
        f"{name}.gz": gzip.compress(data),
        f"plain.{kind}.gz": data,
        "b.zip": zipped({name: data} | SIDE_FILES),
        "upload": data,
    }
    for file, contents in (files | SIDE_FILES).items():
        (folder / file).write_bytes(contents)
    expected = facts(raster.load(folder / name))
    for path in (f"{name}.gz", f"plain.{kind}.gz", "b.zip", f"b.zip/{name}"):
        assert facts(raster.load(folder / path)) == expected
    assert facts(raster.load(zipped({name: data} | SIDE_FILES, zipfile.ZIP_STORED))) == expected
    for given in (data, memoryview(data), io.BytesIO(data), folder / "upload"):
        assert facts(raster.load(given, format=kind.upper(), assets=folder)) == expected
    with open(folder / name, "rb") as file:
        assert facts(raster.load(file, assets=folder)) == expected


@quietly
@pytest.mark.parametrize("kind", ["glb", "obj", "stl", "ply", "3mf", "dae", "off"])
def test_bytes_tell_their_format(folder, kind):
    for name, data in SIDE_FILES.items():
        (folder / name).write_bytes(data)
    for data in SAMPLES[kind]:
        expected = facts(raster.load(data, format=kind, assets=folder))
        assert (
            facts(raster.load(data, assets=folder))
            == facts(raster.load(gzip.compress(data), assets=folder))
            == expected
        )


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (b"1 2 3\n", {}, "the data: its contents do not tell its format"),
        (b"<html>", {}, "the data: this is a web page"),
        (b"", {"format": "stl"}, "the data: the file is empty"),
        (b"1 2 3\n", {"format": "doc"}, "there is no format 'doc'"),
        (w.Gltf().binary(), {"format": "ply"}, "this is glTF"),
    ],
    ids=range(5),
)
def test_bytes_that_cannot_be_read_say_why(data, options, words):
    with pytest.raises(ValueError, match=words):
        raster.load(data, **options)


def test_bytes_reach_no_folder_but_assets(folder, monkeypatch):
    monkeypatch.chdir(folder)
    for name, data in {"four.png": IMAGE, "a.mtl": LIBRARY["a.mtl"].encode(), "a.obj": OBJ.encode()}.items():
        (folder / name).write_bytes(data)
    with pytest.warns(raster.ModelWarning, match="bytes have no folder"):
        assert not is_textured(raster.load(OBJ.encode()))
    assert is_textured(raster.load(OBJ.encode(), assets=folder))
    for path in ("a.obj", folder / "a.obj"):
        with pytest.raises(raster.FormatError, match="bytes have no folder"):
            raster.load(f'mesh m "{path}"'.encode(), format="scene")


@pytest.mark.parametrize(
    "members",
    [
        {"Chair/A.OBJ": OBJ, "Chair/A.MTL": LIBRARY["a.mtl"], "Chair/Maps/Four.PNG": IMAGE, "readme.txt": "hello"},
        {"x\\a.obj": OBJ, "x\\a.mtl": LIBRARY["a.mtl"], "x\\four.png": IMAGE, "other/four.png": "not this one"},
        {"../../a.obj": OBJ, "/a.mtl": LIBRARY["a.mtl"], "C:/four.png": IMAGE},
        {"a.obj": OBJ, **LIBRARY, "four.png": IMAGE, "__MACOSX/._a.glb": "\0\5\26\7", "a.stl": w.binary_stl()},
        {"source/a.zip": zipped({"a.obj": OBJ, **LIBRARY}), "textures/four.png": IMAGE, "settings.dat": "x"},
        {"a.obj": OBJ, **LIBRARY, "broken.zip": "PK", "textures.zip": zipped({"2k/four.png": IMAGE})},
        {"a.obj.gz": gzip.compress(OBJ.encode()), **LIBRARY, "four.png": IMAGE},
    ],
    ids=["folders", "backslashes", "escapes", "macOS", "nested model", "nested textures", "gzip"],
)
def test_the_model_and_its_side_files_are_found_in_an_archive(opened, folder, members):
    scene = opened("download.ZIP", zipped(members))
    assert is_textured(scene)
    assert scene.files == set(scene.sources.values()) == {folder / "download.ZIP"}
    assert os.listdir(folder) == ["download.ZIP"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "shift_jis"])
def test_a_name_in_any_encoding_finds_its_member(opened, encoding):
    name = ("木目.png" if encoding == "shift_jis" else "größe.png").encode(encoding)
    members = {"a.obj": OBJ, "a.mtl": b"newmtl tiles\nmap_Kd " + name, "X" * len(name): IMAGE}
    assert is_textured(opened("a.zip", zipped(members).replace(b"X" * len(name), name)))


@pytest.mark.parametrize("name", ["textures/wood.png", "wood.tga.png", "wood.jpeg"])
def test_an_image_that_a_site_converted_is_found(opened, name):
    assert is_textured(opened("a.zip", zipped({"a.obj": OBJ, "a.mtl": "newmtl tiles\nmap_Kd wood.tga", name: IMAGE})))


def test_an_archives_side_files_come_from_it_alone(opened, folder):
    for wanted in ("four.png", "../four.png", str(folder / "four.png")):
        contents, library = w.textured(wanted)["a.obj"]
        archive = zipped({"a.obj": contents, **library})
        assert not is_textured(
            opened("a.zip", archive, {"four.png": IMAGE}, ["missing from the archive"], assets=folder)
        )


def test_of_several_models_the_largest_shows_and_any_can_be_named(opened, folder):
    archive = zipped({"files/clip.obj": TRIANGLE, "files/box.obj": TRIANGLE + "f 3 2 1\n"})
    assert opened("a.zip", archive, warns=["a.zip/files/clip.obj"]).root.name == "box"
    assert raster.load(folder / "a.zip/Files/clip.obj").root.name == "clip"
    with pytest.raises(raster.FormatError, match=r"the archive has no 'lid\.obj'"):
        raster.load(folder / "a.zip/lid.obj")


def test_a_3mf_file_is_told_from_a_zip_file_that_holds_one(opened):
    model = SAMPLES["3mf"][0]
    holder = zipped({"3D/a.3mf": model}, zipfile.ZIP_STORED)
    assert facts(opened("a.zip", model)) == facts(raster.load(holder)) == facts(opened("a.3mf", model))


def test_a_member_can_go_to_another_process():
    outer = zipped({"in.zip": zipped({"m/a.obj": OBJ, "m/four.png": IMAGE})})
    source = pickle.loads(pickle.dumps(unzipped(Source("a.zip", data=outer))))
    assert read_side_file(source, locate(source, "four.png")) == IMAGE
    with source.as_file() as copy:
        assert copy.read_text() == OBJ
    assert not copy.exists()


def with_field(archive, offset, layout, value):
    """Alters the directory's entry for the first member."""
    changed = bytearray(archive)
    struct.pack_into(layout, changed, archive.index(b"PK\1\2") + offset, value)
    return bytes(changed)


def wrapped(data, times):
    return wrapped(gzip.compress(data), times - 1) if times else data


ONE = zipped({"a.obj": TRIANGLE})


@pytest.mark.parametrize(
    ("name", "contents", "words"),
    [
        ("a.zip", zipped({"a.blend": "BLENDER", "a.scene": "cube c 1 1 1"}), "holds no model"),
        ("a.zip", ONE[:-30], "damaged or cut short"),
        ("a.zip", b"<html>", "a web page"),
        ("a.zip", with_field(ONE, 8, "<H", 1), "password"),
        ("a.zip", with_field(ONE, 24, "<I", 5), "damaged"),
        ("a.zip", zipped({"a.obj": TRIANGLE}, zipfile.ZIP_BZIP2), "another method"),
        ("a.zip", zipped({"in/a.obj": "v 0 0 0\nf 1 2 3\n"}), "/in/a.obj, line 2"),
        ("a.obj.gz", gzip.compress(TRIANGLE.encode())[:-9], "cut short"),
        ("a.obj.gz", b"<html>", "a web page"),
        ("a.obj.gz", gzip.compress(b""), "empty"),
        ("a.scene.gz", gzip.compress(b"cube c 1 1 1"), "unpack it first"),
        ("a.gz", wrapped(TRIANGLE.encode(), 9), "too many"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_bad_archive_says_why(refusal, name, contents, words):
    assert words in refusal(name, contents)


CLAIM = with_field(ONE, 24, "<I", 3 << 30)


@pytest.mark.parametrize(
    ("name", "bomb"),
    [("a.zip", CLAIM), ("a.zip", zipped({"in.zip": CLAIM})), ("a.obj.gz", gzip.compress(bytes(1 << 22)) * 1000)],
    ids=["zip", "nested", "gzip"],
)
def test_a_bomb_is_refused_before_it_is_held(refusal, name, bomb):
    tracemalloc.start()
    try:
        assert "past the limit" in refusal(name, bomb[: len(bomb) // 10] if name.endswith(".gz") else bomb)
        assert tracemalloc.get_traced_memory()[1] < 40 << 20
    finally:
        tracemalloc.stop()


def test_a_gzip_file_that_packs_very_well_is_read_whole():
    data = gzip.compress(b"# " + b"-" * (9 << 20) + b"\n") + gzip.compress(TRIANGLE.encode())
    assert raster.load(data, format="obj.gz").summary().triangles == 1


def test_gzipped_bytes_may_be_named_for_what_they_hold():
    assert raster.load(gzip.compress(b"0 0 0\n1 2 3\n"), format="xyz").summary().points == 2


@quietly
def test_a_damaged_archive_is_a_scene_or_a_format_error():
    rng, opened = random.Random(0), 0
    nested = zipped(
        {"in.zip": zipped({"a.obj": OBJ, **LIBRARY}, zipfile.ZIP_STORED), "four.png": IMAGE}, zipfile.ZIP_STORED
    )
    for _ in range(600):
        suffix, data = rng.choice(
            [("zip", nested), ("zip", ONE), ("obj.gz", gzip.compress(TRIANGLE.encode(), mtime=0))]
        )
        flipped = bytearray(data)
        flipped[rng.randrange(len(data))] = rng.choice([0, 255, rng.randrange(256)])
        try:
            opened += bool(raster.load(rng.choice([flipped, damaged(data, rng)]), format=suffix))
        except raster.FormatError as error:
            assert str(error).startswith("the data")
    assert opened > 30


def test_a_missing_extra_is_one_line_with_its_command(refusal, monkeypatch):
    monkeypatch.setitem(catalog.BY_SUFFIX, ".xyz", catalog.BY_SUFFIX[".xyz"]._replace(extra="mp4"))
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    assert refusal("a.xyz", "1 2 3") == ": XYZ needs the extra zoetrope[mp4]: pip install imageio-ffmpeg"
