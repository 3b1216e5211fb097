import io
import json
import os

import numpy as np
import pytest
from PIL import Image

from raster.output.atomic import atomic_write, fresh_name
from raster.output.stills import path_arrays, png_bytes, save_arrays, save_depth, save_image

NOISE = np.random.default_rng(0).integers(0, 256, (13, 17, 4), np.uint8)


def test_png_keeps_every_byte(tmp_path):
    save_image(tmp_path / "a.PNG", NOISE[::-1, ::2])
    assert (np.asarray(Image.open(tmp_path / "a.PNG")) == NOISE[::-1, ::2]).all()
    assert (np.asarray(Image.open(io.BytesIO(png_bytes(NOISE[..., :3])))) == NOISE[..., :3]).all()


@pytest.mark.parametrize(("name", "kind"), [("a.ppm", "PPM"), ("a.jpg", "JPEG"), ("a.jpeg", "JPEG")])
def test_formats_with_no_alpha_lie_on_white(tmp_path, name, kind):
    save_image(tmp_path / name, np.full((8, 8, 4), (200, 0, 0, 51), np.uint8))
    with Image.open(tmp_path / name) as image:
        assert image.format == kind
        assert np.abs(np.asarray(image, int) - (244, 204, 204)).max() <= 1


def test_a_stream_takes_a_format_and_a_quality():
    sizes = []
    for quality in (10, 90, 100):
        stream = io.BytesIO()
        save_image(stream, NOISE | 1, "webp", quality)
        sizes.append(stream.tell())
    assert sizes[0] < sizes[1]
    assert (np.asarray(Image.open(stream)) == NOISE | 1).all()
    with pytest.raises(ValueError, match="format="):
        save_image(stream, NOISE)
    with pytest.raises(ValueError, match="JPEG and WebP"):
        save_image(stream, NOISE, "png", 50)


def test_depth_is_saved_in_16_bits_or_refused(tmp_path):
    depth = np.array([[1.2346, np.inf], [1e-5, 65.5]], np.float32)
    save_depth(tmp_path / "a.png", depth, 1000)
    assert np.asarray(Image.open(tmp_path / "a.png")).tolist() == [[1235, 0], [1, 65500]]
    with pytest.raises(ValueError, match="scale below 500"):
        save_depth(tmp_path / "a.png", 2 * depth, 1000)


def test_one_long_path_does_not_pad_the_rest_and_is_not_lost():
    paths = [f"scene/{index}" for index in range(20_000)] + ["x" * 100_000]
    arrays = path_arrays(paths)
    assert arrays["paths"].nbytes < 70e6
    assert arrays["paths"][:-1].tolist() == paths[:-1]
    assert json.loads(str(arrays["long_paths"])) == {"20000": paths[-1]}
    assert path_arrays(paths[-9:])["paths"].tolist() == paths[-9:]


def test_arrays_come_back(tmp_path):
    save_arrays(tmp_path / "a.npz", depth=np.array([[1, np.inf]], np.float32), paths=["a/b", "ü"])
    with np.load(tmp_path / "a.npz") as arrays:
        assert arrays["depth"].tolist() == [[1, np.inf]]
        assert arrays["paths"].tolist() == ["a/b", "ü"]


def test_replacing_goes_through_a_link_and_keeps_the_permissions(tmp_path):
    (tmp_path / "real").write_text("old")
    (tmp_path / "real").chmod(0o640)
    (tmp_path / "link").symlink_to("real")
    with atomic_write(tmp_path / "link") as file:
        file.write(b"new")
    assert (tmp_path / "link").is_symlink()
    assert ((tmp_path / "real").read_text(), (tmp_path / "real").stat().st_mode & 0o777) == ("new", 0o640)


def test_the_longest_name_can_be_written(tmp_path):
    name = "a" * (os.pathconf(tmp_path, "PC_NAME_MAX") - 4) + ".png"
    save_image(tmp_path / name, NOISE)
    assert os.listdir(tmp_path) == [name]


def test_a_fresh_name_passes_over_what_is_there(tmp_path):
    (tmp_path / "view-1.png").touch()
    (tmp_path / "view-2.png").symlink_to("gone")
    assert fresh_name("view", ".png", tmp_path) == tmp_path / "view-3.png"
