"""Sections, against shapes whose cuts are known."""

import numpy as np
import pytest

import raster
from raster.camera.transforms import rotate, scale, translate
from raster.errors import ModelWarning
from tests.raster.pipeline.scenes import FRONT, cast, scene_of, square

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
SIDES = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
FLAT = {"size": (200, 200), "shading": "unlit", "samples": 1}


def corners(half=0.5, centre=0):
    return (np.indices((2, 2, 2)).reshape(3, 8).T * 2.0 - 1) * half + centre


def box(half=0.5, centre=0, color=RED, sides=SIDES, **material):
    return raster.Mesh(corners(half, centre), sides, material=raster.Material(color, **material))


def ball(rows=40, radius=0.8):
    polar, around = np.meshgrid(np.linspace(0, np.pi, rows + 1), np.arange(2 * rows) * np.pi / rows, indexing="ij")
    points = np.stack([np.sin(polar) * np.sin(around), np.cos(polar), np.sin(polar) * np.cos(around)], axis=-1)
    index = np.arange(polar.size).reshape(polar.shape)
    beside = np.roll(index, -1, axis=1)
    return radius * points.reshape(-1, 3), np.stack([index[:-1], index[1:], beside[1:], beside[:-1]], -1).reshape(-1, 4)


def cut(scene, section="z=0", camera=FRONT, **options):
    return raster.render(scene, camera, section=section, **FLAT | options)


def on_plane(frame, z=0):
    return abs(frame.depth - (5 - z)) < 1e-4


def test_a_cap_has_its_solids_colour_id_and_the_planes_depth_and_normal():
    frame = cut(scene_of(box(0.1, (0.8, 0.8, -1)), box(color=GREEN)), "z=0.25")
    cap = on_plane(frame, 0.25)
    assert cap.sum() == 100 * 100 == cap[50:150, 50:150].sum()
    assert (frame.color[cap, :3] == GREEN).all()
    assert (frame.ids[cap] == 1).all()
    assert (frame.triangles[cap] == -1).all()
    assert np.allclose(frame.normals[cap], (0, 0, 1), atol=2e-3)
    assert frame.inspect(100, 100).position[2] == pytest.approx(0.25, abs=1e-4)


@pytest.mark.parametrize(
    ("section", "columns"),
    [
        ("x", (70, 120)),
        ("-x", (120, 170)),
        ("X = 0.1", (70, 110)),
        ("-x=0.1", (110, 170)),
        ("x=30%", (70, 100)),
        ("-x=30%", (100, 170)),
        ("-2,0,0=-1", (150, 170)),
        (((0.5, 9, 9), (3, 0, 0)), (70, 150)),
    ],
)
def test_which_side_is_kept(section, columns):
    shown = np.flatnonzero((cut(box(centre=(0.2, 0, 0)), section).ids >= 0).any(axis=0))
    assert (shown[0], shown[-1] + 1) == columns


@pytest.mark.parametrize("section", ["w", "z=", "z=high", "0,0,0=1", "1,0=2", "z=nan", 3, (1, 0, 0)])
def test_a_bad_plane_is_refused(section):
    with pytest.raises(ValueError, match="section: expected"):
        raster.Renderer(section=section)


@pytest.mark.parametrize("eye", [(2, 1.5, 3), (-3, 0.4, 1), (0.5, -2, -3), (0.9, 0.8, 0.7)])
def test_an_oblique_cut_matches_rays_through_the_same_half_spaces(eye):
    normal, size = np.array([0.5, 0.6, 0.62]), (300, 200)
    camera = raster.Camera.perspective(eye, (0, 0, 0), fov=40)
    frame = cut(box(), "0.5,0.6,0.62=0.1", camera, size=size)
    y, x = np.indices(size[::-1]) + 0.5
    rays = camera.unproject(np.column_stack([x.ravel(), y.ravel()]), np.ones(x.size), size) - eye
    normals, offsets = np.vstack([np.eye(3), -np.eye(3), normal]), np.array([0.5] * 6 + [0.1])
    times = (offsets - normals @ eye) / (rates := rays @ normals.T)
    enters, leaves = np.where(rates < 0, times, -np.inf).max(axis=1), np.where(rates > 0, times, np.inf).min(axis=1)
    is_clear = abs(leaves - enters) > 0.01
    expected = np.where(enters < leaves, enters, np.inf)
    assert np.allclose(frame.depth.ravel()[is_clear], expected[is_clear], atol=1e-3)


