"""Cut-outs, see-through surfaces, and surfaces that lie on one another."""

import os
import signal
import threading

import numpy as np
import pytest

import raster
from raster.camera.transforms import rotate, translate
from tests.raster.pipeline.optics import assert_light, leaning, light_of
from tests.raster.pipeline.scenes import FRONT, linear, scene_of, square

SAMPLES = pytest.mark.parametrize("samples", [1, 2, 4, 16])
OBLIQUE = [(0, 0), (35, 20), (60, 130), (80, 250), (86, 45)]


def fence(z, color, **more):
    """Solid on its left half, where alpha is past the cutoff."""
    image = np.array([[(1, 1, 1, 0.6), (1, 1, 1, 0.4)]])
    return square(z, color=color, texture=raster.Texture(image, nearest=True), alpha_mode="mask", **more)


def from_aside(scene, angles, **options):
    camera = raster.Camera.perspective(4 * leaning(*angles), (0, 0, 0), up=(0.1, 0.2, 1), fov=40)
    return raster.render(scene, camera, size=96, **{"shading": "unlit", "background": "black"} | options)


@SAMPLES
@pytest.mark.parametrize("pane", [None, 1, -0.5], ids=["alone", "behind a pane", "before a pane"])
def test_a_mask_is_solid_or_absent(samples, pane):
    panes = [] if pane is None else [square(pane, color=(0, 1, 0, 0.25))]
    scene = scene_of(fence(0, "red"), square(-1, color="blue"), *panes)
    frame = raster.render(scene, FRONT, size=(70, 70), samples=samples, shading="unlit")
    assert_light(frame.color[:, :34, :3], (0.75, 0.25, 0) if pane == 1 else (1, 0, 0), 1)
    assert_light(frame.color[:, 36:, :3], (0, 0.25, 0.75) if panes else (0, 0, 1), 1)
    assert frame.depth[9, [9, 60]] == pytest.approx([min(5, 5 - (pane or 0)), 5 - (pane or -1)])


@SAMPLES
@pytest.mark.parametrize(("cutoff", "solid"), [(0, 1), (0.39, 1), (0.5, 0.5), (0.61, 0), (1.5, 0)])
def test_the_cutoff_decides_what_is_left(samples, cutoff, solid):
    scene = scene_of(fence(0, "red", alpha_cutoff=cutoff), square(-1, color="blue"))
    assert light_of(raster.render(scene, FRONT, size=16, samples=samples, shading="unlit"))[..., 0].mean() == solid


@SAMPLES
def test_a_deep_stack_of_masks_shows_the_first_that_is_solid(samples):
    holes = [fence(-number / 100, "red", alpha_cutoff=0.9) for number in range(80)]
    scene = scene_of(*holes, fence(-1, "lime"), square(-2, color="blue"))
    color = raster.render(scene, FRONT, size=16, samples=samples, shading="unlit").color
    assert color[8, [3, 12], :3].tolist() == [[0, 255, 0], [0, 0, 255]]


def test_a_mask_casts_the_shadow_of_what_is_left():
    scene = scene_of(square(specular=0), lights=[raster.Light(leaning(45, 90))])
    scene.add(fence(0, "red"), translate(0, 2, 2))
    color = raster.render(scene, FRONT, size=32, shadows=True, ambient=0).color
    assert_light(color[16, [8, 24], 0], [0, 0.5**0.5])


def panes(count, alpha):
    colors = np.random.default_rng(0).integers(0, 256, (count, 3))
    order = np.random.default_rng(1).permutation(count)
    return colors, scene_of(*(square(-at / count, color=(*colors[at] / 255, alpha)) for at in order))


@SAMPLES
def test_500_panes_overflow_the_lists_and_still_blend_in_order(samples):
    colors, scene = panes(500, 0.01)
    frame = raster.render(scene, FRONT, size=(70, 20), samples=samples, shading="unlit", background="white")
    assert_light(frame.color[2:-2, 27:43, :3], 0.01 * 0.99 ** np.arange(500) @ linear(colors) + 0.99**500, 1)


