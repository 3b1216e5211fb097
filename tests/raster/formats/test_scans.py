import struct

import numpy as np
import pytest

import raster
from raster.formats.common import bulk, clouds
from tests.raster.formats import scan_samples
from tests.raster.formats import scan_writers as s
from tests.raster.formats import writers as w

XYZ = dict(zip("xyz", s.POINTS.T, strict=True))
CARTESIAN = {f"cartesian{axis.upper()}": column for axis, column in XYZ.items()}
RGB = dict(zip(("colorRed", "colorGreen", "colorBlue"), s.COLORS.T, strict=True))


def only(scene):
    (mesh,) = w.meshes(scene)
    return mesh


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize(("form", "scale"), [(2, 1), (3, 257), (7, 256)])
def test_las_points_and_colours_of_either_depth(opened, form, scale, compressed):
    if compressed:
        pytest.importorskip("lazrs")
    mesh = only(opened("a.laz", s.las(colors=s.COLORS * np.uint16(scale), form=form, compressed=compressed)))
    assert np.allclose(mesh.vertices - (600_000, 0, 0), s.POINTS) and (mesh.colors[:, :3] == s.COLORS).all()


def test_a_cloud_with_no_colour_takes_its_intensities_or_else_its_heights(opened):
    assert only(opened("a.las", s.las(intensities=[9, 3, 7, 5]))).values.tolist() == [9, 3, 7, 5]
    assert (only(opened("a.las", s.las(intensities=7))).colors == w.color_map(s.POINTS[:, 2])).all()
    assert (only(opened("a.xyz", "0 1 9\n0 3 0\n1 2 5\n")).colors == w.color_map(np.array([1, 3, 2]))).all()


def test_the_colour_map_grows_lighter_and_leaves_nan_grey():
    colors = w.color_map(np.array([*np.linspace(-1, 1, 20), np.inf, np.nan]))
    assert (np.diff(colors[:20, :3] @ (0.3, 0.6, 0.1)) > 0).all() and (colors[20] == colors[19]).all()
    assert colors[21].tolist() == [150, 150, 150, 255]


@pytest.mark.parametrize(
    ("number", "data", "metres"),
    [
        (34735, struct.pack("<8H", 1, 1, 0, 1, 3076, 0, 1, 9002), 0.3048),
        (2112, b'PROJCS["a",GEOGCS["b",UNIT["degree",0.017]],UNIT["US survey foot",0.3048006]]', 0.3048006),
        (2112, b'GEOGCS["b",UNIT["degree",0.017]]', None),
    ],
)
def test_las_units(opened, number, data, metres):
    assert opened("a.las", s.las(records=[(b"LASF_Projection", number, data)])).metres_per_unit == metres


@pytest.mark.parametrize("encoding", ["ascii", "binary", "binary_compressed"])
@pytest.mark.parametrize("packing", [np.uint32, np.float32])
def test_pcd_with_packed_colours_wide_fields_and_unseen_pixels(opened, encoding, packing):
    rgb = (s.COLORS @ (65536, 256, 1)).astype(np.uint32).view(packing)
    columns = XYZ | {"y": np.array([0, np.nan, 2, 2])}
    mesh = only(opened("a.pcd", s.pcd(encoding, histogram=np.ones((4, 5), np.int16), **columns, rgb=rgb)))
    assert (mesh.vertices == s.POINTS[[0, 2, 3]]).all() and (mesh.colors[:, :3] == s.COLORS[[0, 2, 3]]).all()


def test_pcd_colours_that_are_integers_under_the_type_of_floats(opened):
    text = "FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\nPOINTS 2\nDATA ascii\n0 0 0 4294902273\n1 0 0 255\n"
    assert only(opened("a.pcd", text)).colors[:, :3].tolist() == [[255, 2, 1], [0, 0, 255]]


def test_e57_scans_have_their_names_and_poses_and_keep_their_colours_past_invalid_points(opened):
    pose = "<pose><rotation><w/><z>1</z></rotation><translation><x>10</x></translation></pose>"
    first = "<name>hall</name>" + pose, CARTESIAN | RGB | {"cartesianInvalidState": [0, 2, 0, 0]}
    spherical = {"sphericalRange": [2.0, 3], "sphericalAzimuth": [np.pi / 2, 0], "sphericalElevation": [0, np.pi / 2]}
    scene = opened("a.e57", s.e57(first, ("", spherical | {"intensity": [5, 2]})))
    hall, other = scene.find("hall"), scene.find("scan_1").mesh
    assert np.allclose(scene.bounds(hall), [(9, -2, 0), (13, 0, 3)]) and scene.metres_per_unit == 1
    assert (hall.mesh.colors[:, :3] == s.COLORS[[0, 2, 3]]).all()
    assert np.allclose(other.vertices, [(0, 2, 0), (0, 0, 3)]) and other.values.tolist() == [5, 2]


@pytest.mark.parametrize("bits", [1, 7, 19, 33, 61])
def test_e57_integers_of_any_width_across_pages(opened, bits):
    x = np.random.default_rng(bits).integers(-(2 ** (bits - 1)), 2 ** (bits - 1), 501)
    mesh = only(opened("a.e57", s.e57(("", {"cartesianX": x, "cartesianY": 0 * x + 5, "cartesianZ": x[::-1]}))))
    assert np.allclose(mesh.vertices, np.transpose([x, 0 * x + 5, x[::-1]]) / 1000, rtol=1e-12)


FILES = {
    "a.las": s.las(),
    "a.pcd": s.pcd("ascii", **XYZ),
    "b.pcd": s.pcd("binary", **XYZ),
    "c.pcd": s.pcd("binary_compressed", **XYZ),
    "a.e57": s.e57(("", CARTESIAN)),
}


@pytest.mark.parametrize("name", FILES)
def test_each_is_known_by_its_bytes_and_refused_when_cut(refusal, name):
    assert raster.load(FILES[name]).summary().points == 4
    assert "cut short" in refusal(name, FILES[name][:-7])


def test_damage_and_false_counts_are_refused(refusal):
    assert "checksum" in refusal("a.e57", FILES["a.e57"].replace(b"guid", b"guis"))
    huge = FILES["a.e57"][:1020].replace(
        b'recordCount="4">\n<prototype type="Structure"', b'recordCount="999999999"><prototype'.ljust(44)
    )
    assert "past the limit" in refusal("a.e57", s.e57_pages(huge))
    pytest.importorskip("lazrs")
    data = s.las(compressed=True)
    assert "past the limit" in refusal("a.laz", data[:247] + struct.pack("<Q", 10**8) + data[255:])
    assert "damaged" in refusal("a.laz", data[:-30])


@pytest.mark.parametrize("kind", ["las", "pcd"])
def test_a_large_file_is_read_in_stretches_and_blocks(opened, monkeypatch, kind):
    whole = [only(opened(f"a.{kind}", data)) for data in scan_samples.BY_SUFFIX[kind]]
    monkeypatch.setattr(bulk, "_STRETCH", 7)
    monkeypatch.setattr(clouds, "_BLOCK", 1)
    for data, expected in zip(scan_samples.BY_SUFFIX[kind], whole, strict=True):
        mesh = only(opened(f"a.{kind}", data))
        assert np.array_equal(mesh.vertices, expected.vertices) and np.array_equal(mesh.colors, expected.colors)
