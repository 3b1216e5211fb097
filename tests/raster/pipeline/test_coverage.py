import numpy as np
import pytest

import raster
from benchmarks.meshes import torus, torus_knot
from raster.camera.transforms import rotate, scale, translate
from tests.raster.pipeline.scenes import FRONT, cast, scene_of, square


def random_triangles(rng):
    """Tiny, middling, sliver and huge ones, some through the near plane and behind the eye."""
    sizes = np.repeat([0.03, 0.15, 0.8, 3, 3000], [25, 15, 8, 3, 1])
    triangles = rng.uniform(-1.5, 1.5, (len(sizes), 1, 3)) + rng.normal(size=(len(sizes), 3, 3)) * sizes[:, None, None]
    slivers = rng.uniform(-3, 3, (8, 3, 3))
    slivers[:, 2] = (slivers[:, 0] + slivers[:, 1]) / 2 + rng.normal(size=(8, 3)) * 0.01
    triangles[-1] -= triangles[-1].mean(axis=0) - rng.uniform(-2, 2, 3)
    return np.concatenate([triangles, slivers]).astype(np.float32).astype(float)


def distance_to_edges(corners, point):
    starts, sides = corners - point, np.roll(corners, 1, axis=0) - corners
    along = np.clip(-(starts * sides).sum(axis=1) / (sides * sides).sum(axis=1), 0, 1)
    return np.linalg.norm(starts + sides * along[:, None], axis=1).min()


