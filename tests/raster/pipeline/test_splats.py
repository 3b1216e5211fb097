import pickle

import numpy as np
import pytest

import raster
from raster.camera.transforms import rotate, scale, translate
from raster.pipeline.primitives.splats import cull
from raster.scene.splats import Splats
from tests.raster.formats.splat_writers import random_splats
from tests.raster.pipeline.scenes import FRONT, scene_of, square
from tests.raster.pipeline.splat_reference import splat

SIZE, STILL = (141, 75), np.eye(4)
EYE = raster.Camera.perspective((1, 1.5, 3), (0, 0, 0), fov=45)
CAMERAS = {
    "outside": EYE,
    "inside": raster.Camera.perspective((0.2, 0, 0.3), (1, 0.2, -1), fov=70),
    "clipped": raster.Camera.perspective((0, 0, 3), (0, 0, 0), fov=45, near=2.5, far=3.2),
    "orthographic": raster.Camera.orthographic((3, -2, -4), (0, 0, 0), height=2.5),
}


def psnr(picture, expected):
    return -10 * np.log10(np.mean((picture[..., :3] / 255 - expected.clip(0, 1)) ** 2) + 1e-12)


def balls(*rows, size=0.3, opacity=1.0):
    """Each row is a centre and a tint."""
    centres, tints = zip(*rows, strict=True)
    return Splats(centres, np.full((len(rows), 3), size), [(0, 0, 0, 1)] * len(rows), tints, [opacity] * len(rows))


def middle(scene, **options):
    return raster.render(scene, FRONT, size=(65, 65), **{"background": "black", **options}).color[32, 32]


@pytest.mark.parametrize(("camera", "terms"), list(zip(CAMERAS, (15, 8, 0, 3), strict=True)))
def test_colour_depth_and_numbers_match_the_reference(camera, terms):
    splats, camera = random_splats(700, terms), CAMERAS[camera]
    frame = raster.render(scene_of(splats), camera, size=SIZE, background="1,0.5,0.2")
    color, clear, depth, ids, numbers = splat([(splats, STILL)], camera, SIZE)
    assert psnr(frame.color, color + clear[..., None] * (1, 0.5, 0.2)) > 48
    same = frame.triangles == numbers
    assert same.mean() > 0.97 and (frame.ids == ids)[same].all() and np.allclose(frame.depth[same], depth[same], 1e-4)


def test_a_crowd_is_blended_in_rounds_and_the_same_on_any_threads():
    splats, size = random_splats(9000, 0, size=0.07), (60, 70)
    color = splat([(splats, STILL)], EYE, size)[0]
    assert psnr(raster.render(scene_of(splats), EYE, size=size, background="black").color, color) > 48
    scenes = {threads: pickle.loads(pickle.dumps(scene_of(splats))) for threads in (1, 2, 5)}
    frames = [raster.render(scene, EYE, size=(500, 400), threads=threads) for threads, scene in scenes.items()]
    assert len({frame.color.tobytes() + frame.depth.tobytes() for frame in frames}) == 1


def test_a_draft_thins_out_only_what_crowds_a_pixel():
    scene = scene_of(random_splats(60_000, 0, size=0.02))
    (small, small_draft), (large, large_draft) = (
        [raster.render(scene, EYE, size=(side, side), draft=draft) for draft in (False, True)] for side in (30, 400)
    )
    assert (
        small_draft.triangles_drawn < small.triangles_drawn / 2 and large_draft.triangles_drawn == large.triangles_drawn
    )
    assert (
        psnr(small_draft.color, small.color[..., :3] / 255) > 20
        and psnr(large_draft.color, large.color[..., :3] / 255) > 30
    )


def test_instances_are_sorted_together_under_any_transform():
    first, second = random_splats(250), random_splats(200, 3, size=0.03, seed=1, antialiased=True)
    placed = [
        (first, translate(0.3, 0, 0) @ rotate(70, (1, 2, 0)) @ scale(1, -0.5, 1.3)),
        (second, STILL),
        (first, scale(0.6)),
    ]
    scene = raster.Scene()
    for splats, transform in placed:
        scene.add(splats, transform)
    frame = raster.render(scene, EYE, size=SIZE, background="transparent")
    color, clear, _, ids, _ = splat(placed, EYE, SIZE)
    assert psnr(frame.color[..., :3] * (frame.color[..., 3:] / 255), np.minimum(color, 1 - clear[..., None])) > 48
    assert np.abs(frame.color[..., 3] / 255 - (1 - clear)).max() < 0.02 and (frame.ids == ids).mean() > 0.99


@pytest.mark.parametrize("samples", [1, 4])
def test_splats_mix_with_a_surface_by_depth(samples):
    splats, camera = random_splats(500), raster.Camera.perspective((0, 0, 3), (0, 0, 0), fov=45)
    wall, options = square(0.1, 0.7, color=(0.2, 0.8, 0.4), unlit=True), {"size": SIZE, "samples": samples}
    bare = raster.render(scene_of(wall), camera, background="black", **options)
    frame = raster.render(scene_of(splats, wall), camera, background="black", outputs=("color", "ids"), **options)
    color, clear, depth, _, _ = splat([(splats, STILL)], camera, SIZE, bare.depth)
    assert psnr(frame.color, color + clear[..., None] * bare.color[..., :3] / 255) > (48 if samples == 1 else 38)
    assert np.isclose(frame.depth, np.minimum(depth, bare.depth), 1e-4).mean() > 0.98
    assert set(frame.ids[bare.ids == 0].tolist()) == {0, 1}


