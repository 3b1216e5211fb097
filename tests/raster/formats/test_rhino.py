import numpy as np
import pytest

from tests.raster.formats import writers as w

r = pytest.importorskip("rhino3dm")


def square(x=0.0):
    mesh = r.Mesh()
    mesh.Vertices.UseDoublePrecisionVertices = True
    for corner in w.SQUARE.tolist():
        mesh.Vertices.Add(r.Point3d(x + corner[0], *corner[1:]))
    mesh.Faces.AddFace(0, 1, 2, 3)
    return mesh


def on_layer(file, name, color, visible=True):
    layer, attributes = r.Layer(), r.ObjectAttributes()
    layer.Name, layer.Color, layer.IsVisible = name, color, visible
    file.Layers.Add(layer)
    attributes.LayerIndex = file.Layers.Count - 1
    return attributes


def test_layers_blocks_colours_and_units(opened, seen):
    file = r.File3dm()
    file.Settings.ModelUnitSystem = r.UnitSystem.Feet
    red, green = on_layer(file, "red", (255, 0, 0, 255)), on_layer(file, "green", (0, 255, 0, 255))
    file.Objects.AddMesh(square(), red)
    file.Objects.AddMesh(square(50), on_layer(file, "hidden", (0, 0, 0, 255), False))
    red.ColorSource = r.ObjectColorSource.ColorFromParent
    block = file.InstanceDefinitions.Add("tile", "", r.Point3d(0, 0, 0), [square()], [red])
    file.Objects.AddInstanceObject(block, r.Transform.Translation(2, 0, 0), green)
    scene = opened("a.3dm", file.ToByteArray())
    assert scene.metres_per_unit == pytest.approx(0.3048) and "green/tile/tile/Mesh" in w.paths(scene)
    assert np.allclose(scene.bounds(), [(0, 0, 0), (3, 1, 0)])
    assert seen(scene, (0.5, 0.5), (1.5, 0.5), (2.5, 0.5)) == [[255, 0, 0], None, [0, 255, 0]]


def test_curves_points_and_far_meshes(opened):
    file = r.File3dm()
    file.Objects.AddMesh(square(1e8 + 0.25))
    file.Objects.AddCircle(r.Circle(5))
    file.Objects.AddPointCloud([r.Point3d(0, 0, 1), r.Point3d(0, 0, 2)])
    scene = opened("a.3dm", file.ToByteArray())
    assert np.allclose(scene.bounds(), [(-5, -5, 0), (1e8 + 1.25, 5, 2)], rtol=0, atol=0.02)
    assert scene.summary().points == 2


def pipe():
    line = r.Cylinder(r.Circle(1), 3)
    return r.Extrusion.CreatePipeExtrusion(line, 2, True, True)


@pytest.mark.parametrize(
    ("shape", "area", "volume"),
    [
        (lambda: r.Sphere(r.Point3d(0, 0, 0), 1).ToNurbsSurface(), 4 * np.pi, 4 / 3 * np.pi),
        (lambda: r.Brep.CreateFromBox(r.BoundingBox(0, 0, 0, 1, 2, 3)), 22, 6),
        (lambda: r.Cylinder(r.Circle(1), 3).ToBrep(True, True), 8 * np.pi, 3 * np.pi),
        (pipe, 24 * np.pi, 9 * np.pi),
    ],
)
def test_surfaces_that_were_saved_with_no_mesh(opened, shape, area, volume):
    (file := r.File3dm()).Objects.Add(shape(), None)
    (mesh,) = w.meshes(scene := opened("a.3dm", file.ToByteArray()))
    a, b, c = mesh.vertices[mesh.faces].swapaxes(0, 1)
    sides = np.cross(b - a, c - a)
    assert (scene.summary().area, (sides * a).sum() / 6) == pytest.approx((area, volume), rel=0.02)
    assert ((sides * mesh.normals[mesh.faces[:, 0]]).sum(axis=1) > -1e-9).all()


@pytest.mark.parametrize("is_embedded", [False, True])
def test_a_physical_material_with_a_picture(opened, seen, tmp_path, is_embedded):
    file, material, attributes, mesh = r.File3dm(), r.Material(), r.ObjectAttributes(), square()
    (elsewhere := tmp_path / "a.png").write_bytes(w.image())
    material.SetBitmapTexture(str(elsewhere))
    if is_embedded:
        file.EmbeddedFiles.Add(r.File3dmEmbeddedFile.Read(str(elsewhere)))
    material.ToPhysicallyBased()
    material.PhysicallyBased.Metallic = 0.5
    file.Materials.Add(material)
    attributes.MaterialSource, attributes.MaterialIndex = r.ObjectMaterialSource.MaterialFromObject, 0
    for x, y, _ in w.SQUARE.tolist():
        mesh.TextureCoordinates.Add(x, y)
    file.Objects.AddMesh(mesh, attributes)
    scene = opened("a.3dm", file.ToByteArray(), {} if is_embedded else {"a.png": w.image()})
    assert seen(scene, *w.QUARTERS[:2]) == [[255, 0, 0], [0, 255, 0]] and w.meshes(scene)[0].material.metallic == 0.5


def test_a_cut_file_is_refused(refusal):
    (file := r.File3dm()).Objects.AddMesh(square())
    assert "cut short" in refusal("a.3dm", file.ToByteArray()[:-300])