@pytest.mark.parametrize("seed", range(12))
def test_coverage_and_depth_match_a_ray_caster(seed):
    rng = np.random.default_rng(seed)
    triangles, size, eye = random_triangles(rng), (141, 71), rng.normal(size=3) * 1.5
    lens, near = {"height": 4.0} if seed % 3 == 0 else {"fov": rng.uniform(30, 110)}, 0.3 if seed % 2 else None
    camera = (raster.Camera.perspective if "fov" in lens else raster.Camera.orthographic)(
        eye, (0, 0, 0), near=near, **lens
    )
    mesh = raster.Mesh(triangles.reshape(-1, 3), np.arange(triangles.size // 3).reshape(-1, 3))
    frame = raster.render(scene_of(mesh), camera, size=size)
    # Snapping moves a vertex by up to 1/512 of a pixel, so only what holds a little way round a sample counts.
    offsets = [(0, 0), (0.02, 0.02), (-0.02, 0.02), (0.02, -0.02), (-0.02, -0.02)]
    depths, nearest = np.array(
        [cast(triangles, eye, (0, 0, 0), size, near=near or 0, offset=o, **lens) for o in offsets]
    ).swapaxes(0, 1)
    is_clear = (nearest == nearest[0]).all(axis=0)
    # A sliver seen edge on can pass between those rays. Its edge must then run through the sample.
    for y, x in np.argwhere(is_clear & (frame.triangles != nearest[0])):
        assert frame.triangles[y, x] >= 0
        drawn = triangles[frame.triangles[y, x]]
        # Or two triangles cross there, at depths that float32 cannot tell apart across the huge one.
        is_tie = abs(cast([drawn], eye, (0, 0, 0), size, **lens)[0][y, x] - depths[0][y, x]) < 2**-22 * np.ptp(
            triangles
        )
        assert is_tie or distance_to_edges(camera.project(drawn, size), (x + 0.5, y + 0.5)) < 1 / 256
        is_clear[y, x] = False
    assert is_clear.mean() > 0.95
    covered = is_clear & (nearest[0] >= 0)
    # The last term is the rounding of the huge triangle's corners to float32.
    slack = np.ptp(depths[:, covered], axis=0) + 2e-5 * depths[0][covered] + 1e-3
    assert (abs(frame.depth[covered] - depths[0][covered]) <= slack).all()
    assert np.isinf(frame.depth[is_clear & ~covered]).all()


@pytest.mark.parametrize("triangles", [300, 6000, 200_000])
@pytest.mark.parametrize("samples", [1, 2, 4, 16])
def test_a_closed_mesh_never_leaks(triangles, samples):
    rng, scene = np.random.default_rng(triangles), scene_of(torus_knot(triangles))
    for _ in range(4):
        camera = raster.Camera.perspective(
            rng.uniform(-0.1, 0.1, 3) + np.array([3, 0, 0]), rng.normal(size=3) * 9, fov=rng.uniform(5, 150)
        )
        frame = raster.render(scene, camera, size=(333, 201), samples=samples, background="transparent")
        assert (frame.color[..., 3] == 255).all()
        assert (frame.ids == 0).all()


@pytest.mark.parametrize("cells", [3, 16, 64])
@pytest.mark.parametrize("samples", [1, 2, 4])
def test_no_sample_is_drawn_twice(cells, samples):
    """The vertices lie exactly on pixels' centres, where the fill rule decides. Glass shows a second coat."""
    x, y = (np.indices((cells + 1, cells + 1)) * (192 // cells) - 96 + 0.5) / 64
    corner = np.arange(x.size).reshape(x.shape)[:-1, :-1].ravel()
    faces = corner[:, None] + [0, cells + 1, cells + 2, 1]
    glass = raster.Mesh(np.dstack([x, y, 0 * x]).reshape(-1, 3), faces, material=raster.Material((1, 1, 1, 0.5)))
    alpha = raster.render(scene_of(glass), FRONT, size=(128, 128), samples=samples, background="transparent").color[
        ..., 3
    ]
    assert set(np.unique(alpha)) == {128}


@pytest.mark.parametrize("side", [3, 40])
def test_top_and_left_edges_own_their_samples(side):
    mesh = square(half=side / 64, centre=((side + 1) / 64 - 1, 1 - (side + 1) / 64))
    covered = raster.render(scene_of(mesh), FRONT, size=(64, 64)).ids == 0
    assert covered[:side, :side].all()
    assert covered.sum() == side * side


def test_one_thread_and_many_give_the_same_bytes():
    scene = scene_of(torus_knot(30_000), torus_knot(900, material=raster.Material((1, 0, 0, 0.5))), torus(9, 5))
    options = {"size": (700, 500), "shadows": True, "ground": True, "ao": True, "outputs": raster.options.OUTPUTS}
    one, *others = (raster.render(scene, threads=threads, **options) for threads in (1, 2, 7))
    for other in others:
        for name in raster.options.OUTPUTS:
            assert getattr(one, name).tobytes() == getattr(other, name).tobytes()


@pytest.mark.parametrize(("samples", "error"), [(4, 0.26), (16, 0.13)])
def test_samples_measure_the_covered_area(samples, error):
    mesh = raster.Mesh([[-9, -2.7, 0], [9, -9, 0], [9, 2.7, 0]], [[0, 1, 2]])
    alpha = raster.render(scene_of(mesh), FRONT, size=(32, 32), samples=samples, background="transparent").color[..., 3]
    x, y = (np.indices((32 * 32, 32 * 32))[::-1] + 0.5) / 512 - 1
    area = (-y < 0.3 * x).reshape(32, 32, 32, 32).mean(axis=(1, 3))
    assert abs(alpha / 255 - area).max() < error
    assert len(np.unique(alpha)) > samples // 2


@pytest.mark.parametrize(("size", "offset"), [(1e-20, 0), (1e20, 0), (1, 5e6)])
def test_scale_and_place_do_not_change_the_picture(size, offset):
    knot = torus_knot(2000)
    moved = raster.Mesh(knot.vertices.astype(float) * size + offset, knot.faces, knot.normals)
    by_node = raster.Scene()
    by_node.add(knot, translate(offset, offset, offset) @ scale(size))
    options = {"size": (160, 120), "shadows": True, "ground": True, "ao": True}
    expected = raster.render(scene_of(knot), **options)
    for scene in (scene_of(moved), by_node):
        frame = raster.render(scene, **options)
        assert (abs(frame.color.astype(int) - expected.color) > 3).mean() < 0.002
        assert np.isclose(frame.depth / size, expected.depth, rtol=1e-4).mean() > 0.998


@pytest.mark.parametrize("transform", [np.eye(4), scale(-1, 2, 1), rotate(40, (1, 1, 0)) @ scale(1, 0.2, 3)])
@pytest.mark.parametrize("inside_out", [False, True])
@pytest.mark.parametrize("holed", [False, True])
def test_automatic_culling_never_changes_the_picture(transform, inside_out, holed):
    knot, scene = torus_knot(20_000), raster.Scene()
    scene.add(raster.Mesh(knot.vertices, knot.faces[5000 * holed :, :: -1 if inside_out else 1]), transform)
    automatic, none = (raster.render(scene, size=(200, 150), cull=cull) for cull in ("auto", "none"))
    assert (automatic.triangles != none.triangles).sum() <= 2
    assert (automatic.triangles_drawn < none.triangles_drawn) == (not inside_out and not holed)


def test_back_faces_go_when_asked_even_in_a_mirror():
    behind = FRONT.moved((0, 0, -5), (0, 0, 0))
    for transform in (np.eye(4), scale(-1, 1, 1)):
        for material, cull in (({}, "back"), ({"double_sided": False}, "auto")):
            scene = raster.Scene()
            scene.add(square(**material), transform)
            assert (raster.render(scene, FRONT, size=(8, 8), cull=cull).ids == 0).all()
            with pytest.warns(raster.ModelWarning, match="culled"):
                assert (raster.render(scene, behind, size=(8, 8), cull=cull).ids == -1).all()
            assert (raster.render(scene, behind, size=(8, 8), cull="none").ids == 0).all()


@pytest.mark.parametrize("make", [raster.Camera.perspective, raster.Camera.orthographic])
def test_the_clip_planes_cut(make):
    scene = scene_of(square(4), square(2), square(0))
    shown = [
        raster.render(scene, make((0, 0, 5), (0, 0, 0), **planes), size=(4, 4)).ids[2, 2]
        for planes in ({}, {"near": 2}, {"near": 4}, {"near": 4, "far": 4.9})
    ]
    assert shown == [0, 1, 2, -1]


def test_the_last_of_equal_depths_wins():
    doubled = raster.Mesh([[-9, -9, 0], [9, -9, 0], [0, 9, 0]], [[0, 1, 2], [0, 1, 2]])
    frame = raster.render(scene_of(doubled, doubled), FRONT, size=(8, 8))
    assert (frame.ids == 1).all()
    assert (frame.triangles == 1).all()


def test_lines_are_clipped_and_points_have_their_size():
    line = raster.Mesh([[0, -1, -50], [0, -1, 50]], [[0, 1]])
    frame = raster.render(scene_of(line), raster.Camera.perspective((0, 0, 0), (0, 0, -1), fov=90), size=(101, 100))
    assert (frame.ids[52:, 50] == 0).all()
    assert (frame.ids >= 0).sum() <= 51
    assert frame.depth[75, 50] == pytest.approx(50 / 25.5, rel=0.04)
    point = scene_of(raster.Mesh([[0.01, 0.01, 0]]))
    areas = [(raster.render(point, FRONT, size=(40, 40), point_size=width).ids == 0).sum() for width in (1, 2, 20)]
    assert areas[:2] == [1, 4]
    assert areas[2] == pytest.approx(np.pi * 100, rel=0.03)
