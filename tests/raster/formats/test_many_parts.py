"""A glTF file's small primitives are read in batches, which must give what reading each alone does."""

import numpy as np
import pytest

from raster.formats.gltf import batches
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
