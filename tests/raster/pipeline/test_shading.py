import numpy as np
import pytest

import raster
from benchmarks.meshes import torus, torus_knot
from raster.camera.transforms import rotate, scale
from raster.options import SHADINGS
from raster.pipeline.light.lamps import AMBIENT, RIG, SKY_CONTRAST
from raster.scene import primitives
from tests.raster.pipeline.scenes import FRONT, byte, linear, scene_of, square


def centre(scene, camera=FRONT, **options):
    return raster.render(scene, camera, size=(9, 9), **options).color[4, 4]


@pytest.mark.parametrize("samples", [1, 4])
def test_unlit_gives_every_byte_back(samples):
    ramp = np.tile(np.arange(256, dtype=np.uint8)[None, :, None], (256, 1, 3))
    picture = raster.render(
        scene_of(square(texture=ramp)), FRONT, size=(256, 256), shading="unlit", samples=samples
    ).color
    assert (picture[..., :3] == ramp).mean() > (0.999 if samples == 1 else 0.99)
    for value in range(0, 256, 5):
        color = np.array([value, 255 - value, value // 9])
        for mesh in (square(color=color / 255), square(mesh_options={"colors": np.uint8([color] * 4)})):
            assert centre(scene_of(mesh), shading="unlit", samples=samples).tolist() == [*color, 255]


@pytest.mark.parametrize("triangles", [400, 60_000])
@pytest.mark.parametrize("fov", [30, 100])
def test_smooth_shading_is_blinn_phong(triangles, fov):
    mesh = torus_knot(triangles, material=raster.Material((0.8, 0.6, 0.4), specular=0.5))
    camera = raster.Camera.perspective((0, 0, 3.4 / np.tan(np.radians(fov / 2))), (0, 0, 0), fov=fov)
    frame = raster.render(scene_of(mesh), camera, size=(300, 200), samples=1, cull="back")
    shown = frame.ids == 0
    normal, view = (
        frame.interpolate(mesh, mesh.normals)[shown],
        camera.eye - frame.interpolate(mesh, mesh.vertices)[shown],
    )
    normal, view = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (normal, view))
    expected = linear(255 * np.array([0.8, 0.6, 0.4])) * AMBIENT * (1 + SKY_CONTRAST * normal[:, 1:2])
    for light in RIG:
        toward = light.direction / np.linalg.norm(light.direction)
        facing, halfway = np.maximum(normal @ toward, 0)[:, None], toward + view
        cosine = (normal * halfway).sum(axis=1, keepdims=True) / np.linalg.norm(halfway, axis=1, keepdims=True)
        gleam = 0.5 * np.maximum(1 + 3 * (cosine**2 - 1), 0) ** 8 * np.minimum(4 * facing, 1) * light.highlights
        expected += (
            linear(255 * np.array(light.color))
            * light.intensity
            * (linear(255 * np.array([0.8, 0.6, 0.4])) * facing + gleam)
        )
    assert np.quantile(abs(frame.color[shown][:, :3] - byte(np.minimum(expected, 1))), 0.999) < 2
    assert np.quantile(abs(frame.normals[shown] - normal), 0.999) < 0.01


def test_a_point_light_shines_from_where_it_is():
    scene = scene_of(square(specular=0, color=(0.7, 0.7, 0.7)), lights=[raster.Light(position=(0.5, 0.5, 0.3))])
    green = raster.render(scene, FRONT, size=(41, 41)).color[..., 1]
    x, y = (np.indices((41, 41))[::-1] - 20) / 20.5
    expected = byte(linear(178.5) * (AMBIENT + 0.3 / np.sqrt((x - 0.5) ** 2 + (y + 0.5) ** 2 + 0.09)))
    assert abs(green - expected).max() < 4


def test_faces_are_lit_alike_whichever_way_they_are_wound():
    knot = torus_knot(3000)
    expected = raster.render(scene_of(knot), size=(120, 90)).color.astype(int)
    for faces, normals in ((knot.faces[:, ::-1], knot.normals), (knot.faces, -knot.normals)):
        assert (
            abs(
                raster.render(scene_of(raster.Mesh(knot.vertices, faces, normals)), size=(120, 90)).color - expected
            ).mean()
            < 0.05
        )


def test_normals_keep_creases_and_follow_uneven_scale():
    corners = np.indices((2, 2, 2)).reshape(3, 8).T - 0.5
    cube = raster.Mesh(corners, [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
    frame = raster.render(scene_of(cube), size=(60, 60))
    in_world = frame.normals[frame.ids == 0] @ frame.camera.axes
    assert abs(in_world.max(axis=1) - 1).max() < 1e-4
    scene = raster.Scene()
    scene.add(square(), scale(1, 1, 3) @ rotate(45, (0, 1, 0)))
    assert raster.render(scene, FRONT, size=(9, 9)).normals[4, 4] == pytest.approx(
        np.array([3, 0, 1]) / 10**0.5, abs=1e-4
    )


def test_missing_and_unusable_normals_are_computed_smooth_even_from_a_soup():
    ring = torus(60, 30)
    expected = raster.render(scene_of(ring), size=(90, 90)).normals
    broken = ring.normals.copy()
    broken[::3], broken[1::7] = 0, np.nan
    soup = raster.Mesh(ring.vertices[ring.faces.ravel()], np.arange(ring.faces.size).reshape(-1, 3))
    for mesh in (soup, raster.Mesh(ring.vertices, ring.faces, broken)):
        assert abs(raster.render(scene_of(mesh), size=(90, 90)).normals - expected).max() < 0.03


def test_each_shading_makes_its_own_picture_of_the_same_outline():
    scene = scene_of(torus_knot(600))
    pictures = [
        raster.render(scene, size=(200, 150), shading=name, background="transparent").color for name in SHADINGS
    ]
    assert len({picture.tobytes() for picture in pictures}) == len(SHADINGS)
    del pictures[SHADINGS.index("xray")]  # which is see-through
    del pictures[SHADINGS.index("ids")]  # which is never anti-aliased
    assert all((picture[..., 3] == pictures[0][..., 3]).all() for picture in pictures)


def test_flat_shading_gives_a_face_one_colour():
    frame = raster.render(scene_of(torus_knot(200)), size=(200, 150), shading="flat", samples=1)
    for face in np.unique(frame.triangles)[1:]:
        assert np.ptp(frame.color[frame.triangles == face], axis=0).max() <= 1


def test_edges_leave_out_the_diagonals_of_polygons():
    picture = raster.render(scene_of(square(half=0.8)), FRONT, size=(50, 50), edges=True, shading="unlit").color[..., 0]
    assert (picture[8:-8, 8:-8] == 255).all()
    assert picture[25, 5] < 200


def test_textures_are_perspective_correct_with_v_up():
    image = np.dstack([*np.meshgrid(np.arange(256), np.arange(256)[::-1]), np.zeros((256, 256))]).astype(np.uint8)
    mesh = square(texture=raster.Texture(image, wrap="clamp"))
    frame = raster.render(
        scene_of(mesh),
        raster.Camera.perspective((0.3, -1.6, 0.9), (0, 0, 0), fov=70),
        size=(400, 300),
        shading="unlit",
        samples=1,
    )
    uv = frame.interpolate(mesh, mesh.uv)
    inside = (frame.ids == 0) & (abs(uv - 0.5) < 0.46).all(axis=2)
    assert inside.sum() > 10_000
    assert abs(frame.color[inside][:, :2] - (uv[inside] * 256 - 0.5)).max() < 2


@pytest.mark.parametrize(
    ("wrap", "row"), [("repeat", [0, 1, 0, 1, 0, 1]), ("clamp", [0, 0, 0, 1, 1, 1]), ("mirror", [1, 0, 0, 1, 1, 0])]
)
def test_wrap_modes(wrap, row):
    texture = raster.Texture([[0.0, 1.0]], wrap, nearest=True, transform=[[3, 0, -1], [0, 1, 0]])
    picture = raster.render(scene_of(square(texture=texture)), FRONT, size=(6, 6), shading="unlit", samples=1).color
    assert (picture[3, :, 0] / 255).tolist() == row


@pytest.mark.parametrize("side", [256, 250])
def test_mipmaps_average_what_is_too_fine_to_show(side):
    picture = raster.render(
        scene_of(square(texture=np.indices((side, side)).sum(axis=0) % 2 * 1.0)), FRONT, size=(23, 23), shading="unlit"
    ).color
    assert abs(picture[..., :3].astype(int) - byte(0.5)).max() <= 4


def test_a_normal_map_tilts_toward_u_and_v():
    for texel, direction in (((218, 128, 218), (1, 0, 1)), ((128, 218, 218), (0, 1, 1))):
        mesh = square(normal_map=np.uint8([[texel]]), specular=0, color=(0.7, 0.7, 0.7))
        toward, away = (
            centre(scene_of(mesh, lights=[raster.Light(np.multiply(direction, sign))]))[1] for sign in (1, (-1, -1, 1))
        )
        assert toward > 180
        assert away < 90


def test_metal_is_not_black_and_emission_needs_no_light():
    metal = raster.render(
        scene_of(primitives.sphere().with_material(raster.Material(metallic=1, roughness=0.1))), size=(40, 40)
    )
    assert metal.color[metal.ids == 0][:, :3].min() > 60
    assert centre(scene_of(square(color=(0, 0, 0), emissive=(1, 0.6, 0)), lights=[])).tolist() == [255, 153, 0, 255]


@pytest.mark.parametrize("count", [2, 8, 9, 30])
@pytest.mark.parametrize("samples", [1, 4])
def test_any_number_of_panes_blend_in_order(count, samples):
    rng = np.random.default_rng(count)
    colors, depths = rng.integers(0, 256, (count, 3)), rng.permutation(count) / 10
    panes = [square(z, color=(*color / 255, 0.15)) for z, color in zip(depths, colors, strict=True)]
    expected = linear([0, 255, 0])
    for color in colors[np.argsort(depths)]:
        expected = 0.85 * expected + 0.15 * linear(color)
    frame = raster.render(
        scene_of(*panes, square(-1, color=(0, 1, 0)), square(-2, color=(1, 0, 0, 0.5))),
        FRONT,
        size=(9, 9),
        shading="unlit",
        samples=samples,
    )
    assert abs(frame.color[..., :3] - byte(expected)).max() < 1
    assert (frame.ids == depths.argmax()).all()


def test_crossing_panes_swap_order_where_they_cross():
    scene = raster.Scene()
    scene.add(square(half=2, color=(1, 0, 0, 0.5)), rotate(30, (0, 1, 0)))
    scene.add(square(half=2, color=(0, 0, 1, 0.5)), rotate(-30, (0, 1, 0)))
    row = raster.render(scene, FRONT, size=(8, 8), shading="unlit", background="black").color[4]
    assert row[1].tolist() == pytest.approx([187.5, 0, 137, 255], abs=0.6)
    assert row[6].tolist() == pytest.approx([137, 0, 187.5, 255], abs=0.6)


@pytest.mark.parametrize("mode", ["mask", None])
def test_a_cut_out_leaves_no_depth_or_id(mode):
    texture = raster.Texture(np.uint8([[[255, 0, 0, 0], [255, 0, 0, 255]]]), nearest=True)
    scene = scene_of(square(1, texture=texture, alpha_mode=mode), square(0, color=(0, 0, 1)))
    frame = raster.render(scene, FRONT, size=(8, 8), shading="unlit")
    assert frame.ids[4].tolist() == [1] * 4 + [0] * 4
    assert frame.depth[4] == pytest.approx([5] * 4 + [4] * 4)
    assert frame.color[4, [1, 6], :3].tolist() == [[0, 0, 255], [255, 0, 0]]
    assert [hit.id for hit in raster.pick(scene, FRONT, (80, 80), (10, 40))] == [1]


def test_backgrounds_are_exact_and_transparent_edges_have_no_fringe():
    scene = scene_of(torus(20, 9, material=raster.Material((1, 0.8, 0.6))))
    clear = raster.render(scene, size=(60, 50), shading="unlit", background="transparent").color
    assert len(np.unique(clear[..., 3])) == 5
    assert (clear[clear[..., 3] > 0][:, :3] == [255, 204, 153]).all()
    assert not clear[clear[..., 3] == 0].any()
    gradient = raster.render(scene, size=(60, 50), background="#102030:white").color
    assert gradient[[0, -1], 0].tolist() == [[16, 32, 48, 255], [255] * 4]


@pytest.mark.parametrize("fov", [20, 120])
@pytest.mark.parametrize("shininess", [2, 48, 900])
def test_the_short_cuts_for_white_distant_lamps_change_nothing(fov, shininess):
    """A far point lamp takes the general path, and is never tested for whether its highlight is worth working out."""
    knot, toward = torus_knot(4000, material=raster.Material("#335", shininess=shininess)), np.array([1, 2, 2])
    camera = raster.Camera.perspective((0, 1, 4 / np.tan(np.radians(fov / 2))), (0, 0, 0), fov=fov)
    distant, point = (
        raster.render(scene_of(knot, lights=[light]), camera, size=(200, 130)).color.astype(int)
        for light in (raster.Light(toward), raster.Light(position=toward * 1e6))
    )
    assert abs(distant - point).max() <= 1


@pytest.mark.parametrize("background", ["white:navy", "transparent"])
def test_pixels_written_directly_match_accumulated_ones(background):
    """Glass anywhere in the scene, even out of view, makes every pixel accumulate its light."""
    knot, glass = torus_knot(4000), square(z=900, color=(1, 1, 1, 0.5))
    camera, options = scene_of(knot).default_camera((203, 131)), {"size": (203, 131), "samples": 1}
    direct, accumulated = (
        raster.render(scene, camera, background=background, **options).color.astype(int)
        for scene in (scene_of(knot), scene_of(knot, glass))
    )
    assert abs(direct - accumulated).max() <= 2