@SAMPLES
@pytest.mark.parametrize("way", [1, -1], ids=["near to far", "far to near"])
@pytest.mark.parametrize("half", [1, 0.03], ids=["large", "tiny"])
def test_the_panes_of_one_mesh_blend_in_order_however_it_lists_them(samples, way, half):
    colors = np.random.default_rng(0).integers(0, 256, (150, 3))
    vertices = np.vstack([square(-at / 150, half).vertices for at in range(150)])
    faces, tints = np.arange(600).reshape(-1, 4)[::way], np.column_stack([colors, [8] * 150])[::way]
    color = raster.render(
        raster.Mesh(vertices, faces, face_colors=tints),
        FRONT,
        size=65,
        samples=samples,
        shading="unlit",
        background="black",
    ).color
    assert_light(color[32, 32, :3], 8 / 255 * (247 / 255) ** np.arange(150) @ linear(colors), 1)


@pytest.mark.skipif(os.name != "posix", reason="needs a signal that a process can send itself")
def test_ctrl_c_stops_a_slow_frame_part_of_the_way():
    scene = panes(500, 0.004)[1]
    renderer = raster.Renderer(1024, samples=16, shading="unlit", background="black")
    raster.render(scene, FRONT, size=8, samples=16, shading="unlit")
    frame = renderer.render(scene_of(square(half=0.01)), FRONT)
    color, finished = frame.color, threading.Event()

    def interrupt_once_begun():
        while not (finished.wait(0.005) or color[::32, ::32, 0][:8].any()):
            pass
        if not finished.is_set():
            os.kill(os.getpid(), signal.SIGINT)

    watcher = threading.Thread(target=interrupt_once_begun)
    watcher.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            renderer.render(scene, FRONT, out=frame)
    finally:
        finished.set()
        watcher.join()
    assert (color[..., 0] > 0).mean() < 0.9


@pytest.mark.parametrize("angles", OBLIQUE)
@pytest.mark.parametrize("alpha", [1, 0.5])
def test_a_decal_in_the_plane_of_its_wall_shows_whole(angles, alpha):
    wall, decal = square(color="blue"), square(0, 0.4, (0.13, 0.21), color=(1, 0, 0, alpha))
    turn = rotate(17, (1, 2, 3))
    scenes = raster.Scene(), raster.Scene()
    for scene, meshes in zip(scenes, ([decal], [wall, decal]), strict=True):
        for mesh in meshes:
            scene.add(mesh, turn)
    alone, on_wall = (from_aside(scene, angles).color[..., 0].astype(int) for scene in scenes)
    assert alone.any()
    assert np.abs(alone - on_wall).max() <= 1


@pytest.mark.parametrize("angles", OBLIQUE)
@pytest.mark.parametrize("side", [1, -1])
def test_of_faces_back_to_back_the_one_that_faces_the_eye_shows(angles, side):
    front = square(color="red")
    back = raster.Mesh(front.vertices, [[3, 2, 1, 0]], material=raster.Material(color="blue"))
    for meshes in ((front, back), (back, front)):
        color = from_aside(scene_of(*meshes), (angles[0] if side > 0 else 180 - angles[0], angles[1])).color
        assert color[..., 1 - side].any()
        assert not color[..., 1 + side].any()


@pytest.mark.parametrize("angles", [*OBLIQUE[:3], (72, 250)])
@pytest.mark.parametrize("faces", [[[0, 1], [1, 2]], None], ids=["lines", "points"])
def test_lines_and_points_on_a_surface_show_whole_and_those_behind_it_do_not(angles, faces):
    places, red = np.array([(-0.6, -0.3, 0), (0.5, 0.1, 0), (0, 0.6, 0)]), raster.Material(color="red")
    marks, floor = raster.Mesh(places, faces, material=red), square(half=3, color="blue")
    alone, on_top, under = (
        from_aside(scene_of(*meshes), angles, point_size=4).color[..., 0].astype(int)
        for meshes in ([marks], [marks, floor], [marks.with_vertices(places - (0, 0, 0.3)), floor])
    )
    assert linear(on_top).sum() > 0.95 * linear(alone).sum() > 0
    assert not under.any()


@pytest.mark.parametrize("faces", [[[0, 1]], None], ids=["lines", "points"])
def test_lines_and_points_on_a_surface_have_its_depth(faces):
    marks = raster.Mesh([(0, 0, 0), (0.5, 0, 0)], faces)
    frame = raster.render(scene_of(marks, square()), FRONT, size=17, point_size=4, line_width=4)
    assert (frame.ids[8, 8], frame.depth[8, 8]) == (0, pytest.approx(5))
