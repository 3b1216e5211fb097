import sys

import numpy as np
import pytest

from raster import FormatError
from raster.formats.hdr import read_environment

RGBE = np.random.default_rng(1).integers((3, 3, 3, 120), (256, 256, 256, 140), (9, 200, 4)).astype(np.uint8)
RGBE[:, 50:] = RGBE[:, 49:50]
LIGHT = RGBE[..., :3] * 2.0 ** (RGBE[..., 3:] - 136.0)


def header(line="-Y 9 +X 200", kind="rgbe"):
    return f"#?RADIANCE\n# a remark\nFORMAT=32-bit_rle_{kind}\n\n{line}\n".encode()


def in_runs(row):
    runs = (bytes([50, *channel[:50], 255, channel[50], 128 + 23, channel[50]]) for channel in row.T)
    return bytes([2, 2, 0, 200]) + b"".join(runs)


RUNS = header() + b"".join(map(in_runs, RGBE))


@pytest.fixture
def read(tmp_path):
    def reader(data):
        (tmp_path / "a.hdr").write_bytes(data)
        return read_environment(tmp_path / "a.hdr")

    return reader


@pytest.fixture
def exr(tmp_path):
    library = pytest.importorskip("OpenEXR")

    def written(**channels):
        library.File({}, {name: np.ascontiguousarray(part) for name, part in channels.items()}).write(
            str(tmp_path / "b.exr")
        )
        return (tmp_path / "b.exr").read_bytes()

    return written


@pytest.mark.parametrize(
    "data",
    [
        RUNS,
        header() + RGBE.tobytes(),
        header().replace(b"\n", b"\r\n") + RGBE.tobytes(),
        header() + b"".join(row[:50].tobytes() + bytes([1, 1, 1, 150]) for row in RGBE),
        header("+Y 9 -X 200") + RGBE[::-1, ::-1].tobytes(),
        header("+X 200 +Y 9") + RGBE[::-1].transpose(1, 0, 2).tobytes(),
    ],
    ids=["runs", "flat", "crlf", "old runs", "turned", "columns"],
)
def test_each_encoding_gives_the_same_light(read, data):
    light = read(data)
    assert light.dtype == np.float32 and light.flags.c_contiguous and np.array_equal(light, LIGHT)


def test_xyz_white_is_white(read):
    assert np.allclose(read(header("-Y 1 +X 1", "xyze") + bytes([122, 128, 139, 129])), 1, atol=0.02)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "empty"),
        (b"\x89PNG", "not a Radiance"),
        (header(""), "-Y 512"),
        (RUNS[:-3], "row 9 of 9"),
        (RUNS.replace(bytes([0, 200, 50]), bytes([0, 200, 0])), "row 1 of 9"),
        (header("-Y 0 +X 5"), "no pixels"),
        (header("-Y 99999 +X 99999"), "past the limit of 16384×8192"),
        (header("-Y 8192 +X 16384") + bytes(99), "cut short"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused(read, data, words):
    with pytest.raises(FormatError, match=f"a.hdr: .*{words}"):
        read(data)


def test_exr_is_cleaned_of_what_is_not_light(read, exr):
    given = np.array([[[0.5, 2, 300], [np.nan, -1, np.inf]]], np.float16)
    assert read(exr(RGB=given)).tolist() == [[[0.5, 2, 300], [0, 0, pytest.approx(1e18)]]]
    assert read(exr(Y=given[:, :1, 1])).tolist() == [[[2, 2, 2]]]
    layer = {f"View.Combined.{name}": given[:, :1, place] for place, name in enumerate("RGB")}
    assert read(exr(**layer)).tolist() == [[[0.5, 2, 300]]]


def test_a_bad_exr_is_refused(read, exr, monkeypatch):
    data = exr(RGB=LIGHT.astype(np.float32))
    huge = data.replace(np.int32([199, 8]).tobytes(), np.int32([19_999, 8]).tobytes())
    for bad, words in ((data[:-99], "damaged"), (huge, "past the limit"), (exr(Z=np.float32([[1]])), "only 'Z'")):
        with pytest.raises(FormatError, match=words):
            read(bad)
    monkeypatch.setitem(sys.modules, "OpenEXR", None)
    with pytest.raises(FormatError, match=r"zoetrope\[exr\]"):
        read(data)
