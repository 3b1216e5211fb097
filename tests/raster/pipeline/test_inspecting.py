"""Exploded and isolated views, x-ray, outlines, the print view and the halo's ghost."""

import subprocess
import sys

import numpy as np
import pytest

import raster
from raster.camera.transforms import rotate, scale
from raster.errors import ModelWarning
from raster.pipeline.effects.overhangs import overhanging_share
from tests.raster.pipeline.scenes import FRONT, linear, scene_of, square
from tests.raster.pipeline.test_section import FLAT, SIDES, ball, box, corners


def named(**meshes):
    scene = raster.Scene()
    for name, mesh in meshes.items():
        scene.add(mesh, name=name)
    return scene


def test_exploding_by_one_doubles_each_distance_from_the_centre():
    scene = named(a=box(0.1, (10, 0, 0)), b=box(0.1, (14, 2, 0)), c=box(0.5, (11, 1, 0)))
    shown = raster.Renderer(explode=1).shown(scene)
    assert np.allclose([shown.bounds(name).mean(axis=0) for name in "abc"], [(8, -1, 0), (16, 3, 0), (10, 1, 0)])
    assert np.allclose(scene.bounds("a").mean(axis=0), (10, 0, 0))


def test_ids_and_picks_follow_an_explosion_and_the_default_view_holds_it():
    scene = named(left=box(0.1, (-0.2, 0, 0)), right=box(0.1, (0.2, 0, 0)))
    assert np.flatnonzero(raster.render(scene, FRONT, explode=2, **FLAT).ids[100] == 1)[[0, -1]].tolist() == [150, 169]
    assert [hit.path[-1] for hit in raster.pick(scene, FRONT, (200, 200), (160, 100), explode=2)] == ["right"]
    ids = raster.render(scene, explode=5, **FLAT).ids
    assert set(np.unique(ids[1:-1, 1:-1])) == {-1, 0, 1}
    assert (ids[:, [0, -1]] == -1).all()


def test_a_part_in_several_materials_stays_together():
    scene, halves = named(far=box(0.1, (5, 0, 0))), [box(sides=SIDES[:1]), box(sides=SIDES[1:])]
    for half in halves:
        half.name = "part"
    scene.add(raster.Node("part", children=[raster.Node("", half) for half in halves]))
    assert np.allclose(np.ptp(raster.Renderer(explode=1).shown(scene).bounds("part"), axis=0), 1)


@pytest.mark.parametrize(
    ("names", "ids"),
    [("rod", [2]), ("PISTON", [0, 1]), ("piston*2, rod", [1, 2]), (["rod", "a,b"], [2, 4]), ("a,b", [4])],
)
def test_isolating_by_name(names, ids):
    labels = ["Piston_1", "Piston_2", "rod", "rod end", "a,b"]
    scene = named(**{name: box(0.1, (at * 0.3 - 0.6, 0, 0)) for at, name in enumerate(labels)})
    assert np.unique(raster.render(scene, FRONT, isolate=names, **FLAT).ids)[1:].tolist() == ids


def test_what_is_isolated_is_framed_and_a_wrong_name_is_corrected():
    scene = named(housing=box(10), piston=box(0.1))
    assert (raster.render(scene, isolate="piston", **FLAT).ids == 1).mean() > 0.3
    with pytest.raises(ValueError, match="did you mean 'piston'"):
        raster.render(scene, isolate="pistin")


def test_a_turned_root_takes_the_plane_and_the_parts_with_it():
    shown = raster.Renderer(explode=1, section="x=0.4").shown(scene_of(box(0.1, (-0.2, 0, 0)), box(0.1, (0.2, 0, 0))))
    turned = shown.moved(shown.root_edge, rotate(90, (0, 0, 1)))
    assert (raster.render(turned, FRONT, **FLAT).ids == np.rot90(raster.render(shown, FRONT, **FLAT).ids)).all()


def test_xray_adds_up_every_layer_and_leaves_depth_alone():
    scene = scene_of(box(0.8, color="white", double_sided=False), box(0.2, color="white"))
    frame = raster.render(scene, FRONT, size=200, shading="xray", background="black", outputs=("color", "depth"))
    two, four = 1 - linear(frame.color[100, [40, 100], 2]) / 0.95
    assert two < 0.99
    assert four == pytest.approx(two**2, abs=0.003)
    assert frame.depth[100, 100] == pytest.approx(4.2)


def ink(mesh, camera=FRONT, **options):
    style = {"size": 200, "shading": "unlit", "background": "white", "line_width": 2, "samples": 16}
    return 1 - linear(raster.render(mesh, camera, outlines=True, **style | options).color[..., 0])


def test_a_box_has_nine_edges_in_sight_and_no_diagonals():
    camera = raster.Camera.orthographic((3, 3, 3), (0, 0, 0), height=2)
    cover = ink(box(color="white"), camera)
    assert cover.sum() == pytest.approx((3 + 6 * 1.6) * (2 / 3) ** 0.5 * 100 * 2, rel=0.04)
    assert ((cover > 0.2) & (cover < 0.8)).sum() > 200


def test_a_ball_has_its_silhouette_and_nothing_else():
    mesh = raster.Mesh(*ball(), material=raster.Material("white"))
    radii = np.hypot(*(np.indices((200, 200)) - 99.5))
    for camera, radius in ((FRONT, 80), (raster.Camera.perspective((1, 2, 2), (0, 0, 0), fov=40), 76)):
        cover = ink(mesh, camera)
        assert not cover[abs(radii - radius) > 2.5].any()
        assert 1.7 < cover.sum() / (2 * np.pi * radius) < 3.4


