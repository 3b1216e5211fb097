import numpy as np
import pytest

from tests.raster.formats import scan_writers as s
from tests.raster.formats import writers as w

AREA = 10 + 1.5 + np.sqrt(3) / 2
HEAT = s.GRID[:, 0].copy()
ENCODINGS = [
    (form, compressor, word)
    for form, word in (("binary", "<u4"), ("binary", ">u8"), ("raw", "<u8"), ("base64", "<u4"))
    for compressor in ("", "ZLib", "LZMA", "LZ4")
]


def check(scene):
    (mesh,) = w.meshes(scene)
    assert scene.summary().area == pytest.approx(AREA)
    assert (mesh.colors == w.color_map(mesh.vertices[:, 0])).all()


@pytest.mark.parametrize("how", [("ascii",), *ENCODINGS], ids=str)
def test_xml_shows_the_outer_surface_in_its_chosen_scalars(opened, refusal, how):
    if "LZ4" in how:
        pytest.importorskip("cramjam")
    data = s.vtu(*how, **{'PointData Scalars="heat"': {"other": -HEAT, "heat": HEAT}})
    check(opened("a.vtu", data))
    assert "cut short" in refusal("a.vtu", data[:-45])


@pytest.mark.parametrize("is_binary", [False, True])
def test_legacy_passes_over_what_it_does_not_show(opened, refusal, is_binary):
    notes = "METADATA\nCOMPONENT_NAMES\nu\n\nw\nINFORMATION 1\nNAME L2 LOCATION vtkDataArray\nDATA 2 0 1\n"
    data = s.unstructured_vtk(
        *(is_binary, "CELL_DATA 3", "FIELD f 1", "7up 1 3 int", np.int32([1, 2, 3]), "POINT_DATA 13"),
        *("VECTORS v float", s.GRID, notes, "SCALARS heat float", "LOOKUP_TABLE default", HEAT),
    )
    check(opened("a.vtk", data))
    assert "cut short" in refusal("a.vtk", data[:-9])
    if not is_binary:
        check(opened("a.vtk", data.replace(b"\n", b"\r\n").lower()))


def test_polydata_of_version_5_with_strips_lines_and_cell_colours(opened, seen):
    def cells(name, *nodes):
        offsets, listed = np.int64([0, len(nodes)]), np.int64(nodes)
        return f"{name} 2 {len(nodes)}", "OFFSETS vtktypeint64", offsets, "CONNECTIVITY vtktypeint64", listed

    data = s.legacy_vtk(
        *(True, "DATASET POLYDATA", "POINTS 13 float", s.GRID, *cells("TRIANGLE_STRIPS", 4, 8, 5, 9)),
        *(*cells("POLYGONS", 0, 4, 5, 1), *cells("LINES", 3, 12, 2), "CELL_DATA 3", "COLOR_SCALARS c 3", s.COLORS[:3]),
    )
    scene = opened("a.vtk", data)
    assert (scene.summary().triangles, scene.summary().lines) == (4, 2)
    assert seen(scene, (0.5, 0.5), (1.5, 0.5)) == [[0, 255, 0], [0, 0, 255]]


def test_polyhedra_share_faces_with_other_cells(opened):
    faces = np.array([(0, 3, 2, 1), (4, 5, 6, 7), (0, 1, 5, 4), (1, 2, 6, 5), (2, 3, 7, 6), (3, 0, 4, 7)])
    stream, cells = np.array([6, *np.insert(faces, 0, 4, axis=1).ravel()]), [(42, range(8)), *s.SOLIDS[1:]]
    old = {"faces": stream, "faceoffsets": np.array([31, -1, -1])}
    new = {"face_connectivity": faces.ravel(), "face_offsets": np.arange(4, 25, 4)}
    new |= {"polyhedron_to_faces": np.arange(6), "polyhedron_offsets": np.array([6, 6, 6])}
    files = [("a.vtu", s.vtu(cells=cells, Cells=lists)) for lists in (old, new)]
    for name, data in (*files, ("a.vtk", s.unstructured_vtk(False, cells=[(42, stream), *cells[1:]]))):
        assert opened(name, data).summary().area == pytest.approx(AREA)


