import io
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import raster
from benchmarks.meshes import torus_knot
from raster.camera.transforms import rotate, translate
from tests.raster.pipeline.scenes import FRONT, scene_of, square


@pytest.fixture
def cart():
    scene, wheel = raster.Scene(), square(half=0.2)
    body = scene.add(None, name="cart")
    body.add(square(-1, half=0.9), name="frame")
    for x in (-0.5, 0.5):
        body.add(wheel, translate(x, 0, 0), name="wheel")
    return scene


def test_ids_lead_to_paths_and_masks(cart):
    frame = raster.render(cart, FRONT, size=(20, 20))
    assert frame.ids[10, [0, 5, 10, 15]].tolist() == [-1, 1, 0, 2]
    assert list(frame.paths) == [("scene", "cart", "frame"), *[("scene", "cart", "wheel")] * 2]
    assert (frame.mask("wheel") == (frame.ids > 0)).all()
    assert (frame.mask("cart") == (frame.ids >= 0)).all()
    with pytest.raises(KeyError, match="did you mean 'wheel'"):
        frame.mask("wheels")
    with pytest.raises(IndexError, match="background"):
        frame.paths[-1]


def test_a_frame_keeps_its_moment_and_out_takes_the_next(cart):
    renderer = raster.Renderer((20, 20), outputs=("color",))
    frame = renderer.render(cart, FRONT)
    pixels = frame.color
    cart.find("frame").transform = translate(0, 0, 2)
    assert frame.depth[10, 10] == pytest.approx(6)
    assert renderer.render(cart, FRONT, out=frame) is frame
    assert frame.color is pixels
    assert frame.depth[10, 10] == pytest.approx(4)
    with pytest.raises(ValueError, match="size"):
        raster.Renderer((9, 9)).render(cart, out=frame)


def test_hiding_a_node_keeps_the_others_ids(cart):
    cart.find("cart").edges[1].visible = False
    assert raster.render(cart, FRONT, size=(20, 20)).ids[10, [5, 15]].tolist() == [0, 2]


def test_a_pick_lists_each_instance_nearest_first(cart):
    hits = raster.pick(cart, FRONT, (100, 100), (75, 50))
    assert [(hit.id, hit.path[-1], round(hit.depth, 4)) for hit in hits] == [(2, "wheel", 5), (0, "frame", 6)]
    assert hits[0].position == pytest.approx((0.51, -0.01, 0), abs=1e-4)
    assert [len(raster.pick(cart, FRONT, (100, 100), (x, 50))) for x in (-9, 3, 4, 63, 64)] == [0, 0, 1, 1, 2]


def test_a_pick_finds_lines_points_and_deep_stacks():
    strokes = raster.Mesh([[0, 0, 2]]), raster.Mesh([[-1, 0, 1], [1, 0, 1]], [[0, 1]])
    scene = scene_of(*strokes, *(square(-z) for z in range(40)))
    assert [hit.id for hit in raster.pick(scene, FRONT, (100, 100), (50, 50))] == list(range(42))


def test_interpolation_is_on_the_surface_or_on_the_screen():
    mesh, camera, size = square(), raster.Camera.perspective((1.5, 0.2, 1), (0, 0, 0), fov=80), (60, 40)
    frame = raster.render(scene_of(mesh), camera, size=size)
    y, x = np.nonzero(frame.ids == 0)
    centres = np.column_stack([x, y]) + 0.5
    assert camera.project(frame.interpolate(mesh, mesh.vertices)[y, x], size) == pytest.approx(centres)
    assert frame.interpolate(mesh, camera.project(mesh.vertices, size), perspective=False)[y, x] == pytest.approx(
        centres
    )
    report = frame.inspect(x[9], y[9])
    assert report.barycentrics @ mesh.vertices[mesh.faces[report.triangle]] == pytest.approx(report.position, abs=1e-3)
    assert "scene / mesh_0" in str(report)
    assert frame.inspect(0, 0) is None