def test_a_cut_face_keeps_its_texture_and_its_number():
    mesh = square(texture=np.random.default_rng(0).random((8, 8, 3)))
    whole, half = cut(mesh, ""), cut(mesh, "1,1,0=0.005")
    kept = np.subtract(*np.indices((200, 200))) >= 0
    assert ((half.ids >= 0) == kept).all()
    assert (half.color[kept] == whole.color[kept]).all()
    assert (half.triangles[kept] == whole.triangles[kept]).all()


@pytest.mark.parametrize("order", [1, -1])
def test_nested_and_overlapping_parts_each_show_and_the_smaller_wins(order):
    parts = [box(0.6), box(0.2, 0, GREEN), box(0.3, (0.6, 0.1, 0), BLUE)]
    colors = cut(scene_of(*parts[::order])).color[..., :3]
    areas = [(colors == color).all(axis=2).sum() for color in (RED, GREEN, BLUE)]
    assert areas == [120**2 - 40**2 - 30 * 60, 40**2, 60**2]


def test_crossing_edges_are_followed():
    turned = scene_of(box())
    turned.add(box(0.45, color=GREEN), rotate(45, (0, 0, 1)))
    y, x = (np.indices((200, 200)) - 99.5) / 100
    inner, outer = abs(x) + abs(y) < 0.45 * 2**0.5, np.maximum(abs(x), abs(y)) < 0.5
    assert (cut(turned).ids == np.where(inner, 1, np.where(outer, 0, -1))).all()


def test_in_one_mesh_a_cavity_stays_open_and_overlapping_shells_merge():
    vertices = np.vstack([corners(0.6), corners(0.2), corners(0.3, (0.6, 0, 0))])
    frame = cut(raster.Mesh(vertices, np.vstack([SIDES, SIDES[:, ::-1] + 8, SIDES + 16])))
    assert on_plane(frame).sum() == 120**2 - 40**2 + 30 * 60
    assert frame.depth[100, 100] == pytest.approx(5.2)


@pytest.mark.parametrize("fault", ["none", "holes", "reversed", "inside out", "unwelded", "mirrored"])
def test_a_flawed_solid_is_still_capped(fault):
    (vertices, quads), rng, scene = ball(), np.random.default_rng(1), raster.Scene()
    chosen = rng.random(len(quads)) < 0.1
    quads = quads[~chosen] if fault == "holes" else quads[:, ::-1] if fault == "inside out" else quads
    quads = np.where(chosen[:, None], quads[:, ::-1], quads) if fault == "reversed" else quads
    if fault == "unwelded":
        vertices = vertices[quads.ravel()] + rng.normal(0, 1e-5, (quads.size, 3))
        quads = np.arange(quads.size).reshape(-1, 4)
    material = raster.Material(double_sided=fault != "mirrored")
    scene.add(raster.Mesh(vertices, quads, material=material), scale(-1 if fault == "mirrored" else 1, 1, 1))
    assert on_plane(cut(scene, "z=0.3"), 0.3).sum() == pytest.approx(np.pi * (0.64 - 0.09) * 100**2, rel=0.01)


@pytest.mark.parametrize("wall", range(4))
def test_one_reversed_wall_does_not_fill_a_cavity(wall):
    inner = SIDES[:, ::-1] + 8
    inner[wall] = SIDES[wall] + 8
    frame = cut(raster.Mesh(np.vstack([corners(0.6), corners(0.2)]), np.vstack([SIDES, inner])))
    assert on_plane(frame).sum() == 120**2 - 40**2


def test_a_solid_in_several_meshes_has_one_cap():
    frame = cut(scene_of(box(sides=SIDES[:1]), box(color=GREEN, sides=SIDES[1:])))
    assert on_plane(frame).sum() == (frame.ids == 1).sum() == 100**2


def test_a_sheet_and_a_room_have_no_cap():
    assert not on_plane(cut(box(sides=SIDES[1:]))).any()
    assert not on_plane(cut(box(sides=SIDES[:, ::-1], double_sided=False))).any()


def test_loose_leaves_have_no_cap():
    leaves = raster.Mesh(np.random.default_rng(0).normal(0, 0.4, (3000, 3)), np.arange(3000).reshape(-1, 3))
    frame = cut(leaves)
    assert (frame.triangles[frame.ids >= 0] >= 0).all()


def test_a_plane_on_a_face_shows_one_surface():
    frame = cut(scene_of(box(), box(0.2, (0.7, 0.7, 0.7))), "z=0.5")
    assert on_plane(frame, 0.5).sum() == (frame.ids >= 0).sum() == 100**2