def test_a_quadratic_cell_bends_at_the_middles_of_its_edges(opened):
    corners = np.vstack([np.zeros(3), np.eye(3)])
    points = np.vstack([corners, (corners[[0, 1, 2, 0, 1, 2]] + corners[[1, 2, 0, 3, 3, 3]]) / 2])
    assert opened("a.vtu", s.vtu(cells=[(24, range(10))], points=points)).summary().area == pytest.approx(AREA - 10)
    points[4, 1] = -0.25
    assert opened("a.vtu", s.vtu(cells=[(24, range(10))], points=points)).bounds()[0, 1] == -0.25


def test_a_grid_is_its_six_sides(opened):
    lines = "DATASET STRUCTURED_POINTS", "DIMENSIONS 3 4 5", "SPACING 1 2 3", "ORIGIN 7 0 0", "POINT_DATA 60"
    scene = opened("a.vtk", s.legacy_vtk(False, *lines, "SCALARS x int 1", np.arange(60) % 3))
    (mesh,) = w.meshes(scene)
    assert scene.summary().area == pytest.approx(2 * (12 + 24 + 72)) and (mesh.values == mesh.vertices[:, 0] - 7).all()


def test_bad_files(opened, refusal):
    assert "names point 13" in refusal("a.vtu", s.vtu(cells=[(10, (0, 1, 2, 13))]))
    assert "needs 8 points" in refusal("a.vtu", s.vtu(cells=[(12, range(7))]))
    assert "line 6" in refusal("a.vtk", s.unstructured_vtk(False).replace(b"2.0", b"2.x"))
    assert "limit" in refusal("a.vtk", s.legacy_vtk(False, "DATASET STRUCTURED_POINTS", "DIMENSIONS 9999 9999 9999"))
    bomb = s.vtu("raw", "ZLib").replace(np.uint32([4, 40]).tobytes(), np.uint32([4, 2**31]).tobytes())
    assert "limit" in refusal("a.vtu", bomb)
    opened("a.vtu", s.vtu(cells=[*s.SOLIDS, (99, range(3))]), warns=["type 99"])


@pytest.mark.parametrize("kind", s.GRIDS)
def test_xml_grids(opened, kind):
    scene = opened(f"a.vt{kind[0].lower()}", s.xml_grid(kind))
    (mesh,) = w.meshes(scene)
    assert np.allclose(scene.bounds(), [(5, 0, 1), (7, 3, 3)]) and scene.summary().area == pytest.approx(32)
    assert (mesh.colors == w.color_map(mesh.vertices[:, 2])).all()


def test_line_ends_of_two_kinds(opened):
    lines = s.unstructured_vtk(False, "POINT_DATA 13", "SCALARS heat float", "LOOKUP_TABLE default", HEAT).split(b"\n")
    for first in (0, 1):
        check(opened("a.vtk", b"".join(line + (b"\n", b"\r\n")[n % 2] for n, line in enumerate(lines, first))))


def test_hidden_cells_are_left_out(opened):
    ghosts = "CELL_DATA 3", "FIELD f 1", "vtkGhostType 1 3 int", np.int32([32, 0, 32])
    assert opened("a.vtk", s.unstructured_vtk(False, *ghosts)).summary().area == pytest.approx(6)


@pytest.mark.parametrize(
    "lines", [("SCALARS Heat%20K float", "LOOKUP_TABLE default"), ("FIELD f 1", "Heat%20K 1 13 float")]
)
def test_the_scale_has_the_arrays_name(opened, lines):
    (mesh,) = w.meshes(opened("a.vtk", s.unstructured_vtk(False, "POINT_DATA 13", *lines, HEAT)))
    assert mesh.color_scale.label == "Heat K"
