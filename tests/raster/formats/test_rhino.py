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


def test_surfaces_with_no_mesh_and_cut_files_are_told(opened, refusal):
    file = r.File3dm()
    file.Objects.AddSphere(r.Sphere(r.Point3d(0, 0, 0), 1))
    assert "no mesh for 1 of its surfaces" in refusal("a.3dm", file.ToByteArray())
    file.Objects.AddMesh(square())
    opened("a.3dm", file.ToByteArray(), warns=["no mesh"])
    assert "cut short" in refusal("a.3dm", file.ToByteArray()[:-300])
