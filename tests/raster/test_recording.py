import base64
import os

import numpy as np
import pytest
from PIL import Image, ImageSequence

import raster
from raster.camera.motions import Pose
from raster.camera.transforms import translate
from raster.scene.clips import Channel, Clip
from raster.scene.primitives import cube
from viewer.paths import MODELS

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


@pytest.fixture
def hopper():
    """A cube that is far to one side for only an instant of its clip, which starts late."""
    scene = raster.Scene()
    node = scene.add(cube())
    places = [[0, 0, 0], [0, 1, 0], [9, 0, 0], [0, 2, 0], [0, 0, 0]]
    scene.clips = [Clip("hop", [Channel(node, "translation", [1, 1.3, 1.35, 1.4, 1.7], places)])]
    return scene


def delays_of(recording):
    with Image.open(recording.path) as image:
        return [frame.convert("RGB").info["duration"] for frame in ImageSequence.Iterator(image)]


@pytest.mark.parametrize(
    ("settings", "frames", "milliseconds"),
    [
        ({}, 18, 700),
        ({"frames": 7}, 7, 700),
        ({"fps": 10}, 7, 700),
        ({"frames": 14, "fps": 10}, 14, 1400),
        ({"motion": "orbit", "fps": 4}, 14, 3500),
        ({"clip": None, "frames": 5}, 5, 200),
    ],
)
def test_a_clip_plays_a_whole_number_of_times_at_its_true_speed(hopper, tmp_path, settings, frames, milliseconds):
    delays = delays_of(raster.record(hopper, tmp_path / "a.webp", size=(32, 24), **settings))
    assert (len(delays), sum(delays)) == (frames, milliseconds)


def test_a_clips_frames_are_its_poses_and_leave_out_its_end(hopper, tmp_path):
    camera = raster.Camera.perspective((4, 3, 30), (4, 0, 0))
    frames = frames_of(hopper, tmp_path, 4, camera=camera)
    assert hopper.bounds()[1].tolist() == [0.5] * 3
    for step, frame in enumerate(frames):
        hopper.pose(0, 1 + 0.7 * step / 4)
        assert (frame == raster.render(hopper, camera, size=SIZE).color).all()


@pytest.mark.parametrize("motion", [None, "orbit", "spin", "dolly-zoom"])
@pytest.mark.parametrize("ground", [False, True])
def test_no_frame_of_a_clip_is_cut_off(hopper, tmp_path, motion, ground):
    settings = {"motion": motion, "fps": 20, "ground": ground, "background": "transparent"}
    alpha = frames_of(hopper, tmp_path, 14, **settings)[..., 3]
    assert (alpha == 255).any(axis=(1, 2)).all()
    assert max(alpha[:, [0, -1]].max(), alpha[:, :, [0, -1]].max()) < 3


def test_a_clip_that_moves_only_a_camera_plays_only_through_that_camera(plank, tmp_path):
    tripod = plank.add(None, translate(101, 100, 120))
    tripod.camera, plank.viewpoints = raster.Camera.perspective((0, 0, 0), (0, 0, -1)), [tripod]
    plank.clips = [Clip("pan", [Channel(tripod, "translation", [0, 1], [[101, 100, 120], [103, 100, 120]])])]
    assert (frames_of(plank, tmp_path, 2) == frames_of(plank, tmp_path, 2, clip=None)).all()
    frames = frames_of(plank, tmp_path, 2, camera=plank.cameras[0])
    plank.pose(0, 0.5)
    assert (frames[1] == raster.render(plank, plank.cameras[0], size=SIZE).color).all()


def test_a_function_is_called_in_order_with_seconds(tmp_path):
    times, mesh = [], cube()

    def shrinking(seconds):
        times.append(seconds)
        return mesh.with_vertices(mesh.vertices * (1 - seconds))

    assert delays_of(raster.record(shrinking, tmp_path / "a.gif", frames=4, fps=5, size=SIZE)) == [200] * 4
    assert times == [0, 0.2, 0.4, 0.6]
    areas = (frames_of(shrinking, tmp_path, 3, fps=4, background="transparent")[..., 3] > 0).sum(axis=(1, 2))
    assert areas[0] > 1.5 * areas[1] > 2.2 * areas[2]


@pytest.mark.parametrize("kind", [list, iter, np.array, lambda all_: map(Image.fromarray, all_)])
def test_any_iterable_of_pictures(tmp_path, kind):
    pictures = list(np.random.default_rng(0).integers(0, 256, (3, 8, 9, 4), np.uint8))
    assert raster.record(kind(pictures), tmp_path / "%d.png").frames == 3
    assert (np.asarray(Image.open(tmp_path / "2.png")) == pictures[2]).all()


def test_a_list_of_meshes_is_framed_whole(tmp_path):
    meshes = [cube().with_vertices(cube().vertices * size) for size in (1, 4)]
    alpha = frames_of(meshes, tmp_path, 2, background="transparent")[..., 3]
    assert not alpha[:, [0, -1]].any()
    assert alpha[1].sum() > 9 * alpha[0].sum() > 0


def test_an_iterable_of_paths_is_still_one_scene(tmp_path):
    paths = (MODELS / name for name in ("cube.dat", "pyramid.dat"))
    assert raster.record(paths, tmp_path / "a.gif", frames=3, size=SIZE).frames == 3


def test_a_recording_does_not_replace_a_file_of_its_model(tmp_path):
    (tmp_path / "m.obj").write_text("mtllib m.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1\n")
    (tmp_path / "m.mtl").write_text("newmtl a\nmap_Kd t.gif\n")
    Image.new("RGB", (2, 2), "red").save(texture := tmp_path / "t.gif")
    before = texture.read_bytes()
    with pytest.raises(ValueError, match="would replace an input"):
        raster.record(tmp_path / "m.obj", texture, frames=2, size=16)
    assert texture.read_bytes() == before
