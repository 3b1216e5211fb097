import numpy as np
import pytest
from PIL import Image

import raster
from raster.scene.figures import arrows, axes, boxes, frusta, lines
from raster.scene.primitives import cube

SQUARE = raster.Mesh([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [(0, 1, 2, 3)])
PLAN = raster.Camera.orthographic((0, 0, 5), (0, 0, 0), height=2)
RGB = ["red", "lime", "blue"]


def plan(subject, **options):
    return raster.render(subject, PLAN, **{"size": 51, "shading": "unlit", "color_bar": False} | options).color


def scene_of(*meshes):
    scene = raster.Scene()
    for mesh in meshes:
        scene.add(mesh)
    return scene


def test_values_are_interpolated_before_they_are_mapped():
    assert plan(SQUARE.with_values([0, 1, 1, 0], colormap=RGB))[10, 25].tolist() == [0, 255, 0, 255]
    assert plan(lines([(-1, 0, 0), (1, 0, 0)], width=5).with_values([0, 1], colormap=RGB))[25, 25, 1] == 255
    # Nor are they clipped to the range first.
    beyond = plan(SQUARE.with_values([0, 2, 2, 0], range=(0, 1), colormap=RGB))
    assert beyond[25, 26:, :3].tolist() == [[0, 0, 255]] * 25


def test_meshes_that_are_prepared_together_keep_their_own_maps():
    halves = [SQUARE.vertices * (0.5, 1, 1) + (x, 0, 0) for x in (-0.5, 0.5)]
    maps = [["red", "red"], ["blue", "blue"]]
    meshes = [raster.Mesh(v, SQUARE.faces).with_values(range(4), colormap=m) for v, m in zip(halves, maps, strict=True)]
    assert plan(scene_of(*meshes))[25, [5, 45], :3].tolist() == [[255, 0, 0], [0, 0, 255]]


def test_values_may_be_for_faces_and_replace_the_materials_colour():
    picture = plan(SQUARE.with_material(raster.Material("red")).with_values([3, 7], colormap=["lime", "blue"]))
    assert {tuple(picture[y, x, :3]) for y, x in [(25, 2), (25, 48)]} == {(0, 255, 0), (0, 0, 255)}
    tetrahedron = raster.Mesh(np.eye(4, 3), [(0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0)])
    assert tetrahedron.with_values(range(4), per="face").colors is None


@pytest.mark.parametrize("values", [[np.nan, 0, 1, np.nan], np.ma.masked_equal([9, 0, 1, 9], 9)])
def test_what_has_no_value_is_grey(values):
    assert (plan(SQUARE.with_values(values))[1:-1, 1:-1, :3] == 150).all()


def test_values_for_a_files_vertices_reach_the_copies_at_its_seams():
    text = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nvt 0 0\nvt 1 1\nf 1/1 2/1 3/1\nf 2/2 4/2 3/2\n"
    (mesh,) = raster.load(text, format="obj").flat().meshes
    assert len(mesh.vertices) == 6
    assert (mesh.with_values([0, 1, 2, 3]).values == mesh.vertices @ (1, 2, 0)).all()
    with pytest.raises(ValueError, match=r"each vertex \(6\) or each face \(2\)"):
        mesh.with_values([0, 1, 2])


@pytest.mark.parametrize(
    ("given", "message"),
    [({"colormap": "virids"}, "did you mean 'viridis'"), ({"range": (1, 0)}, "lower first"), ({"range": 3}, "lowest")],
)
def test_a_bad_scale_names_the_cause(given, message):
    with pytest.raises(ValueError, match=message):
        SQUARE.with_values(range(4), **given)


def test_a_bar_runs_from_low_to_high_below_the_model():
    mesh = cube().with_values(cube().vertices[:, 0], colormap=["red", "blue"], label="error")
    frame = raster.render(mesh, size=(400, 300), background="white")
    below = frame.color[np.nonzero(frame.ids >= 0)[0].max() + 3 :, :, :3]
    (_, reds), (_, blues) = (np.nonzero((below == end).all(axis=2)) for end in [(255, 0, 0), (0, 0, 255)])
    assert blues.min() - reds.max() > 200
    bare = raster.render(mesh, frame.camera, size=(400, 300), background="white", color_bar=False).color
    assert (bare != frame.color).any(axis=2)[frame.ids >= 0].sum() == 0
    assert (bare[-len(below) :] == 255).all()


def test_a_bar_shows_the_range_of_the_moment():
    scene = raster.Scene()
    node = scene.add(SQUARE.with_values([0, 1, 1, 0]))
    first = plan(scene, size=300, color_bar=None)
    node.mesh = SQUARE.with_values([0, 8, 8, 0])
    rows = np.nonzero(plan(scene, size=300, color_bar=None) != first)[0]
    assert len(rows) and rows.min() > 260


@pytest.mark.parametrize("width", [1, 2.5, 6, 21])
def test_a_line_is_as_wide_as_asked(width):
    for mesh, option in [(lines([(-1, 0, 0), (1, 0, 0)], width=width), 9), (lines([(-1, 0, 0), (1, 0, 0)]), width)]:
        alpha = plan(mesh, line_width=option, background="transparent", samples=16)[:, 25, 3]
        assert alpha.sum() / 255 == pytest.approx(width, abs=0.15)


def test_a_wide_line_has_round_ends_and_covers_each_pixel_once():
    alpha = plan(lines([(-0.2, 0, 0), (0.2, 0, 0)], "#ffffff80", 20), size=50, background="transparent")[..., 3]
    assert alpha.max() == 128
    assert alpha.sum() / 128 == pytest.approx(10 * 20 + np.pi * 100, rel=0.04)


def test_paths_may_be_ragged_closed_or_broken():
    a, b = np.eye(3), np.array([(0, 0, 0), (1, 1, 1.0)])
    assert lines([a, b], ["red", "blue"]).faces.tolist() == [[0, 1], [1, 2], [3, 4]]
    assert lines(np.array([a, a]), closed=True).faces[[2, 5]].tolist() == [[2, 0], [5, 3]]
    assert len(lines([*b, (np.nan,) * 3, *b]).faces) == 2


def test_arrows_run_from_start_to_tip_and_face_outward():
    mesh = arrows([(1, 2, 3), (0, 0, 0)], [(0, 0, -4), (0, 0, 0)], thickness=0.2, values=[1, 2])
    assert mesh.bounds == pytest.approx(np.array([(0.74, 1.74, -1), (1.26, 2.26, 3)]))
    solid = scene_of(mesh).solidity()
    assert solid.watertight and not solid.reversed_faces
    tips = [axes(2).colors[axes(2).vertices[:, axis].argmax(), :3].argmax() for axis in range(3)]
    assert tips == [0, 1, 2]


def test_a_box_has_twelve_edges_along_the_axes():
    mesh = boxes([(0, 0, 0), (1, 2, 3)])
    assert sorted(np.ptp(mesh.vertices[mesh.faces], axis=1).sum(axis=1)) == [1] * 4 + [2] * 4 + [3] * 4


def test_a_frustum_ends_at_the_corners_of_its_cameras_picture():
    camera = raster.Camera.opencv([[50, 0, 10], [0, 60, 20], [0, 0, 1]], np.eye(4), (64, 48))
    corners = frusta([camera], 2).vertices
    assert camera.project(corners[:4]) == pytest.approx(np.array([(0, 0), (64, 0), (64, 48), (0, 48)]))
    assert (corners[:, 2].min(), corners[:, 2].max()) == (0, 2)


def test_a_background_image_comes_back_exactly_or_cropped_to_fill(tmp_path):
    photo = np.random.default_rng(0).integers(0, 256, (51, 51, 3), np.uint8)
    picture = plan(cube((1, 1, 1)), background_image=photo)
    assert (picture[:10, :, :3] == photo[:10]).all() and (picture[20:30, 20:30] == picture[25, 25]).all()
    Image.fromarray(np.repeat(np.uint8([[0, 200, 0]]), 51, 0).repeat(51, 1)).save(tmp_path / "wide.png")
    assert (plan(raster.Scene(), background_image=tmp_path / "wide.png")[:, 4:-4, :3] == 200).all()
    (tmp_path / "wide.png").write_text("no picture")
    with pytest.raises(ValueError, match="damaged"):
        plan(raster.Scene(), background_image=tmp_path / "wide.png")


def test_full_ambient_light_alone_gives_the_colour_itself():
    scene = scene_of(SQUARE.with_colors(np.eye(4, 3)))
    scene.lights = []
    assert plan(scene, shading="smooth", ambient=1, color=(200, 90, 30))[25, 25].tolist() == [200, 90, 30, 255]
    assert not plan(scene, shading="smooth", ambient=0)[25, 25, :3].any()


def test_colours_as_people_write_them():
    assert raster.Material((255, 51, 0)).color == raster.Material("#ff3300ff").color == (1, 0.2, 0, 1)
    assert raster.Material("#ff330033").color == raster.Material((255, 51, 0, 0.2)).color == (1, 0.2, 0, 0.2)
    assert raster.Light((0, 0, 1), color=(255, 51, 0)).color == (1, 0.2, 0)


def test_the_scene_language_has_lines_arrows_and_labels_and_saves_them(tmp_path):
    from raster.formats.language.writer import scene_text

    text = 'line l 1 0 0 through 0 0 0 1 1 0 width 7 arrow a 0 1 0 from 0 0 0 to 0 0 2 label "a tip" 0 0 2 1 1 0 on a'
    scene = raster.load(text.encode(), format="scene")
    assert scene.find("l").mesh.material.line_width == 7 and scene.bounds("a")[1, 2] == pytest.approx(2)
    renderer = raster.Renderer(size=120, color="#ff000080")
    frame = renderer.render(scene)
    (tmp_path / "a.scene").write_text(scene_text(scene, frame.camera, renderer.options_for(scene), tmp_path))
    assert abs(raster.render(tmp_path / "a.scene").color.astype(int) - frame.color).max() <= 1
    scene.marks.clear()
    assert (renderer.render(scene).color != frame.color).any()


def test_older_scenes_may_name_their_nodes_with_those_words():
    text = b"torus line 1 0 0 cube arrow 0 1 0 light label directional 0 0 1 1 1 1 group g line arrow label up 0 0 1"
    assert [node.name for node in raster.load(text, format="scene").root.children] == ["line", "arrow", "label"]
