"""A file's small parts are read in batches, which must give what reading each alone does."""

import numpy as np
import pytest

from raster.formats import usd
from raster.formats.fbx import contents
from raster.formats.gltf import batches
from raster.formats.source import Source
from tests.raster.formats import fbx_writer, usd_writer
from tests.raster.formats import writers as w

PARTS = 120
ARRAYS = ("vertices", "faces", "normals", "uv", "uv2", "colors", "tangents")


def parts():
    """Of six forms in turn, with materials or none."""
    rng, model = np.random.default_rng(0), w.Gltf().textured()
    model.json["materials"].append({"normalTexture": {"index": 0}, "occlusionTexture": {"index": 0, "texCoord": 1}})
    shared, primitives = model.accessor(rng.random((4 * PARTS, 3)), np.float32), []
    for number in range(PARTS):
        form, count = number % 6, 3 * (1 + number % 5)

        def floats(width, count=count):
            return model.accessor(rng.random((count, width)), np.float32)

        corners = rng.permutation(2 * count) % count
        given = {"attributes": (attributes := {"POSITION": floats(3)}), "indices": model.accessor(corners, np.uint16)}
        if form == 1:
            del given["indices"]
            attributes["COLOR_0"] = model.accessor(rng.integers(256, size=(count, 4)), np.uint8, normalized=True)
        elif form == 2:
            attributes |= {"NORMAL": floats(3), "TANGENT": floats(4), "TEXCOORD_0": floats(2), "TEXCOORD_1": floats(2)}
            given["material"] = number // 6 % 2
        elif form == 3:
            attributes["POSITION"], given["indices"] = shared, model.accessor(corners + number, np.uint32)
        elif form == 4:
            view = model.view(rng.random((count, 7), np.float32).tobytes(), byteStride=28)
            attributes["NORMAL"] = floats(3)
            for offset, index in zip((0, 16), attributes.values(), strict=True):
                model.json["accessors"][index] |= {"bufferView": view, "byteOffset": offset}
        elif form == 5:
            given["mode"] = 5
        primitives.append(given)
    model.json["meshes"] = [{"primitives": [each]} for each in primitives]
    model.json["nodes"] = [{"mesh": number} for number in range(PARTS)]
    model.json["scenes"] = [{"nodes": list(range(PARTS))}]
    return model, primitives


def test_batches_give_the_same_meshes(opened, monkeypatch):
    data, made, batched = parts()[0].binary(), {}, batches.batched
    monkeypatch.setattr(batches, "batched", lambda *given: made.update(batched(*given)) or made)
    together = w.meshes(opened("a.glb", data))
    assert len(made) == PARTS * 5 // 6
    monkeypatch.setattr(batches, "batched", lambda *_: {})
    for one, other in zip(together, w.meshes(opened("a.glb", data)), strict=True):
        for name in ARRAYS:
            assert np.array_equal(getattr(one, name), getattr(other, name)), name
        assert (one.material.name, one.material.color) == (other.material.name, other.material.color)
        assert (one.crease_angle, one.reach) == (other.crease_angle, other.reach)


@pytest.mark.parametrize(
    ("where", "change", "words"),
    [
        ("POSITION", {"count": 2}, "meshes[60].primitives[0]: a face names vertex 2"),
        ("POSITION", {"byteOffset": 4}, "it needs 40 bytes, but its view has 36"),
        ("POSITION", {"byteOffset": -4}, "its byteOffset must be a whole number"),
        ("POSITION", {"bufferView": 10**6}, "it names bufferViews[1000000]"),
        ("view", {"byteOffset": 10**6}, "is cut short"),
        ("view", {"buffer": 1}, "it names buffers[1]"),
    ],
)
def test_a_fault_in_one_is_still_named(refusal, where, change, words):
    model, primitives = parts()
    accessor = model.json["accessors"][primitives[60]["attributes"]["POSITION"]]
    (model.json["bufferViews"][accessor["bufferView"]] if where == "view" else accessor).update(change)
    assert words in refusal("a.glb", model.binary())


def test_a_part_that_is_not_finite_loses_only_its_own_faces(opened):
    model, primitives = parts()
    primitives[60]["attributes"]["POSITION"] = model.accessor(np.full((3, 3), np.nan), np.float32)
    assert len(w.meshes(opened("a.glb", model.binary(), warns=["left out 2 triangles"]))) == PARTS - 1


def plate(change=str):
    colors = '<base name="a" displaycolor="#ff0000"/><base name="b" displaycolor="#00ff00"/>'
    objects = [
        w.threemf_object(n, f'pid="9" pindex="{n % 2}"').replace('z="0"', f'z="{n}"').replace("<mesh>", "\n<mesh>")
        for n in range(6)
    ]
    objects[3] = change(objects[3])
    resources = f'<basematerials id="9">{colors}</basematerials>{"".join(objects)}'
    return w.threemf(w.threemf_model(resources, "".join(f'<item objectid="{n}"/>' for n in range(6))))


def test_a_plates_objects_keep_their_own_shapes_colours_and_names(opened):
    meshes = w.meshes(opened("a.3mf", plate()))
    assert meshes[0].vertices.base is meshes[2].vertices.base
    for number, mesh in enumerate(meshes):
        assert (mesh.name, mesh.material.name) == (f"object_{number}", "ab"[number % 2])
        assert np.array_equal(mesh.vertices[mesh.faces], w.SQUARE[w.HALVES] + (0, 0, number))


