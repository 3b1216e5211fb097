"""glTF's materials. Its factors are linear and its v runs downward, where ours are sRGB and upward."""

import math
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

import numpy as np

from raster import srgb
from raster.arrays import Array, finite, frozen
from raster.errors import FormatError
from raster.formats.common.budget import LimitError
from raster.formats.common.images import Images
from raster.formats.common.source import printable, quoted
from raster.formats.gltf.document import Document, Json, extension, whole
from raster.scene.material import Material
from raster.scene.picture import Picture
from raster.scene.texture import Texture

_WRAPS = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_GLOSSY = "KHR_materials_pbrSpecularGlossiness"
_NEAREST = 9728
_FLIP_V = np.array([[1.0, 0, 0], [0, -1, 1], [0, 0, 1]])
_DIELECTRIC = 0.04
"""The share of light that a surface with no metal in it reflects head on."""
_CLEAREST = 0.25
"""The alpha of glass that lets all light through, which would otherwise vanish, since nothing here refracts."""


class Materials:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._images = Images(document.source)
        self._samplers: dict[int, Json] = dict(enumerate(document.json.get("samplers", ())))
        self._made: dict[int, tuple[Material, list[int]]] = {}
        self._uv_sets: list[int] = []

    def start_decoding(self, index: int) -> None:
        """Nothing is decoded while loading."""

    def get(self, index: int) -> tuple[Material, list[int]]:
        """A material, and the TEXCOORD sets that it expects as a mesh's `uv` and `uv2`."""
        given = self._document.item("materials", index)
        if index not in self._made:
            self._uv_sets = []
            with self._document.source.place(f"materials[{index}]"):
                self._made[index] = self._make(given, index), self._uv_sets
        return self._made[index]

    def _make(self, given: Json, index: int) -> Material:
        glossy = extension(given, _GLOSSY)
        base = self._metallic(given.get("pbrMetallicRoughness", {})) if glossy is None else self._glossy(glossy)
        strength = (extension(given, "KHR_materials_emissive_strength") or {}).get("emissiveStrength", 1)
        emissive = _encoded(finite(given.get("emissiveFactor", (0, 0, 0))[:3], (3,), "its emissiveFactor") * strength)
        glow = self._texture(given.get("emissiveTexture"))
        material = replace(
            base,
            alpha_mode=given.get("alphaMode", "opaque").lower(),
            alpha_cutoff=float(given.get("alphaCutoff", 0.5)),
            normal_map=self._texture(given.get("normalTexture")),
            normal_scale=float(given.get("normalTexture", {}).get("scale", 1)),
            occlusion_map=self._texture(given.get("occlusionTexture")),
            occlusion_strength=_fraction(given.get("occlusionTexture", {}), "strength"),
            # Without its missing map, the whole surface would glow.
            emissive=(0, 0, 0) if "emissiveTexture" in given and not glow else (emissive[0], emissive[1], emissive[2]),
            emissive_map=glow,
            double_sided=bool(given.get("doubleSided")),
            unlit=extension(given, "KHR_materials_unlit") is not None,
            name=printable(str(given.get("name") or f"material_{index}")),
        )
        return _as_glass(material, extension(given, "KHR_materials_transmission") or {})

    def _metallic(self, given: Json) -> Material:
        texture = self._texture(given.get("baseColorTexture"))
        factors = self._texture(given.get("metallicRoughnessTexture"))
        return Material(
            _encoded(_rgba(given, "baseColorFactor")),
            texture,
            metallic=0 if "metallicRoughnessTexture" in given and not factors else _fraction(given, "metallicFactor"),
            roughness=_fraction(given, "roughnessFactor"),
            metallic_roughness_map=factors,
        )

    def _glossy(self, given: Json) -> Material:
        """Specular-glossiness as the nearest metallic-roughness: a metal is a surface whose colour is its specular."""
        diffuse, specular = _rgba(given, "diffuseFactor").copy(), _rgba(given, "specularFactor")[:3]
        texture, gloss = (
            self._texture(given.get("diffuseTexture")),
            self._texture(given.get("specularGlossinessTexture")),
        )
        glossiness = _fraction(given, "glossinessFactor")
        if gloss is not None:
            self._document.source.budget.spend(gloss.image.nbytes, "a glossiness map", pixels=True)
            image = np.full_like(gloss.image, 255)
            image[..., 1] = (255 - glossiness * np.arange(256)).round().astype(np.uint8)[gloss.image[..., 3]]
            rough = Texture(frozen(image), (gloss.wrap[0], gloss.wrap[1]), gloss.nearest, gloss.transform, gloss.uv_set)
            return Material(_encoded(diffuse), texture, metallic=0, roughness=1, metallic_roughness_map=rough)
        reflected = max(0.0, specular.max() - _DIELECTRIC)
        metallic = 0.0 if texture or diffuse[:3].max() >= reflected else 1 - diffuse[:3].max() / reflected
        diffuse[:3] += metallic * specular
        return Material(_encoded(diffuse), texture, metallic=metallic, roughness=1 - glossiness)

    def _texture(self, use: Json | None) -> Texture | None:
        if not use or (image := self._pixels(use)) is None:
            return None
        placing = extension(use, "KHR_texture_transform") or {}
        uv_set = whole(placing, "texCoord", whole(use, "texCoord", 0))
        if uv_set not in self._uv_sets:
            if len(self._uv_sets) == 2:
                self._document.source.warn("a map is left out: its material uses a third set of texture coordinates")
                return None
            self._uv_sets.append(uv_set)
        texture = self._document.item("textures", use["index"])
        sampler = self._samplers.get(texture.get("sampler", -1), {})
        wrap_s, wrap_t = (_WRAPS.get(sampler.get(axis, 0), "repeat") for axis in ("wrapS", "wrapT"))
        nearest = sampler.get("magFilter") == _NEAREST
        return Texture(image, (wrap_s, wrap_t), nearest, _uv_transform(placing), self._uv_sets.index(uv_set))

    def _pixels(self, use: Json) -> Picture | None:
        """A texture that leads to no image is left out, like one whose file is missing."""
        try:
            return self._image(self._document.item("textures", use["index"]))
        except (FormatError, LimitError):
            raise
        except ValueError as error:
            self._document.source.warn(f"textures[{use['index']!s:.20}] is left out: {error}")
            return None

    def _image(self, texture: Json) -> Picture | None:
        document = self._document
        holders = [texture, *(extension(texture, name) or {} for name in ("EXT_texture_webp", "EXT_texture_avif"))]
        index = next((holder["source"] for holder in holders if "source" in holder), None)
        if index is None:
            kinds = ", ".join(map(quoted, texture.get("extensions", ()))) or "no image"
            raise ValueError(f"it has only {kinds}")
        image = document.item("images", index)
        label = f"images[{index}]"
        if "bufferView" in image:
            return self._images.embedded(index, label, lambda: bytes(document.view(image["bufferView"])))
        if not image.get("uri"):
            raise ValueError(f"{label} has no data")
        if image["uri"][:5].lower() == "data:":
            return self._images.embedded(index, label, lambda: document.fetch(image["uri"]))
        return self._images.named(unquote(image["uri"]))


