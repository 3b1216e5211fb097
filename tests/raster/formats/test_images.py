import gc
import io
import pickle
import struct
import weakref
import zlib

import numpy as np
import pytest
from PIL import Image, ImageFile

from raster import FormatError, ModelWarning
from tests.raster.formats import writers as w

NOISE = np.random.default_rng(0).integers(0, 256, (64, 64, 3))


@pytest.fixture
def texture(opened):
    def loaded(data, model="a.obj", **more):
        contents, library = w.textured("a.png")[model]
        return w.meshes(opened(model, contents, library | {"a.png": data}, **more))[0].material.texture

    return loaded


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


@pytest.mark.parametrize("model", w.textured(""))
@pytest.mark.parametrize(("kind", "channels"), [("PNG", 3), ("PNG", 4), ("JPEG", 3)])
def test_loading_decodes_nothing(texture, monkeypatch, model, kind, channels):
    data, decoded = w.image(np.full((1, 2, channels), 200), kind), []
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda image: decoded.append(image))
    made = texture(data, model)
    assert made.picture.size == (16, 8) and (channels == 4 or not made.has_alpha)
    assert not decoded


def test_pixels_are_neither_kept_nor_pickled(texture):
    made = texture(w.image(zoom=200))
    pixels = made.picture.decode()
    assert made.picture.decode() is pixels and not pixels.flags.writeable
    watched = weakref.ref(pixels)
    del pixels
    gc.collect()
    assert watched() is None
    assert made.image[-1, 0, :3].tolist() == w.BLUE and len(packed := pickle.dumps(made)) < 9_000
    assert np.array_equal(pickle.loads(packed).image, made.image)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "BMP", "TGA", "WEBP"])
def test_an_image_that_is_cut_short_is_left_out_as_the_model_loads(texture, kind):
    data = w.image(NOISE, kind, zoom=1)
    assert texture(data[: len(data) // 2], warns=["is damaged"]) is None


def test_a_png_with_changed_bytes_is_left_out(texture):
    data = w.image(NOISE, zoom=2)
    assert texture(data[:41] + bytes(999) + data[1040:], warns=["is damaged"]) is None


def test_damage_that_only_decoding_shows_is_a_warning_then(texture):
    made = texture(w.image()[:33] + chunk(b"IDAT", b"not deflate") + chunk(b"IEND", b""))
    with pytest.warns(ModelWarning, match="a.obj: the texture 'a.png' is left out"):
        assert (made.picture.decode((1, 2, 3, 4)) == (1, 2, 3, 4)).all()


@pytest.mark.parametrize("kind", [b"zTXt", b"iCCP"])
@pytest.mark.parametrize("place", [33, -12])
def test_megabytes_of_metadata_do_not_refuse_a_png(texture, kind, place):
    data = w.image()
    data = data[:place] + chunk(kind, b"history\0\0" + zlib.compress(bytes(3 << 20))) + data[place:]
    assert texture(data).image[0, 0, :3].tolist() == w.RED


def test_a_png_with_no_end_mark_shows(texture):
    assert texture(w.image()[:-12]).image[0, 0, :3].tolist() == w.RED


@pytest.mark.parametrize(("mode", "clear"), [("P", 0), ("L", 0), ("RGB", (0, 0, 0))])
def test_a_png_may_name_its_clear_colour(texture, mode, clear):
    Image.new(mode, (2, 2)).save(stream := io.BytesIO(), "PNG", transparency=clear)
    assert texture(stream.getvalue()).has_alpha


def test_a_tall_image_is_whole(texture):
    tall = np.random.default_rng(0).integers(0, 256, (700, 500, 3))
    assert np.array_equal(texture(w.image(tall, "BMP", zoom=1)).image[..., :3], tall)


def test_a_ktx_image_is_named_for_what_it_is(texture):
    assert texture(b"\xabKTX 20\xbb\r\n\x1a\n", warns=["KTX images cannot be decoded"]) is None


def test_a_side_past_the_limit_refuses_the_model(texture):
    with pytest.raises(FormatError, match="16385×1, past the limit"):
        texture(w.image(np.zeros((1, 16_385)), zoom=1))