def test_opencv_cameras_agree_with_opencv(tmp_path):
    cv2 = pytest.importorskip("cv2")
    rng, size = np.random.default_rng(0), (320, 240)
    K = np.array([[410.0, 0, 131.25], [0, 377, 140.5], [0, 0, 1]])
    for _ in range(5):
        turn, shift = rng.normal(size=3), (*rng.normal(size=2) * 0.3, 12.0)
        pose = np.column_stack([cv2.Rodrigues(turn)[0], shift])
        camera, mesh = raster.Camera.opencv(K, pose, size), torus_knot(800)
        expected = cv2.projectPoints(mesh.vertices.astype(float), turn, shift, K, None)[0][:, 0]
        assert camera.project(mesh.vertices) - 0.5 == pytest.approx(expected, abs=1e-6)
        frame = raster.render(scene_of(mesh), camera)
        y, x = np.nonzero(frame.ids == 0)
        in_camera = np.linalg.solve(K, [x, y, np.ones_like(x)]).T * frame.depth[y, x, None]
        on_mesh = frame.interpolate(mesh, mesh.vertices)[y, x] @ pose[:, :3].T + shift
        assert np.quantile(abs(in_camera - on_mesh), 0.99) < 1e-3
    frame.save(tmp_path / "a.npz")
    saved = np.load(tmp_path / "a.npz")
    assert saved["K"] == pytest.approx(K)
    assert saved["world_to_camera"][:3] == pytest.approx(pose)
    assert (saved["depth"] == frame.depth).all()
    assert saved["paths"].tolist() == ["scene/mesh_0"]
    with pytest.raises(ValueError, match="calibrated"):
        raster.render(scene_of(mesh), camera, size=(64, 64))


def test_a_frame_shows_in_jupyter(cart):
    frame = raster.render(cart, size=(30, 20))
    assert (np.asarray(Image.open(io.BytesIO(frame._repr_png_()))) == frame.color[..., :3]).all()


def turned(scene, degrees):
    camera = raster.Camera.perspective(rotate(degrees, (0, 1, 0))[:3, 2] * 15, (0, 0, 0))
    return raster.render(scene, camera, size=(400, 300), shadows=True).color.tobytes()


def test_threads_may_share_a_fresh_scene():
    scene = scene_of(torus_knot(20_000))
    with ThreadPoolExecutor(6) as pool:
        pictures = list(pool.map(lambda degrees: turned(scene, degrees), range(0, 360, 15)))
    assert pictures == [turned(pickle.loads(pickle.dumps(scene)), degrees) for degrees in range(0, 360, 15)]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_workers_render_after_their_parent_has():
    scene = scene_of(torus_knot(2000))
    expected = turned(scene, 10)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.starmap_async(turned, [(scene, 10)] * 4).get(120) == [expected] * 4


def test_depth_that_has_been_read_is_kept_up_to_date(cart):
    renderer = raster.Renderer((20, 20))
    frame = renderer.render(cart, FRONT)
    depth, ids = frame.depth, frame.ids
    renderer.render(cart, FRONT.moved((0, 0, 7), (0, 0, 0)), out=frame)
    assert (frame.depth is depth, frame.ids is ids, depth[10, 15]) == (True, True, pytest.approx(7))


def test_wrong_arguments_are_named(cart):
    with pytest.raises(TypeError, match=r"expected a Camera.*not str"):
        raster.render(cart, "a.png")
    with pytest.raises(TypeError, match="expected a Scene"):
        raster.pick("cart.obj", None, (8, 8), (0, 0))
    with pytest.raises(TypeError, match="earlier Frame"):
        raster.Renderer().render(cart, out=np.zeros((600, 800, 4)))
    with pytest.raises(ValueError, match="past the limit"):
        raster.render(cart, raster.Camera.perspective((0, 0, 1e60), (0, 0, 0)))
