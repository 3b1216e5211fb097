import numpy as np
import pytest
from PIL import Image

import raster
from raster.camera.view_sets import read_poses
from raster.scene.primitives import cube

BRICK = cube((4, 2, 1))


def test_a_sheet_holds_its_views_in_rows():
    views = raster.render_views(BRICK, 5, size=(40, 30), columns=2, captions=False)
    sheet = np.asarray(views)
    assert sheet.shape == (90, 80, 4)
    assert (sheet[30:60, 40:] == views[3].color).all()
    assert (sheet[60:, 40:] == sheet[0, 0]).all()


def test_named_views_share_a_scale():
    front, right = raster.render_views(BRICK, ["front", "right"], orthographic=True, size=100)
    assert [((frame.ids >= 0).any(axis=1).sum(), (frame.ids >= 0).any(axis=0).sum()) for frame in (front, right)] == [
        (44, 88),
        (44, 22),
    ]


def test_one_named_view_is_the_same_in_a_still_and_an_animation(tmp_path):
    still = raster.render(BRICK, view="top", size=32)
    assert still.camera.axes[2] == pytest.approx((0, 1, 0))
    raster.record(BRICK, tmp_path / "%d.png", "none", view="top", size=32)
    assert (np.asarray(Image.open(tmp_path / "0.png")) == still.color[..., :3]).all()


def test_stacked_arrays_hold_each_frame_and_give_its_poses_back(tmp_path):
    views = raster.render_views(BRICK, 3, size=(40, 30), outputs=("depth", "ids"))
    views.save(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as arrays:
        assert "color" not in arrays and len(arrays["paths"]) == 1
        assert (arrays["depth"] == [frame.depth for frame in views]).all()
    for camera, frame in zip(read_poses(tmp_path / "a.npz", (40, 30)), views, strict=True):
        assert camera.project(BRICK.vertices) == pytest.approx(frame.camera.project(BRICK.vertices, (40, 30)))


def test_depth_pictures_and_masks_are_all_written_or_none(tmp_path):
    cameras = [raster.Camera.perspective((0, 0, z), (0, 0, 0)) for z in (10, 20, 30)]
    views = raster.render_views(BRICK, cameras, size=32)
    views.save_depth(tmp_path / "depth/%d.png")
    views.save_mask(tmp_path / "mask/%d.png")
    for number, level in enumerate([9500, 19500, 29500]):
        depth, mask = (np.asarray(Image.open(tmp_path / f"{name}/{number}.png")) for name in ("depth", "mask"))
        assert (depth == np.where(mask == 255, level, 0)).all() and mask.any()
    with pytest.raises(ValueError, match="16 bits"):
        views.save_depth(tmp_path / "finer/%d.png", 3000)
    assert not (tmp_path / "finer").exists()
