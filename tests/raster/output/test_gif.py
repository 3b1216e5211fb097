import itertools

import numpy as np
import pytest
from PIL import Image, ImageSequence

from raster.output.animation import open_animation
from raster.output.dither import CLEAR
from raster.output.lzw import Compressor

BACKGROUND = (30, 33, 40, 255)
DISTINCT = np.array([(*color, 255) for color in itertools.product(range(0, 256, 51), repeat=3)], np.uint8)


def write(path, frames, fps=25, spooled=False):
    with open_animation(path, fps, None if spooled else frames) as animation:
        for frame in frames:
            animation.add(frame)
    return path


def decoded(path):
    with Image.open(path) as gif:
        return np.array([np.asarray(frame.convert("RGBA")) for frame in ImageSequence.Iterator(gif)])


def delays(path):
    with Image.open(path) as gif:
        return [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]


def ball(step, background=BACKGROUND):
    """A shaded ball of many hues that moves with `step`."""
    y, x = np.mgrid[:120, :160]
    across, down = (x - 40 - 9 * step) / 35, (y - 60) / 35
    inside = across**2 + down**2 < 1
    light = np.sqrt(np.maximum(1 - across**2 - down**2, 0))
    hue = 0.55 + 0.45 * np.cos(np.dstack([2 * across + shift for shift in (0, 2, 4)]))
    frame = np.full((120, 160, 4), background, np.uint8)
    frame[inside] = np.dstack([255 * hue * light[..., None], np.full(x.shape, 255)])[inside]
    return frame


@pytest.mark.parametrize("seed", range(24))
def test_distinct_colours_come_back_exactly(tmp_path, seed):
    """Noise fills the code table many times; sizes and unchanged pixels vary where strings and codes end."""
    random = np.random.default_rng(seed)
    shape = (1, 1) if seed == 0 else random.integers(1, 180, 2)
    colors = random.permutation(DISTINCT)[: random.choice([1, 2, 17, 216])]
    frames = [colors[random.integers(len(colors), size=shape)]]
    for share in (0.02, 0, 0.5, 1):
        changes = random.random((*shape, 1)) < share
        frames.append(np.where(changes, colors[random.integers(len(colors), size=shape)], frames[-1]))
    assert (decoded(write(tmp_path / "a.gif", frames, spooled=seed % 2)) == frames).all()


def test_a_second_decoder_agrees_wherever_the_data_ends(tmp_path):
    cv2 = pytest.importorskip("cv2")
    noise = DISTINCT[np.random.default_rng(0).integers(216, size=(1, 4200)), :3]
    for width in (*range(250, 262), *range(766, 780), *range(3975, 4030)):
        path = write(tmp_path / "a.gif", [noise[:, :width]])
        assert (cv2.imread(str(path))[..., ::-1] == noise[:, :width]).all()


@pytest.mark.parametrize("spooled", [False, True])
def test_many_colours_come_back_closely_and_the_background_stays_flat(tmp_path, spooled):
    frames = np.array([ball(step) for step in range(8)])
    got = decoded(write(tmp_path / "a.gif", frames, spooled=spooled))
    assert 10 * np.log10(255**2 / np.mean((got[..., :3] - frames[..., :3].astype(float)) ** 2)) > 38
    assert (got[(frames == BACKGROUND).all(axis=-1)] == BACKGROUND).all()


@pytest.mark.parametrize(("true_grey", "is_either"), [(110, True), (108, False)])
def test_an_entry_stands_in_only_where_it_is_about_as_near_the_true_colour(true_grey, is_either):
    """Greys of 100 and 120 are too far apart for any slack, but equally good for 110."""
    chosen = np.random.default_rng(0).integers(1, 3, (100, 100), np.uint8)
    pixels = (np.where(chosen == 1, true_grey, 220 - true_grey) * 0x010101).astype(np.uint32)
    compressor = Compressor()
    compressor.use_palette(np.repeat(np.uint8([[0], [100], [120]]), 3, axis=1))
    shown, below = chosen.copy(), np.full_like(chosen, CLEAR)
    exact = compressor.image_data(shown, pixels, np.zeros_like(chosen), below)
    assert (shown == chosen).all()
    loose = compressor.image_data(shown, pixels, np.full_like(chosen, 200), below)
    assert len(loose) < len(exact) / 2 if is_either else loose == exact
    assert set(shown.ravel()) <= {1, 2}


