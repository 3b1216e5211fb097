import numpy as np
import pytest
from PIL import Image

from viewer.cli import main

PIXELS = np.random.default_rng(0).integers(256, size=(24, 32, 3), dtype=np.uint8)


@pytest.fixture(autouse=True)
def reference(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(PIXELS).save("reference.png")


def diff(data, *flags):
    with open("mine.ppm", "wb") as file:
        file.write(data)
    return main(["diff", "mine.ppm", "reference.png", *flags])


@pytest.mark.parametrize(
    "data",
    [
        b"P6 32 24 255\r" + PIXELS.tobytes(),
        b"P6\n# mine\n32 24\n255\n" + PIXELS.tobytes() + b"\n",
        b"P3\r\n32 24\r\n4095\r\n" + " ".join(map(str, PIXELS.ravel().astype(int) * 4095 // 255)).encode(),
    ],
)
def test_ppm_files_as_students_write_them_match(data, capsys):
    assert diff(data) == 0
    assert capsys.readouterr().out.startswith("match: 0 of 768 pixels")


def test_a_difference_gives_status_1_its_cause_and_a_picture(capsys):
    assert diff(b"P6 32 24 255\n" + PIXELS[::-1].tobytes(), "-o", "diff.png") == 1
    assert "cause: flipped" in capsys.readouterr().out
    assert Image.open("diff.png").size == (32, 24)


def test_the_tolerance_can_be_set():
    data = b"P6 32 24 255\n" + (PIXELS ^ 4).tobytes()
    assert [diff(data), diff(data, "--tolerance", "4"), diff(data, "--matching", "0")] == [1, 0, 0]


@pytest.mark.parametrize(
    ("data", "flags", "cause"),
    [
        ((b"P6 32 24 255\n" + PIXELS.tobytes()).replace(b"\n", b"\r\n"), (), '"wb"'),
        (b"P6 32 24 255\r\n\r\n" + PIXELS.tobytes()[2:], (), "header"),
        (b"P6 32 24 255\n" + PIXELS.tobytes()[:-50], (), "mine.ppm"),
        (b"P6 99999 99999 255\n", (), "mine.ppm"),
        (b"hello", (), "not a picture"),
        (b"P6 24 32 255\n" + PIXELS.tobytes(), (), "swapped"),
        (b"P6 32 24 255\n" + PIXELS.tobytes(), ("-o", "reference.png"), "replace an input"),
    ],
)
def test_bad_input_gives_status_2_and_one_line(data, flags, cause, capsys):
    assert diff(data, *flags) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
