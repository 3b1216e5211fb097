import numpy as np
import pytest

from raster.options import Options, parse_options

WHITE, RED = (1, 1, 1), (1, 0, 0)


@pytest.mark.parametrize(
    ("name", "spellings", "expected"),
    [
        ("size", ["64x48", "64 × 48", "64X48", [64, 48], np.array([64.0, 48])], (64, 48)),
        ("background", ["red", " #F00", "1, 0, 0", "rgb(255, 0, 0)", RED, np.float32(RED)], (RED,)),
        ("background", ["white:red", ("white", RED), np.array([WHITE, RED])], (WHITE, RED)),
        ("background", ["transparent", "Transparent"], ()),
        ("samples", ["16", np.int64(16)], 16),
        ("shading", ["Flat"], "flat"),
        ("shadows", [1, np.True_], True),
        ("threads", ["2", 2.0], 2),
        ("outputs", ["depth", ["depth"], {"depth"}], ("depth",)),
    ],
)
def test_an_option_is_read_as_people_write_it(name, spellings, expected):
    for spelling in (*spellings, expected):
        assert parse_options({name: spelling}) == {name: expected}


def test_the_defaults_are_valid_and_none_is_not_given():
    assert Options(**parse_options(vars(Options()))) == Options()
    assert parse_options({"size": None}) == {}


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("shadow", True, "did you mean 'shadows'"),
        ("shadows", "no", "shadows: expected true or false"),
        ("size", "big", "a width and a height"),
        ("size", (0, 48), "from 1 to"),
        ("size", (64.5, 48), "whole pixels"),
        ("size", (np.nan, 48), "whole pixels"),
        ("samples", 8, "one of 1, 2, 4, 16"),
        ("background", (256, 255, 255), "from 0 to 1"),
        ("background", "red:green:blue", "two colours"),
        ("threads", 1.5, "a whole number"),
        ("point_size", "big", "a number from 0 to 64"),
        ("outputs", ("normal",), "normals"),
    ],
)
def test_a_bad_option_names_the_cause(name, value, message):
    with pytest.raises(ValueError, match=message):
        parse_options({name: value})