def test_a_colour_that_the_previews_missed_still_shows(tmp_path):
    flash = ball(0)
    flash[:9, :9] = 0, 255, 0, 255
    with open_animation(tmp_path / "a.gif", 25, [ball(0)]) as animation:
        animation.add(ball(0))
        animation.add(flash)
    assert (decoded(tmp_path / "a.gif")[1, :9, :9] == (0, 255, 0, 255)).all()


def test_what_does_not_move_does_not_flicker(tmp_path):
    frames = np.array([np.vstack([ball(0), ball(step)]) for step in range(6)])
    got = decoded(write(tmp_path / "a.gif", frames))
    assert (got[:, :120] == got[0, :120]).all()


def test_a_ramp_does_not_band_when_the_palette_is_crowded(tmp_path):
    frame = np.random.default_rng(0).integers(0, 256, (64, 1024, 3), np.uint8)
    frame[:16] = (np.arange(1024) // 4)[:, None]
    ramp = decoded(write(tmp_path / "a.gif", [frame]))[0, :16, :, :3]
    means = ramp.reshape(16, 256, 4, 3).mean(axis=(0, 2, 3))
    assert len(np.unique(ramp.reshape(-1, 3), axis=0)) < 40
    assert len(np.unique(means.round())) > 120
    assert np.abs(means - np.arange(256)).mean() < 1.5


@pytest.mark.parametrize("holes", ["yyyy", "ynny", "nyny"])
def test_transparency_leaves_no_trails(tmp_path, holes):
    frames = np.array([ball(step, (0, 0, 0, 0) if hole == "y" else BACKGROUND) for step, hole in enumerate(holes)])
    assert (decoded(write(tmp_path / "a.gif", frames))[..., 3] == frames[..., 3]).all()


def test_a_shadow_becomes_a_pattern_of_its_own_strength_and_a_soft_edge_stays_solid(tmp_path):
    frame = np.zeros((40, 40, 4), np.uint8)
    frame[:16, :, 3], frame[30, :, 3], frame[31:, :, 3] = 64, 140, 255
    alpha = decoded(write(tmp_path / "a.gif", [frame]))[0, ..., 3]
    assert alpha[:16].mean() == 255 / 4
    assert (alpha[16:30].max(), alpha[30:].min()) == (0, 255)


@pytest.mark.parametrize("fps", [0.5, 7, 12.5, 24, 25, 29.97, 30, 49, 50, 51, 60, 100, 144, 1000])
@pytest.mark.parametrize("count", [31, 100])
def test_the_length_is_right_at_any_rate(tmp_path, fps, count):
    frames = [DISTINCT[None, [step]] for step in range(count)]
    path = write(tmp_path / "a.gif", frames, fps)
    times = delays(path)
    assert abs(sum(times) - 1000 * count / fps) <= 5.001
    assert min(times) >= 20
    assert len(times) == count or fps > 50
    starts = np.cumsum([0, *times[:-1]])
    steps = (decoded(path)[:, 0] == DISTINCT).all(axis=2).argmax(axis=1)
    assert np.abs(starts - steps * 1000 / fps).max() <= (5.001 if fps <= 50 else 20)


def test_a_held_frame_lasts_its_periods_and_the_gif_loops(tmp_path):
    with open_animation(tmp_path / "a.gif", 25) as animation:
        animation.add(ball(0), periods=3)
        animation.add(ball(1))
    assert delays(tmp_path / "a.gif") == [120, 40]
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.info["loop"] == 0