def test_outlines_follow_a_section_and_leave_ids_alone():
    mesh = box(color="white")
    cover = ink(mesh, section="x=0")
    assert cover[100].nonzero()[0][[0, -1]].tolist() == [48, 100]
    assert not cover[:, 103:].any()
    options = {**FLAT, "outputs": ("color", "ids")}
    assert (raster.render(mesh, FRONT, outlines=True, **options).ids == raster.render(mesh, FRONT, **options).ids).all()


def hues(scene, eye=(0, 0, 5), **options):
    """How many pixels the print view gives each of its colours."""
    camera = raster.Camera.orthographic(eye, (0, 0, 0), height=2)
    frame = raster.render(scene, camera, **FLAT | {"shading": "print", "background": "black"} | options)
    red, green, blue = frame.color[..., :3].transpose(2, 0, 1) * 1.0
    return {
        "open": int((red > 3 * np.maximum(green, blue)).sum()),
        "non-manifold": int((np.minimum(red, blue) > 3 * green).sum()),
        "reversed": int(((blue > 1.5 * green) & (green > 1.5 * red)).sum()),
        "overhang": int(((red > 1.2 * green) & (green > 2 * blue)).sum()),
        "bed": int((green > 1.4 * np.maximum(red, blue)).sum()),
    }


def only(counts):
    return {name: count for name, count in counts.items() if count}


def test_the_print_view_marks_each_defect_and_nothing_on_a_sound_part():
    assert only(hues(box())) == {}
    assert only(hues(box(sides=SIDES[:5]))) == {"open": pytest.approx(400 * 3, rel=0.05)}
    assert only(hues(box(sides=[*SIDES[:5], SIDES[5, ::-1]], double_sided=False))) == {"reversed": 100**2}
    touching = raster.Mesh(
        np.vstack([corners(0.25, (-0.25, 0, -0.25)), corners(0.25, (0.25, 0, 0.25))]), [*SIDES, *SIDES + 8]
    )
    assert only(hues(touching, (-3, 0, 3))) == {"non-manifold": pytest.approx(50 * 3, rel=0.1)}


@pytest.mark.parametrize("limit", [30, 45, 60])
def test_a_balls_overhang_is_the_cap_past_the_limit(limit):
    counts = hues(raster.Mesh(*ball(60)), (0, -5, 1e-3), overhang=limit)
    assert counts["overhang"] + counts["bed"] == pytest.approx(np.pi * (80 * np.cos(np.radians(limit))) ** 2, rel=0.02)


def test_the_share_that_overhangs_does_not_depend_on_winding_or_a_mirror():
    (vertices, quads), scene = ball(60), raster.Scene()
    quads[-1000:] = quads[-1000:, ::-1]
    assert overhanging_share(scene_of(raster.Mesh(vertices, quads)).flat(), (0, 1, 0), 30) == pytest.approx(
        0.25, abs=0.005
    )
    scene.add(box(), scale(-1, 1, 1))
    assert overhanging_share(scene.flat(), (0, 1, 0), 45) == 0


def test_the_legend_is_drawn_unless_it_is_declined():
    bare, full = (raster.render(box(), shading="print", color_bar=bar).color for bar in (False, None))
    rows, columns = np.nonzero((bare != full).any(axis=2))
    assert rows.max() < 100
    assert columns.min() > 600


def test_one_part_cannot_explode_and_says_so():
    with pytest.warns(ModelWarning, match="nothing comes apart"):
        raster.render(box(), explode=1, size=8)


def test_what_lies_on_the_bed_is_no_overhang():
    table = scene_of(box(0.2, (0, -0.5, 0)), box((0.6, 0.1, 0.6), (0, -0.2, 0)))
    assert only(hues(table, (0, -5, 1e-4))) == {"bed": 40**2, "overhang": 120**2 - 40**2}
    table.up = "-y"
    assert only(hues(table, (0, -5, 1e-4))) == {}


@pytest.mark.parametrize("color", ["white", "black", "grey"])
def test_a_hidden_part_is_plain_to_see_behind_any_colour(color):
    scene, renderer = scene_of(box(0.2), box(0.8, color=color)), raster.Renderer(200, shading="unlit")
    picture = renderer.render(scene, FRONT, halo=(scene.root_edge, scene.root.edges[0])).color.astype(int)
    change = abs(picture - renderer.render(scene, FRONT).color).max(axis=2)
    assert (change > 70).sum() == (change > 0).sum() == 44**2


def test_a_white_part_is_tinted():
    scene = scene_of(box(color="white"))
    picture = raster.Renderer(**FLAT).render(scene, FRONT, halo=(scene.root_edge, scene.root.edges[0])).color
    assert picture[100, 100, 2] < 200 < picture[100, 100, 0]


@pytest.mark.parametrize("options", [{}, {"background": "red:blue"}, {"grid": True}, {"outputs": "depth"}])
def test_a_picture_that_culling_empties_says_so(options):
    behind = raster.Camera.orthographic((0, 1, -5), (0, 0, 0), height=3)
    with pytest.warns(ModelWarning, match="seen from behind and was culled"):
        raster.render(square(double_sided=False), behind, size=64, **options)


@pytest.mark.filterwarnings("error")
def test_a_speck_or_a_look_elsewhere_is_not_remarked_on():
    raster.render(square(half=0.01, centre=(0.03, 0.03), double_sided=False), FRONT, size=200)
    raster.render(square(centre=(9, 9), double_sided=False), FRONT, size=200)


def test_a_plain_picture_imports_none_of_it():
    program = (
        "import raster, sys; raster.render(raster.Mesh([[0,0,0],[1,0,0],[0,1,0]], [[0,1,2]])); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert "raster.pipeline.draw" in modules
    assert not [word for word in ("section", "arranging", "outlines", "defects", "inspection") if f".{word}" in modules]
