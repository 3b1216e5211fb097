import errno
import sys
import threading
import tracemalloc
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image, ImageSequence

import raster
from raster.output import animation as animation_module
from raster.output.animation import open_animation

NAMES = ["a.gif", "a.webp", "a.mp4", "%03d.png"]


@pytest.fixture(params=NAMES)
def output(request, tmp_path):
    if request.param.endswith("mp4"):
        pytest.importorskip("imageio_ffmpeg")
    return tmp_path / request.param


def square(step, background=(30, 60, 200, 255)):
    frame = np.full((61, 81, 4), background, np.uint8)
    frame[17:41, 5 + 5 * step : 29 + 5 * step] = 230, 120, 40, 255
    return frame


def write(path, frames, fps=25):
    with open_animation(path, fps) as animation:
        for frame in frames:
            animation.add(frame)


@pytest.mark.parametrize("alpha", [255, 0])
def test_webp_has_every_frame_its_alpha_and_the_right_length(tmp_path, alpha):
    frames = np.array([square(step, (30, 60, 200, alpha)) for step in range(9)])
    write(tmp_path / "a.webp", frames, fps=30)
    with Image.open(tmp_path / "a.webp") as webp:
        read = [(np.asarray(frame.convert("RGBA")), frame.info["duration"]) for frame in ImageSequence.Iterator(webp)]
        assert webp.info["loop"] == 0
    got = np.array([pixels for pixels, _ in read], int)
    assert sum(duration for _, duration in read) == 300
    assert (got[..., 3] == frames[..., 3]).all()
    assert np.abs(got - frames)[frames[..., 3] > 0].mean() < 3


@pytest.mark.parametrize(("fps", "count"), [(91, 40), (100, 34), (120, 41), (1000, 100), (1000, 1)])
def test_webp_frames_are_never_so_short_that_browsers_slow_them(tmp_path, fps, count):
    write(tmp_path / "a.webp", [square(step % 9) for step in range(count)], fps)
    with Image.open(tmp_path / "a.webp") as webp:
        delays = [frame.convert("RGB").info["duration"] for frame in ImageSequence.Iterator(webp)]
    assert min(delays) > 10
    assert sum(delays) == max(11, round(1000 * count / fps))


def test_a_rendered_frame_can_be_added_as_it_is(tmp_path):
    frame = raster.render(raster.Mesh(np.eye(3), [[0, 1, 2]]), size=(20, 10))
    write(tmp_path / "%d.png", [frame])
    assert (np.asarray(Image.open(tmp_path / "0.png").convert("RGBA")) == frame.color).all()


def test_mp4_has_every_frame_in_its_colours_at_an_odd_size(tmp_path):
    ffmpeg = pytest.importorskip("imageio_ffmpeg")
    frames = np.array([square(step) for step in range(9)])
    write(tmp_path / "a.mp4", frames, fps=30)
    about, *raw = ffmpeg.read_frames(str(tmp_path / "a.mp4"))
    got = np.frombuffer(b"".join(raw), np.uint8).reshape(-1, 62, 82, 3).astype(int)
    assert (about["fps"], len(got)) == (30, 9)
    assert np.abs(got[:, :61, :81] - frames[..., :3]).mean() < 4
    assert np.abs(got[:, 61] - (30, 60, 200)).max() < 6


def test_mp4_without_its_extra_names_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    with pytest.raises(ImportError, match="pip install imageio-ffmpeg"):
        write(tmp_path / "a.mp4", [square(0)])


@pytest.mark.parametrize("name", ["f%02d.png", "f%2d.png"])
def test_numbered_frames_are_exact_and_their_folder_is_made(tmp_path, name):
    write(tmp_path / "100%" / name, [square(0), square(1)])
    assert sorted(path.name for path in (tmp_path / "100%").iterdir()) == ["f00.png", "f01.png"]
    assert (np.asarray(Image.open(tmp_path / "100%" / "f01.png").convert("RGBA")) == square(1)).all()


def test_frames_that_an_earlier_run_left_are_named(tmp_path):
    write(tmp_path / "%d.png", [square(0), square(1)])
    with pytest.warns(UserWarning, match="1.png and any after it"):
        write(tmp_path / "%d.png", [square(2)])
    assert (tmp_path / "1.png").exists()


def test_an_interruption_leaves_only_the_earlier_files(output, tmp_path):
    write(output, [square(0)])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(KeyboardInterrupt), open_animation(output, 25, [square(1)]) as animation:
        for step in range(1, 9):
            animation.add(square(step))
        raise KeyboardInterrupt
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_full_disk_leaves_only_the_earlier_files(output, tmp_path):
    resource = pytest.importorskip("resource")
    write(output, [square(0)])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    noise = np.random.default_rng(0).integers(0, 256, (8, 100, 100, 3), np.uint8)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(OSError) as raised:
            write(output, noise)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.errno == errno.EFBIG or "ffmpeg failed" in str(raised.value)
    assert ".part" not in str(raised.value)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_memory_does_not_grow_with_the_frame_count(output):
    frame = np.tile(square(0), (2, 2, 1))

    def peak(count):
        tracemalloc.start()
        write(output, (np.roll(frame, step, axis=1) for step in range(count)))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(130) - peak(30) < 8 * frame.nbytes


def test_the_caller_goes_on_while_a_frame_is_encoded_and_may_reuse_its_array(tmp_path, monkeypatch):
    may_finish, encoded = threading.Event(), []

    @contextmanager
    def held_up(*_):
        yield lambda rgba, periods: encoded.append(may_finish.wait(10) and rgba)

    monkeypatch.setattr(animation_module, "_encoder", held_up)
    frame = square(0)
    with open_animation(tmp_path / "a.gif", 25) as animation:
        animation.add(frame)
        frame[:] = 0
        may_finish.set()
    assert (encoded[0] == square(0)).all()


@pytest.mark.parametrize(
    ("name", "frames", "fps", "message"),
    [
        ("a.avi", [square(0)], 25, "ends in .gif"),
        ("a.gif", [], 25, "at least one frame"),
        ("a.gif", [square(0)], 0, "fps runs from"),
        ("a.gif", [square(0), square(0)[1:]], 25, "first one's shape"),
        ("a.gif", [square(0) / 255], 25, "uint8"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(tmp_path, name, frames, fps, message):
    with pytest.raises(ValueError, match=message):
        write(tmp_path / name, frames, fps)
    assert not list(tmp_path.iterdir())
