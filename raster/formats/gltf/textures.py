"""glTF's textures. Its v runs downward, where ours runs upward."""

import math
from urllib.parse import unquote

import numpy as np

from raster.arrays import Array
from raster.errors import FormatError
from raster.formats.common.budget import LimitError
from raster.formats.common.images import Images
from raster.formats.gltf.document import Document, Json, extension, whole
from raster.formats.source import quoted
from raster.scene.picture import Picture
from raster.scene.texture import Texture

_WRAPS = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_NEAREST = 9728
_OTHER_IMAGES = ("EXT_texture_webp", "EXT_texture_avif", "MSFT_texture_dds", "KHR_texture_basisu")
_FLIP_V = np.array([[1.0, 0, 0], [0, -1, 1], [0, 0, 1]])


class Textures:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._images = Images(document.source)
        self._samplers: dict[int, Json] = dict(enumerate(document.json.get("samplers", ())))
        self._made: dict[tuple[int, int, str], Texture] = {}
        for item in (*document.json.get("images", ()), *document.json.get("buffers", ())):
            if item.get("uri", "data:")[:5].lower() != "data:":
                self._images.mention(unquote(item["uri"]))

    def get(self, use: Json, uv_sets: list[int]) -> Texture | None:
        """`uv_sets` gathers the TEXCOORD sets that one material's maps read, as a mesh's `uv` and `uv2`."""
        if (picture := self._picture(use["index"])) is None:
            return None
        placing = extension(use, "KHR_texture_transform") or {}
        uv_set = whole(placing, "texCoord", whole(use, "texCoord", 0))
        if uv_set not in uv_sets:
            if len(uv_sets) == 2:
                self._document.source.warn("a map is left out: its material uses a third set of texture coordinates")
                return None
            uv_sets.append(uv_set)
        key = use["index"], uv_sets.index(uv_set), repr(placing)
        if key not in self._made:
            sampler = self._samplers.get(self._document.item("textures", use["index"]).get("sampler", -1), {})
            wrap = tuple(_WRAPS.get(sampler.get(axis, 0), "repeat") for axis in ("wrapS", "wrapT"))
            nearest = sampler.get("magFilter") == _NEAREST
            self._made[key] = Texture(picture, wrap, nearest, _uv_transform(placing), key[1])
        return self._made[key]

    def _picture(self, index: int) -> Picture | None:
        """A texture that leads to no image is left out, like one whose file is missing."""
        try:
            return self._image(self._document.item("textures", index))
        except (FormatError, LimitError):
            raise
        except ValueError as error:
            self._document.source.warn(f"textures[{index!s:.20}] is left out: {error}")
            return None

    def _image(self, texture: Json) -> Picture | None:
        document = self._document
        holders = [texture, *(extension(texture, name) or {} for name in _OTHER_IMAGES)]
        holder = next((holder for holder in holders if "source" in holder), None)
        if holder is None:
            kinds = ", ".join(map(quoted, texture.get("extensions", ()))) or "no image"
            raise ValueError(f"it has only {kinds}")
        if holder is holders[-1]:
            document.source.warn("its KTX2 textures (KHR_texture_basisu) are left out: there is no decoder for them")
            return None
        index = holder["source"]
        image, label = document.item("images", index), f"images[{index}]"
        if "bufferView" in image:
            return self._images.embedded(index, label, lambda: bytes(document.view(image["bufferView"])))
        if not image.get("uri"):
            raise ValueError(f"{label} has no data")
        if image["uri"][:5].lower() == "data:":
            return self._images.embedded(index, label, lambda: document.fetch(image["uri"]))
        return self._images.named(unquote(image["uri"]))


def _uv_transform(given: Json) -> Array:
    (x, y), (across, down) = given.get("offset", (0, 0)), given.get("scale", (1, 1))
    cosine, sine = math.cos(given.get("rotation", 0)), math.sin(given.get("rotation", 0))
    matrix = np.array([[cosine * across, sine * down, x], [-sine * across, cosine * down, y], [0, 0, 1]], float)
    flipped: Array = _FLIP_V @ matrix @ _FLIP_V
    return flipped[:2]
