"""A shader and its textures as a `Material`."""

from typing import Any, NamedTuple

from raster.formats.common.images import RED, Channel, laid_like
from raster.formats.fbx.document import ONES, Document, Object
from raster.formats.fbx.shaders import Shader, shader_of
from raster.formats.fbx.textures import Textures, holds_normals, linked_to
from raster.scene.material import Material
from raster.scene.texture import Texture

_ROLES = ("color", "opacity", "normal", "bump", "glow", "occlusion", "metallic", "roughness")


class Use(NamedTuple):
    """What a material depends on, of the faces that it is on."""

    uv_names: tuple[str, ...]
    is_painted: bool
    """Whether their vertices have colours, which then stand in for a plain material's."""
    old_textures: tuple[tuple[str, Object], ...] = ()


class Materials:
    def __init__(self, document: Document) -> None:
        self._source, self._textures = document.source, Textures(document)
        self._made: dict[tuple[Object | None, Use], Material | None] = {}

    def get(self, material: Object | None, use: Use) -> Material | None:
        if (material, use) not in self._made:
            with self._source.place(f"the material {material}"):
                self._made[material, use] = self._make(material, use) if material or use.old_textures else None
        return self._made[material, use]

    def _make(self, material: Object | None, use: Use) -> Material:
        """A map takes the place of its property's value, where in a Material it would multiply it."""
        linked = dict(use.old_textures) | (linked_to(material) if material else {})
        shader = shader_of(material, linked) if material else Shader()
        maps = self._maps(shader, linked, use) if use.uv_names and linked else {}
        texture, opacity = maps.get("color"), shader.opacity
        color = ONES if texture or use.is_painted else shader.color
        # What lies under a texture that is missing was never meant to show, and is often black.
        color = Shader.color if "color" in maps and not any(color) else color
        if mask := maps.get("opacity"):
            picture = self._textures.images.cut_out(texture.picture if texture else None, mask.picture)
            texture, opacity = laid_like(picture, texture or mask), 1
        return Material(
            # No exporter means a surface to be invisible.
            (*color, opacity if 0.001 < opacity < 0.999 else 1),
            texture,
            "auto",
            normal_map=maps.get("normal") or maps.get("bump"),
            occlusion_map=maps.get("occlusion"),
            name=material.name if material else "default",
            **{**shader.fields, **_glow(shader, maps), **self._metal_and_roughness(shader, maps)},
        )

    def _maps(self, shader: Shader, linked: dict[str, Object], use: Use) -> dict[str, Texture | None]:
        chosen = {role: linked[name] for role in _ROLES for name in shader.maps.get(role, ())[::-1] if name in linked}
        if "bump" in chosen and not holds_normals(chosen["bump"]):
            del chosen["bump"]
        return {role: self._textures.get(texture, use.uv_names) for role, texture in chosen.items()}

    def _metal_and_roughness(self, shader: Shader, maps: dict[str, Texture | None]) -> dict[str, Any]:
        rough, metal = maps.get("roughness"), maps.get("metallic")
        if not (like := rough or metal):
            return {}
        roughness = Channel(rough.picture, RED, *((1, 0) if shader.is_gloss else (0, 1))) if rough else None
        packed = self._textures.images.packed(None, roughness, (metal.picture, RED) if metal else None)
        factors = {role: 1 for role in ("roughness", "metallic") if maps.get(role)}
        return {**factors, "metallic_roughness_map": laid_like(packed, like)}


def _glow(shader: Shader, maps: dict[str, Texture | None]) -> dict[str, Any]:
    texture = maps.get("glow")
    if shader.glow_weight <= 0 or not (texture if "glow" in maps else any(shader.glow)):
        return {}
    strength = min(shader.glow_weight, 100)
    return {"emissive": ONES if texture else shader.glow, "emissive_map": texture, "emissive_strength": strength}