def test_splats_show_through_what_is_clear():
    ball = balls(((0, 0, -1), (1, 0, 0)))
    tinted = square(color=(0, 0, 1, 0.5), alpha_mode="blend", unlit=True)
    assert np.allclose(middle(scene_of(ball, tinted)), (127, 0, 127, 255), atol=4)
    red, green, _, _ = middle(scene_of(ball, square(color=(1, 1, 1), transmission=1, metallic=0, roughness=0)))
    assert red > 200 > 100 > green


def test_creases_behind_splats_are_not_darkened():
    steps = [square(0, 1), square(0.05, 0.5, (0.52, 0))]
    assert (middle(scene_of(*steps), ao=True) < middle(scene_of(*steps))).any()
    assert middle(scene_of(*steps, balls(((0, 0, 1), (1, 1, 1)))), ao=True).min() > 250


def test_a_pick_finds_hidden_splats_too():
    scene = scene_of(balls(((3, 0, 0), (1, 1, 1)), ((0, 0, -1), (1, 0, 0))), square(), balls(((0, 0, 1), (0, 1, 0))))
    hits = raster.pick(scene, FRONT, (200, 100), (105, 50))
    assert [(hit.id, round(hit.depth, 3)) for hit in hits] == [(2, 4), (1, 5), (0, 6)] and hits[2].triangle == 1
    assert [hit.id for hit in raster.pick(scene, FRONT, (200, 100), (140, 50))] == [1]


def test_the_halo_and_the_diagrams_show_the_solid_part():
    scene = scene_of(balls(((0, 0, 0), (0, 0, 0))))
    edges = raster.pick(scene, FRONT, (65, 65), (32, 32))[0].edges
    plain, marked = (raster.Renderer((99, 99)).render(scene, FRONT, halo=halo) for halo in (None, edges))
    is_lighter = marked.color[..., 0] > plain.color[..., 0]
    assert is_lighter.sum() / (plain.ids == 0).sum() == pytest.approx(1.1**2, abs=0.04)
    for shading in ("ids", "normals", "depth"):
        assert (middle(scene, shading=shading) == middle(scene_of(square()), shading=shading)).all()
    assert np.allclose(plain.normals[49, 49], (0, 0, 1))


def test_splats_cast_a_shadow_on_the_ground():
    frame = raster.render(scene_of(random_splats(2000)), size=(99, 99), ground=True, background="white")
    bare = raster.render(scene_of(random_splats(2000)), frame.camera, size=(99, 99), background="white")
    assert (frame.color[..., 0] < bare.color[..., 0] - 20.0)[bare.color[..., 0] == 255].sum() > 100


def test_floaters_count_in_the_bounds_but_not_in_the_framing():
    given = random_splats(3000)
    centres = np.vstack([given.vertices[400:], given.vertices[:400] * 500])
    scene = scene_of(Splats(centres, given.scales, given.rotations, given.tints, given.opacities))
    assert scene.bounds().max() > 400 and (raster.render(scene, size=(99, 99)).ids == 0).mean() > 0.25
    lone = raster.render(scene_of(balls(((5, 5, 5), (1, 1, 1)), size=40)), size=(99, 99)).ids == 0
    assert 0.1 < lone.mean() < 0.6


@pytest.mark.parametrize(("size", "offset"), [(1e-15, 0), (1e15, 0), (1, 1e9)])
def test_any_size_and_offset_look_alike(size, offset):
    given = random_splats(300)
    centres = given.vertices.astype(float) * size + offset
    moved = Splats(centres, given.scales * size, given.rotations, given.tints, given.opacities, given.harmonics)
    first, second = (raster.render(scene_of(splats), size=SIZE).color for splats in (given, moved))
    assert psnr(first, second[..., :3] / 255) > 50


def test_moved_and_recoloured_splats_are_drawn_anew():
    ball = balls(((0, 0, 0), (1, 0, 0)))
    assert middle(scene_of(ball))[0] > 250 and middle(scene_of(ball.with_vertices([(9, 0, 0)])))[0] == 0
    assert middle(scene_of(ball.with_colors([(0, 255, 0)]))).tolist() == middle(scene_of(ball))[[1, 0, 2, 3]].tolist()


@pytest.mark.parametrize("seed", range(6))
def test_wild_numbers_draw_without_fault(seed):
    rng, given = np.random.default_rng(seed), random_splats(1500, seed=seed)
    arrays = [
        getattr(given, name).copy() for name in ("vertices", "scales", "rotations", "tints", "opacities", "harmonics")
    ]
    for array in arrays:
        array.flat[rng.integers(array.size, size=40)] = rng.choice(
            [np.nan, np.inf, -np.inf, 0, -1, 1e30, 1e9, 1e4, 1e-30], 40
        )
    scene = scene_of(Splats(*arrays, antialiased=seed % 2, quiet=True))
    scene.add(given, scale(0, 1, seed % 2))
    for camera in (None, *CAMERAS.values()):
        frame = raster.render(scene, camera, size=SIZE)
        assert not np.isnan(frame.depth).any() and frame.triangles.max() < 1500 and (frame.color[..., 3] == 255).all()


def test_too_many_splats_are_refused(monkeypatch):
    monkeypatch.setattr(cull, "MOST_SPLATS", 150)
    with pytest.raises(ValueError, match="200 splats, past the limit"):
        raster.render(scene_of(*[random_splats(100)] * 2))


def test_a_section_drops_the_splats_beyond_it():
    scene = raster.Scene()
    scene.add(balls(((0, 0, 0), (1, 0, 0)), ((0, 0, 1), (0, 1, 0))), translate(0, 0, 2))
    assert middle(scene)[1] > 250 and middle(scene, section="z=2.5")[:3] == pytest.approx((255, 0, 0), abs=3)
