"""glTF's materials, their extensions and their variants. Numbers out of range are brought into it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from raster.formats.common.colors import from_linear
from raster.formats.gltf.document import Document, Json, extension
from raster.formats.gltf.textures import Textures
from raster.formats.source import printable, quoted
from raster.scene.checks import BRIGHTEST
from raster.scene.material import Material

Fields = dict[str, Any]


def _size(value: float) -> float:
    return max(float(value), 0.0)


def _fraction(value: float) -> float:
    return min(_size(value), 1.0)


def _color(linear: Sequence[float]) -> tuple[float, ...]:
    """Alpha is not a colour, and stays as it is."""
    return *from_linear(linear[:3]), *map(_fraction, linear[3:4])


def _rgb(linear: Sequence[float]) -> tuple[float, ...]:
    return from_linear(linear[:3])


def _bright(linear: Sequence[float]) -> tuple[float, ...]:
    return from_linear(linear[:3], BRIGHTEST)


def _ior(value: float) -> float:
    return max(float(value), 1.0)


_MAP: Any = None
_CORE, _METALLIC, _GLOSSY = "", "pbrMetallicRoughness", "KHR_materials_pbrSpecularGlossiness"
_PROPERTIES: dict[str, dict[str, tuple[str, Callable[[Any], Any]]]] = {
    _METALLIC: {
        "baseColorFactor": ("color", _color),
        "baseColorTexture": ("texture", _MAP),
        "metallicFactor": ("metallic", _fraction),
        "roughnessFactor": ("roughness", _fraction),
        "metallicRoughnessTexture": ("metallic_roughness_map", _MAP),
    },
    _GLOSSY: {
        "diffuseFactor": ("color", _color),
        "diffuseTexture": ("texture", _MAP),
        "specularFactor": ("specular_color", _rgb),
        "glossinessFactor": ("glossiness", _fraction),
        "specularGlossinessTexture": ("specular_glossiness_map", _MAP),
    },
    _CORE: {
        "alphaMode": ("alpha_mode", str.lower),
        "alphaCutoff": ("alpha_cutoff", float),
        "doubleSided": ("double_sided", bool),
        "normalTexture": ("normal_map", _MAP),
        "occlusionTexture": ("occlusion_map", _MAP),
        "emissiveFactor": ("emissive", _bright),
        "emissiveTexture": ("emissive_map", _MAP),
    },
    "KHR_materials_emissive_strength": {"emissiveStrength": ("emissive_strength", _size)},
    "KHR_materials_ior": {"ior": ("ior", lambda value: value and _ior(value))},
    "KHR_materials_specular": {
        "specularFactor": ("specular_factor", _fraction),
        "specularTexture": ("specular_map", _MAP),
        "specularColorFactor": ("specular_color", _bright),
        "specularColorTexture": ("specular_color_map", _MAP),
    },
    "KHR_materials_transmission": {
        "transmissionFactor": ("transmission", _fraction),
        "transmissionTexture": ("transmission_map", _MAP),
    },
    "KHR_materials_volume": {
        "thicknessFactor": ("thickness", _size),
        "thicknessTexture": ("thickness_map", _MAP),
        "attenuationColor": ("attenuation_color", _rgb),
        "attenuationDistance": ("attenuation_distance", lambda value: _size(value) or math.inf),
    },
    "KHR_materials_clearcoat": {
        "clearcoatFactor": ("clearcoat", _fraction),
        "clearcoatTexture": ("clearcoat_map", _MAP),
        "clearcoatRoughnessFactor": ("clearcoat_roughness", _fraction),
        "clearcoatRoughnessTexture": ("clearcoat_roughness_map", _MAP),
        "clearcoatNormalTexture": ("clearcoat_normal_map", _MAP),
    },
    "KHR_materials_sheen": {
        "sheenColorFactor": ("sheen_color", _rgb),
        "sheenColorTexture": ("sheen_color_map", _MAP),
        "sheenRoughnessFactor": ("sheen_roughness", _fraction),
        "sheenRoughnessTexture": ("sheen_roughness_map", _MAP),
    },
    "KHR_materials_iridescence": {
        "iridescenceFactor": ("iridescence", _fraction),
        "iridescenceTexture": ("iridescence_map", _MAP),
        "iridescenceIor": ("iridescence_ior", _ior),
        "iridescenceThicknessTexture": ("iridescence_thickness_map", _MAP),
    },
    "KHR_materials_anisotropy": {
        "anisotropyStrength": ("anisotropy", _fraction),
        "anisotropyRotation": ("anisotropy_rotation", math.degrees),
        "anisotropyTexture": ("anisotropy_map", _MAP),
    },
}
"""For each part of a material, the field that each of its properties sets, and how. Earlier maps get the uv sets."""
_BESIDE_MAPS: dict[str, tuple[str, str, Callable[[Any], float]]] = {
    "normal_map": ("scale", "normal_scale", float),
    "clearcoat_normal_map": ("scale", "clearcoat_normal_scale", float),
    "occlusion_map": ("strength", "occlusion_strength", _fraction),
}
_WITHOUT_MAP: dict[str, Fields] = {
    "emissive_map": {"emissive": (0, 0, 0)},
    "metallic_roughness_map": {"metallic": 0},
    "specular_glossiness_map": {"specular_color": from_linear([0.04] * 3), "glossiness": 0.5},
    "transmission_map": {"transmission": 0},
}
"""Where a map is missing, its factor alone would make the whole surface glow, mirror or vanish."""
_VARIANTS = "KHR_materials_variants"
_KNOWN = (*_PROPERTIES, _VARIANTS, "KHR_materials_unlit")


class Materials:
    def __init__(self, document: Document) -> None:
        self._document, self._textures = document, Textures(document)
        self._made: dict[int, tuple[Material, list[int]]] = {}
        listed = (extension(document.json, _VARIANTS) or {}).get("variants", ())
        self.variants = [str(each.get("name") or f"variant_{index}") for index, each in enumerate(listed)]
        self._variant = self._chosen(document.source.variant)
        for name in document.json.get("extensionsRequired", ()):
            if "_materials_" in name and name not in _KNOWN:
                document.source.warn(f"its materials are shown without {quoted(name)}")

    def _chosen(self, variant: str | None) -> int | None:
        """A file with no variants ignores the choice, which may be meant for another that is loaded with it."""
        if variant is None or not self.variants:
            return None
        for names, wanted in ((self.variants, variant), (list(map(str.casefold, self.variants)), variant.casefold())):
            if wanted in names:
                return names.index(wanted)
        known = ", ".join(map(quoted, self.variants[:20]))
        raise self._document.source.error(f"it has no variant {quoted(variant)}, only {known}")

    def of(self, primitive: Json) -> tuple[Material | None, list[int]]:
        """Its material in the chosen variant, and the TEXCOORD sets that this expects as a mesh's `uv` and `uv2`."""
        mappings = () if self._variant is None else (extension(primitive, _VARIANTS) or {}).get("mappings", ())
        holder = next((each for each in mappings if self._variant in each["variants"]), primitive)
        return self._material(holder["material"]) if "material" in holder else (None, [])

    def _material(self, index: int) -> tuple[Material, list[int]]:
        given = self._document.item("materials", index)
        if index not in self._made:
            uv_sets: list[int] = []
            with self._document.source.place(f"materials[{index}]"):
                name = printable(str(given.get("name") or f"material_{index}"))
                self._made[index] = Material(**self._fields(given, uv_sets), name=name), uv_sets
        return self._made[index]

    def _fields(self, given: Json, uv_sets: list[int]) -> Fields:
        parts = {**(given.get("extensions") or {}), _CORE: given}
        fields: Fields = {"alpha_mode": "opaque", "double_sided": False, "unlit": "KHR_materials_unlit" in parts}
        if _GLOSSY in parts:
            fields["glossiness"] = 1.0
            parts.pop("KHR_materials_specular", None)
        else:
            fields |= {"metallic": 1.0, "roughness": 1.0}
            parts[_METALLIC] = given.get(_METALLIC, {})
        for part, properties in _PROPERTIES.items():
            if holder := parts.get(part):
                for name, (field, convert) in properties.items():
                    if name in holder:
                        value = holder[name]
                        fields |= {field: convert(value)} if convert is not _MAP else self._map(field, value, uv_sets)
        if film := parts.get("KHR_materials_iridescence"):
            ends = film.get("iridescenceThicknessMinimum", 100), film.get("iridescenceThicknessMaximum", 400)
            fields["iridescence_thickness"] = tuple(map(_size, ends))
        return fields

    def _map(self, field: str, use: Json, uv_sets: list[int]) -> Fields:
        if not use:
            return {}
        if (texture := self._textures.get(use, uv_sets)) is None:
            return _WITHOUT_MAP.get(field, {})
        name, other, convert = _BESIDE_MAPS.get(field, ("", "", float))
        return {field: texture, other: convert(use[name])} if name and name in use else {field: texture}
