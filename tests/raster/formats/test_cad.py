import math

import numpy as np
import pytest

from raster.formats.cad.step import _confined
from tests.raster.formats import cad_writers as c
from tests.raster.formats import writers as w

pytest.importorskip("cascadio")


@pytest.mark.parametrize(("radius", "unit", "metres"), [(0.01, c.MILLIMETRE, 0.001), (5000, c.INCH, 0.0254)])
def test_a_part_keeps_its_unit_and_is_equally_smooth_at_any_size(opened, radius, unit, metres):
    scene = opened("a.step", c.step(c.ball(100, radius=radius), unit=unit))
    assert (scene.metres_per_unit, tuple(scene.up)) == (metres, (0, 0, 1))
    assert scene.summary().area == pytest.approx(4 * math.pi * radius**2, rel=0.01)
    assert 500 < scene.summary().triangles < 5000


def test_an_assembly_has_its_products_names_colours_and_instances(opened):
    uses = c.use(400, 200, 100, 0), c.use(410, 200, 100, 4), c.use(420, 300, 200, 10)
    scene = opened("a.STP", c.step(c.ball(100), c.product(200, "pair"), c.product(300, "all"), *uses, unit=c.INCH))
    assert w.paths(scene)[-2:] == ["all/pair/ball"] * 2
    assert np.allclose(scene.bounds()[:, 0], [9, 15], atol=0.02)
    (mesh,) = scene.flat().tree.meshes
    assert np.allclose(mesh.material.color, (1, 0.2, 0, 1), atol=0.01) and not mesh.material.is_physical


def holder(path, keyword="APPLIED_DOCUMENT_REFERENCE", x=10):
    far = c.elsewhere(200, path, keyword)
    return c.step(c.product(300, "all"), c.ball(100), far, c.use(400, 300, 100, 0), c.use(410, 300, 200, x))


@pytest.mark.parametrize("keyword", ["APPLIED_DOCUMENT_REFERENCE", None])
def test_parts_come_from_other_files_and_from_the_same_archive(opened, folder, keyword):
    side = {"parts/b.stp": holder("c.stp", keyword, 20), "parts/c.stp": c.step(c.ball(100), unit=c.INCH)}
    scene = opened("a.step", holder("parts/b.stp", keyword), side)
    assert scene.summary().objects == 3 and scene.bounds()[1, 0] == pytest.approx(55.4, abs=0.2)
    assert folder / "parts/c.stp" in scene.files
    packed = w.archive({"a.step": holder("parts/b.stp", keyword), **side})
    assert opened("a.zip", packed, warns=["3 models"]).summary().objects == 3


def test_a_part_outside_the_folder_or_in_itself_is_left_out(opened, folder):
    (folder.parent / "secret.stp").write_text(c.step(c.ball(100)))
    for path in ("../secret.stp", folder.parent / "secret.stp"):
        assert opened("a.step", holder(path), warns=["outside the model's folder"]).summary().objects == 1
    assert opened("a.step", holder("a.step"), warns=["holds itself"]).summary().objects == 2


@pytest.mark.parametrize("keyword", ["APDCRF", "applied_document_reference", "Pdwad"])
def test_no_spelling_of_a_reference_reaches_the_library(keyword):
    assert keyword.encode() not in _confined(holder("/a.stp", keyword).encode())


def test_damage_is_told(opened, refusal):
    text = c.step(c.ball(100))
    assert "cut short" in refusal("a.step", text[:-40])
    assert "no surfaces" in refusal("a.step", c.step(c.product(100, "nothing")))
    assert "cut short" in refusal("a.igs", c.iges(c.iges_square(0))[:-81])
    opened("a.step", text.replace("COLOUR_RGB(''", "COLOUR_RGB(('' ="), warns=["damaged"])


@pytest.mark.parametrize("line_end", ["\n", "\r\n", ""])
def test_iges_keeps_its_unit_and_its_colours(opened, seen, line_end):
    squares = c.iges_square(0, 2), c.iges_square(2, -9), c.iges_square(4), c.iges_square(6)
    text = c.iges(*squares, ("314,0.,100.,20.", 0, 0), ("402,1,5", 4, 7), unit="1,2HIN")
    scene = opened("a.iges", text.replace("\n", line_end))
    assert scene.metres_per_unit == 0.0254 and scene.summary().area == pytest.approx(4)
    *colored, plain = seen(scene, (0.5, 0.5), (2.5, 0.5), (4.5, 0.5), (6.5, 0.5))
    assert colored == [[255, 0, 0], [0, 255, 51], [0, 0, 255]] and min(plain) > 100


def test_an_iges_group_of_one_colour_stays_whole(opened, seen):
    scene = opened("a.iges", c.iges(c.iges_square(0), c.iges_square(2), ("402,2,1,3", 4, 7)))
    assert scene.summary().area == pytest.approx(2) and seen(scene, (0.5, 0.5), (2.5, 0.5)) == [[0, 0, 255]] * 2
