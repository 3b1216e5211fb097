"""Textures, libraries and buffers: where they are found, and where they may not be read from."""

import io
import os

import numpy as np
import pytest
from PIL import Image

import raster
from raster.formats.common.side_files import mention
from raster.formats.source import Source, noting_files
from tests.raster.formats import writers as w

each_format = pytest.mark.parametrize("name", w.textured(""))
IMAGE = w.image()


@pytest.fixture
def texture(opened):
    """The texture that a model in this format ends up with when it asks for `wanted`."""

    def find(name, wanted, side=(), **more):
        contents, library = w.textured(wanted)[name]
        (mesh,) = w.meshes(opened(name, contents, library | dict(side), **more))
        assert len(mesh.faces) == 2
        return mesh.material.texture

    return find


@each_format
def test_an_image_lies_upright(opened, seen, name):
    contents, library = w.textured("four.png")[name]
    assert seen(opened(name, contents, library | {"four.png": IMAGE}), *w.QUARTERS) == [w.RED, w.GREEN, w.BLUE, w.WHITE]


@each_format
@pytest.mark.parametrize(
    ("wanted", "place"),
    [
        ("four colours.png", "four colours.png"),
        (r"Maps\FOUR.PNG", "maps/four.png"),
        (r"C:\Users\me\Desktop\four.png", "four.png"),
        ("file:///home/me/maps/four.png", "maps/four.png"),
        ("four.png", "textures/four.png"),
        ("../textures/four.png", "../textures/four.png"),
        ("four.png", "../Textures/four.png"),
        ("größe.png", "größe.png"),
        ("größe.png", "gro\u0308ße.png"),
        ("my%20maps/four%20colours.png", "my maps/four colours.png"),
    ],
)
def test_an_image_is_found_however_it_is_named(texture, name, wanted, place):
    assert texture(name, wanted, {place: IMAGE}).image[0, 0].tolist() == [255, 0, 0, 255]


@each_format
def test_an_image_outside_needs_assets(texture, tmp_path, name):
    side = {"../private/four.png": IMAGE}
    for wanted in ("../private/four.png", f"{tmp_path}/private/four.png", "textures/../../private/four.png"):
        assert texture(name, wanted, side, warns=["--assets DIR"]) is None
        assert texture(name, wanted, side, assets=tmp_path / "private") is not None
    for wanted in ("%2e%2e%2fprivate%2ffour.png", "%252e%252e/private/four.png"):
        assert texture(name, wanted, side, warns=["--assets DIR"]) is None


@each_format
@pytest.mark.parametrize(
    ("link", "target", "wanted"),
    [
        ("model/four.png", "private/four.png", "four.png"),
        ("model/maps", "private", "maps/four.png"),
        ("textures", "private", "../textures/four.png"),
    ],
)
def test_a_link_does_not_lead_outside(texture, tmp_path, name, link, target, wanted):
    (tmp_path / link).symlink_to(tmp_path / target)
    assert texture(name, wanted, {"../private/four.png": IMAGE}, warns=["outside the model's folder"]) is None


def test_a_folder_whose_name_starts_like_the_models_is_outside(texture):
    assert texture("a.obj", "../model2/four.png", {"../model2/four.png": IMAGE}, warns=["outside"]) is None


@each_format
def test_a_url_is_never_fetched(texture, name):
    assert texture(name, "https://example.invalid/four.png", warns=["is a URL"]) is None


@each_format
def test_a_missing_or_damaged_image_is_one_warning(texture, name):
    assert texture(name, "gone.png", warns=["'gone.png' is missing"]) is None
    assert texture(name, "cut.png", {"cut.png": IMAGE[:60]}, warns=["damaged"]) is None
    assert texture(name, "page.png", {"page.png": "<html>"}, warns=["damaged"]) is None


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_waited_on(texture, folder):
    os.mkfifo(folder / "four.png")
    assert texture("a.obj", "four.png", warns=["missing"]) is None