def _as_glass(material: Material, transmission: Json) -> Material:
    """Where a map says which parts are clear, the material is left opaque."""
    clear = _fraction(transmission, "transmissionFactor", 0) * (1 - (material.metallic or 0))
    if not clear or "transmissionTexture" in transmission or material.alpha_mode == "mask":
        return material
    alpha = (material.color[3] if material.alpha_mode == "blend" else 1) * (1 - (1 - _CLEAREST) * clear)
    return replace(material, color=(*material.color[:3], alpha), alpha_mode="blend")


def _fraction(given: Json, name: str, default: float = 1.0) -> float:
    return min(max(float(given.get(name, default)), 0.0), 1.0)


def _rgba(given: Json, name: str) -> Array:
    return finite([*given.get(name, (1, 1, 1)), 1][:4], (4,), f"its {name}")


def _encoded(linear: Array) -> tuple[Any, ...]:
    """Alpha is not a colour, and stays as it is."""
    return (*srgb.from_linear(linear[:3]).clip(0, 1).tolist(), *linear[3:].clip(0, 1).tolist())


def _uv_transform(given: Json) -> Array:
    (x, y), (across, down) = given.get("offset", (0, 0)), given.get("scale", (1, 1))
    cosine, sine = math.cos(given.get("rotation", 0)), math.sin(given.get("rotation", 0))
    matrix = np.array([[cosine * across, sine * down, x], [-sine * across, cosine * down, y], [0, 0, 1]], float)
    flipped: Array = _FLIP_V @ matrix @ _FLIP_V
    return flipped[:2]