def test_a_cap_takes_the_colour_of_a_texture_or_of_faces():
    image = np.array([[RED, BLUE]], np.uint8)
    textured = raster.Mesh(
        corners(0.3, -0.3 * np.eye(3)[0]), SIDES, uv=[[0.8, 0.5]] * 8, material=raster.Material(texture=image)
    )
    painted = raster.Mesh(corners(0.2, (0.5, 0, 0)), SIDES, face_colors=[GREEN] * 6)
    assert cut(scene_of(textured, painted)).color[100, [70, 150], :3].tolist() == [list(BLUE), list(GREEN)]


def test_a_clear_part_has_a_clear_cap():
    scene = scene_of(box(color=(1, 0, 0, 0.5)), square(-2, color=BLUE))
    red, _, blue, _ = cut(scene).color[100, 100]
    assert 100 < blue < red


def test_lines_and_points_are_cut():
    along = np.linspace(-0.895, 0.905, 19)
    points = raster.Mesh(np.column_stack([along, along * 0 + 0.505, along * 0]))
    line = raster.Mesh([[0.9, -0.505, 0], [-0.9, -0.505, 0], [0.9, -0.705, 0]], [[0, 1], [1, 2]])
    ids = cut(scene_of(points, line), "x=0.25", point_size=1).ids
    assert np.flatnonzero((ids == 0).any(axis=0)).tolist() == list(range(10, 125, 10))
    assert np.flatnonzero(ids[150] == 1)[[0, -1]] == pytest.approx([10, 124], abs=1)
    assert not (ids[:, 127:] >= 0).any()


def test_edges_are_drawn_on_faces_and_not_on_a_cap():
    plain, edged = (cut(box(), "z=0", edges=edges).color for edges in (False, True))
    assert (plain == edged)[52:148, 52:148].all()
    assert (cut(box(), "x=0").color != cut(box(), "x=0", edges=True).color).any()


def test_picks_follow_it():
    scene = scene_of(box(), box(0.1, (0, 0, 2)))
    (hit,) = raster.pick(scene, FRONT, (200, 200), (100, 100), section="z=0.2")
    assert (hit.id, hit.triangle, hit.position[2]) == (0, -1, pytest.approx(0.2, abs=1e-4))


def test_the_halo_follows_it():
    scene, renderer = scene_of(box()), raster.Renderer(**FLAT, section="x=0", background="black")
    picture = renderer.render(scene, FRONT, halo=(scene.root_edge, scene.root.edges[0])).color
    assert picture[..., :3].any(axis=2).sum() == 110 * 55


def test_what_is_removed_casts_no_shadow():
    lights = [raster.Light((1, 0, 1))]
    scene, options = (
        scene_of(square(-1), box(0.2, (1.5, 0, 0.5)), lights=lights),
        {"shading": "smooth", "shadows": True},
    )
    lit, shaded = (cut(scene, section, **options).color[100, 100, 0] for section in ("z=0", "z=2"))
    assert lit == cut(scene, "z=0", **options).color[20, 100, 0] > shaded + 50


def test_a_dense_cut_has_no_cracks_and_is_the_same_on_any_threads():
    camera, mesh = raster.Camera.perspective((1, 1.2, 2.5), (0, 0, 0), fov=40), raster.Mesh(*ball(150))
    one, many = (cut(mesh, "z=0.1", camera, size=(900, 700), shading="smooth", threads=count) for count in (1, 5))
    assert (one.color == many.color).all()
    seen = one.ids >= 0
    assert (np.diff(seen.astype(int), axis=1) == 1).sum(axis=1).max() == 1
    assert np.allclose(one.normals[seen & (one.triangles < 0)], camera.axes[:, 2], atol=0.01)


def test_a_scan_of_open_triangles_matches_a_ray_caster():
    triangles, eye = np.random.default_rng(3).normal(0, 0.6, (6, 3, 3)) + np.arange(6)[:, None, None] * 1e-3, (0, 0, 4)
    scene = raster.Scene()
    for number, each in enumerate(triangles):
        scene.add(raster.Mesh(each - number, [[0, 1, 2]]), translate(number, number, number))
    frame = cut(scene, "z=0.2", raster.Camera.perspective(eye, (0, 0, 0), fov=40))
    assert (frame.ids != cast(triangles, eye, (0, 0, 0), (200, 200), fov=40, near=3.8)[1]).mean() < 1e-3


def test_a_plane_that_leaves_nothing_says_so():
    with pytest.warns(ModelWarning, match="the section z=-3 removes all"):
        cut(box(), "z=-3")