def test_a_library_or_a_buffer_outside_is_not_read(opened, refusal):
    obj, _ = w.textured("")["a.obj"]
    side = {"../paints.mtl": "newmtl tiles\nKd 1 0 0\n", "../a.bin": w.Gltf().data}
    (mesh,) = w.meshes(opened("a.obj", obj.replace("a.mtl", "../paints.mtl"), side, warns=["--assets DIR"]))
    assert mesh.material.color[:3] != (1, 0, 0)
    assert "--assets DIR" in refusal("a.gltf", w.Gltf().text("../a.bin"))


@pytest.mark.parametrize("kind", ["PNG", "BMP", "TGA", "TIFF", "WEBP", "GIF", "PPM", "JPEG"])
def test_an_image_is_known_by_its_contents(texture, kind):
    image = texture("a.obj", "four.png", {"four.png": w.image(kind=kind, zoom=32)}).image
    assert np.allclose(image[16::32, 16::32, :3], [[w.RED, w.GREEN], [w.BLUE, w.WHITE]], atol=4)


def test_sixteen_bit_grey_is_not_white(texture):
    Image.fromarray(np.full((2, 2), 0x8000, np.uint16)).save(stream := io.BytesIO(), "PNG")
    assert texture("a.obj", "grey.png", {"grey.png": stream.getvalue()}).image[0, 0].tolist() == [128, 128, 128, 255]


def test_a_large_png_is_not_held_to_pillows_own_limit(texture, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert texture("a.obj", "four.png", {"four.png": IMAGE}) is not None


@pytest.mark.parametrize(
    ("alphas", "mode"), [((255, 255), "opaque"), ((0, 0), "opaque"), ((0, 255), "mask"), ((128, 128), "blend")]
)
def test_an_images_alpha_is_judged_by_its_values(opened, alphas, mode):
    contents, library = w.textured("a.png")["a.obj"]
    image = w.image([[[*w.RED, alpha] for alpha in alphas]])
    assert w.meshes(opened("a.obj", contents, library | {"a.png": image}))[0].material.alpha_mode == mode


def test_the_scene_knows_the_files_that_it_depends_on(opened, folder):
    contents, _ = w.textured("")["a.obj"]
    side = {"a.mtl": "newmtl tiles\nmap_Kd four.png\nmap_Ke gone.png\n", "four.png": IMAGE, "b.stl": w.binary_stl()}
    needed = {folder / name for name in ("a.obj", "a.mtl", "four.png", "gone.png")}
    assert opened("a.obj", contents, side, warns=["gone.png"]).files == needed
    (folder / "gone.png").write_bytes(IMAGE)
    assert raster.load([folder / "a.obj", folder / "b.stl"]).files == needed | {folder / "b.stl"}


def test_warnings_do_not_flood(opened):
    contents, _ = w.textured("")["a.obj"]
    contents += "".join(f"usemtl {number}\nf 1 2 3\n" for number in range(200))
    opened("a.obj", contents, {"a.mtl": "newmtl tiles\n"}, warns=["in no library"] * 50 + ["more to warn of"])


def test_a_file_that_is_only_named_is_an_input_even_out_of_reach(folder):
    (folder / "Shine.PNG").touch()
    with noting_files() as files:
        for name in (r"C:\maps\shine.png", "../private/bump.png", "https://example.invalid/a.png", "a\0b"):
            mention(Source(folder / "a.obj", data=b""), name)
    assert files == {folder / "Shine.PNG", folder.parent / "private/bump.png"}


def test_a_folder_is_listed_once_however_many_files_are_missing(folder, monkeypatch):
    for name in "ab":
        (folder / f"{name}.obj").write_text("".join(f"mtllib {n}.mtl\n" for n in range(9)) + "v 0 0 0\n")
    os.utime(folder, (0, 0))
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda path: listed.append(path) or listdir(path))
    with pytest.warns(raster.ModelWarning):
        raster.load([folder / "a.obj", folder / "b.obj"])
    assert listed.count(folder) == 1
