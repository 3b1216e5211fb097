import dataclasses
import math
import pickle

import numpy as np
import pytest

from raster import Light, Material, Texture
from raster.camera.transforms import rotate, scale, translate


@pytest.mark.parametrize(
    "given", [{"metallic": 0}, {"roughness": 1}, {"glossiness": 0}, {"transmission": 1}, {"sheen_color": "red"}]
)
def test_what_selects_the_physical_model(given):
    assert Material(**given).is_physical
    assert not Material("red", emissive="red", emissive_strength=9, normal_map=[[0.5]], clearcoat=0).is_physical


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"clearcoat": 2}, "clearcoat runs from 0 to 1"),
        ({"thickness": -1}, "thickness must not be negative"),
        ({"ior": math.nan}, "ior must be finite"),
        ({"ior": "glass"}, "ior must be numeric"),
        ({"ior": [1, 2]}, "ior has too many dimensions"),
        ({"transmission": None}, "transmission must be"),
        ({"attenuation_distance": 0}, "above zero"),
        ({"iridescence_thickness": 400}, "is a pair"),
        ({"sheen_color": (256, 0, 0)}, "from 0 to 1"),
        ({"alpha_mode": "clear"}, "alpha_mode is one of"),
    ],
)
def test_a_bad_field_is_named(given, words):
    with pytest.raises(ValueError, match=words):
        Material(**given)


def test_fields_are_held_as_plain_values_through_copies():
    made = Material(np.float32([1, 0, 0]), sheen_color_map=[[0.2]], ior=np.float32(2), iridescence_thickness=[1, 2])
    for copy in (dataclasses.replace(made, name="b"), pickle.loads(pickle.dumps(made))):
        assert (copy.color, type(copy.ior), copy.iridescence_thickness) == ((1, 0, 0, 1), float, (1, 2))
        assert copy.sheen_color_map.image.tolist() == [[[51, 51, 51, 255]]]
        assert not copy.sheen_color_map.image.flags.writeable
    assert repr(Material(ior=2)) == "Material(ior=2.0)"


def test_an_automatic_alpha_mode_follows_the_texture_unless_the_colour_has_alpha():
    cut = np.uint8([[[9, 9, 9, 0], [9, 9, 9, 255]]])
    assert [Material((1, 1, 1, alpha), cut, "auto").alpha_mode for alpha in (1, 0.5)] == ["mask", None]


def test_a_texture_does_not_follow_the_callers_array():
    texture = Texture(given := np.zeros((1, 1, 4), np.uint8))
    given[:] = 9
    assert texture.image.max() == 0 and texture.has_alpha and texture.picture.size == (1, 1)
    assert Texture(texture.image).image is texture.image


def test_a_node_carries_a_light_without_brightening_it():
    spot = Light(position=(1, 0, 0), aim=(0, 0, -1), fades=True, range=3, intensity=2)
    moved = spot.placed(translate(0, 5, 0) @ rotate(90, (0, 1, 0)) @ scale(2))
    assert np.allclose([moved.position, moved.aim], [(0, 5, -2), (-2, 0, 0)])
    assert (moved.range, moved.intensity) == (3, 2)
    assert np.allclose(Light((0, 0, 1)).placed(translate(9, 9, 9)).direction, (0, 0, 1))
    assert spot.placed(np.diag([1.0, 1, 0, 1])) is None


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"direction": (0, 0, 1), "fades": True}, "only a light with a position"),
        ({"position": (0, 0, 0), "aim": (0, 0, 0)}, "aim must not be zero"),
        ({"position": (0, 0, 0), "cone": (40, 20)}, "inner angle and then the outer"),
        ({"position": (0, 0, 0), "range": -1}, "range must be above zero"),
    ],
)
def test_a_light_that_cannot_be(given, words):
    with pytest.raises(ValueError, match=words):
        Light(**given)
