import base64
import os

import numpy as np
import pytest
from PIL import Image, ImageSequence

import raster
from raster.camera.motions import Pose

SIZE = (96, 72)


@pytest.fixture
def plank():
    """Long across the first view's depth, so that framing only that view would cut it off later."""
    scene = raster.Scene()
    corners = np.array([[0, 0, 0], [4, 0, 6], [0, 1, 0], [1, 0, -0.5]]) + 100
    scene.add(raster.Mesh(corners, [[0, 1, 2], [0, 2, 3], [0, 3, 1], [1, 3, 2]]))
    return scene


def frames_of(scene, folder, frames=12, size=SIZE, **settings):
    raster.record(scene, folder / "%02d.png", frames=frames, size=size, **settings)
    return np.array([np.asarray(Image.open(folder / f"{step:02}.png").convert("RGBA")) for step in range(frames)])


@pytest.mark.parametrize("settings", [{}, {"ellipse": 0.4}, {"motion": "spin"}, {"motion": "dolly-zoom"}])
def test_the_whole_model_stays_in_view_and_no_frame_is_repeated(plank, tmp_path, settings):
    alpha = frames_of(plank, tmp_path, background="transparent", **settings)[..., 3]
    assert alpha.any(axis=(1, 2)).all()
    assert not alpha[:, [0, -1]].any()
    assert not alpha[:, :, [0, -1]].any()
    assert (alpha != np.roll(alpha, 1, axis=0)).any(axis=(1, 2)).all()


@pytest.mark.parametrize("motion", ["orbit", "drive-by", "dolly-zoom", "spin", "path.toml"])
def test_a_given_camera_is_the_first_frame(plank, tmp_path, monkeypatch, motion):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "path.toml").write_text("[[key]]\nturn = 40\n[[key]]\ndistance = 2")
    camera = raster.Camera.perspective((109, 104, 103), (101, 100, 102))
    frames = frames_of(plank, tmp_path, 3, motion=motion, camera=camera)
    assert (frames[0] == raster.render(plank, camera, size=SIZE).color).all()
    assert (frames[1] != frames[0]).any()
    assert (plank.root_edge.transform == np.eye(4)).all()


def test_any_function_is_a_motion(plank, tmp_path):
    def camera_at(t):
        return raster.Camera.perspective((110, 100 + 8 * t, 103), (101, 100, 102))

    frames = frames_of(plank, tmp_path, 2, motion=lambda t: Pose(camera_at(t)))
    assert (frames[1] == raster.render(plank, camera_at(0.5), size=SIZE).color).all()


def test_a_gifs_frames_are_drawn_once_each_and_come_in_order(plank, tmp_path):
    times = []

    def sliding(t):
        times.append(t)
        return Pose(raster.Camera.perspective((115, 100 + 2 * t, 103), (101, 100 + 2 * t, 102)))

    settings = {"motion": sliding, "frames": 20, "size": SIZE, "background": "transparent", "samples": 1}
    with Image.open(raster.record(plank, tmp_path / "a.gif", **settings).path) as gif:
        alpha = [np.asarray(frame.convert("RGBA"))[..., 3] for frame in ImageSequence.Iterator(gif)]
    assert sorted(times) == [step / 20 for step in range(20)]
    assert (alpha == frames_of(plank, tmp_path, **settings)[..., 3]).all()


def test_a_recording_is_a_path_and_shows_in_jupyter(plank, tmp_path):
    steps = []
    recording = raster.record(plank, tmp_path / "a.gif", frames=5, size=SIZE, progress=lambda: steps.append(1))
    assert (os.fspath(recording), len(steps)) == (str(tmp_path / "a.gif"), 5)
    data = base64.b64encode((tmp_path / "a.gif").read_bytes()).decode()
    assert recording._repr_html_() == f'<img src="data:image/gif;base64,{data}">'


@pytest.mark.parametrize("model", ["khronos-copies/DamagedHelmet/DamagedHelmet.glb", "trimesh/fuze.obj"])
def test_a_gif_of_a_textured_model_is_within_38_db_of_the_true_frames(shared, tmp_path, model):
    scene = raster.load(shared / "corpus" / model)
    true = frames_of(scene, tmp_path, 4, size=(800, 600))[..., :3]
    with Image.open(raster.record(scene, tmp_path / "a.gif", frames=4).path) as gif:
        got = np.array([np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)], np.float32)
    assert 10 * np.log10(255**2 / np.mean((got - true) ** 2)) > 38