@pytest.mark.parametrize("corner", [4, -1])
def test_an_object_cannot_name_its_neighbours_vertex(refusal, corner):
    message = refusal("a.3mf", plate(lambda text: text.replace('v3="3"', f'v3="{corner}"')))
    assert f"in triangle 1, a face names vertex {corner}" in message


def assert_drawn_alike(scene, expected):
    """Corner by corner, since vertices may be numbered otherwise."""
    assert w.paths(scene) == w.paths(expected)
    assert np.array_equal(scene.flat().world, expected.flat().world)
    for one, other in zip(w.meshes(scene), w.meshes(expected), strict=True):
        for name in ("vertices", "normals", "uv", "uv2", "colors"):
            ours, theirs = (None if (rows := getattr(m, name)) is None else rows[m.faces] for m in (one, other))
            assert np.array_equal(ours, theirs), (one.name, name)
        assert (one.name, one.crease_angle) == (other.name, other.crease_angle)
        assert (one.material.name, one.material.color) == (other.material.name, other.material.color)


@pytest.mark.parametrize("form", [{}, {"binary": False}, {"order": ">"}])
def test_fbx_lots_give_the_same_meshes(opened, monkeypatch, form):
    data, made, joined = fbx_writer.assembly(48, **form), {}, contents.small_surfaces
    monkeypatch.setattr(contents, "small_surfaces", lambda *given: made.update(joined(*given)) or made)
    together = opened("a.fbx", data)
    assert len(made) == 48
    monkeypatch.setattr(contents, "small_surfaces", lambda *_: {})
    assert_drawn_alike(together, opened("a.fbx", data))


def fbx_with(**changes):
    return fbx_writer.assembly(48, lambda number, part: part.update(changes if number == 20 else {}))


def test_an_fbx_part_cannot_name_its_neighbours_vertex(refusal):
    assert "a face names vertex 7, but they are numbered 0 to 6" in refusal("a.fbx", fbx_with(faces=[(0, 1, 7)]))


def test_an_fbx_part_at_fault_loses_only_its_own(opened):
    lost = fbx_with(points=np.full((7, 3), np.nan), faces=[(0, 1, 2)])
    assert (
        len(w.meshes(opened("a.fbx", lost, warns=["left out 1 triangle"])))
        == len(w.meshes(opened("a.fbx", fbx_with()))) - 1
    )
    opened(
        "a.fbx", fbx_with(records=[fbx_writer.layer("Normal", [(0, 0, 1)])]), warns=["Normals of 'part20' are left out"]
    )


def usd_parts(fault=""):
    """Of five forms in turn. The group hands down a material to half of them."""
    subset = 'def GeomSubset "s" {\nint[] indices = [1]\nrel material:binding = </paint>\n}'
    forms = [
        'texCoord2f[] primvars:st = [(0, 0), (1, 0), (1, 1)] (interpolation = "faceVarying")\n'
        "int[] primvars:st:indices = [0, 1, 2, 0, 2, 1, 1]",
        f'uniform token orientation = "leftHanded"\n{subset}',
        'int[] holeIndices = [0]\nnormal3f[] normals = [(0, 0, 1), (0, 1, 1)] (interpolation = "uniform")',
        'color3f[] primvars:displayColor = [(1, 0, 0), (0, 1, 0)] (interpolation = "uniform")',
        'uniform token subdivisionScheme = "none"\ncolor3f[] primvars:displayColor = [(0, 0, 1)]',
    ]
    lists = "[4, 3]", "[0, 1, 2, 3, 3, 2, 4]"
    points = (f"[(0,0,{n}), (1,0,0), (1,1,0), (0,1,0), (0,{n + 2},0)]" for n in range(60))
    prims = [usd_writer.mesh(forms[n % 5], each, *lists, name=f"part{n}") for n, each in enumerate(points)]
    prims[20] = prims[20].replace("2, 4]", fault or "2, 4]")
    group = "\n".join(['def Xform "group" {', "rel material:binding = </paint>", *prims[30:], "}"])
    return usd_writer.stage(usd_writer.material("color3f inputs:diffuseColor = (1, 1, 0)"), *prims[:30], group)


def test_usd_lots_give_the_same_meshes(monkeypatch):
    pytest.importorskip("pxr")
    from raster.formats.usd import prims

    made, joined = {}, prims.in_lots
    monkeypatch.setattr(prims, "in_lots", lambda drafts: made.update(joined(drafts)) or made)
    together = usd._read(Source("a.usda", data=usd_parts()))
    assert len(made) == 60
    assert [mesh.material.name for mesh in w.meshes(together)].count("paint") == 6 + 36
    monkeypatch.setattr(prims, "in_lots", lambda _: {})
    assert_drawn_alike(together, usd._read(Source("a.usda", data=usd_parts())))


def test_a_usd_part_cannot_name_its_neighbours_vertex(opened):
    pytest.importorskip("pxr")
    scene = opened("a.usda", usd_parts("2, 5]"), warns=["'/part20' is left out: a face names vertex 5"])
    assert len(w.meshes(scene)) == 71
