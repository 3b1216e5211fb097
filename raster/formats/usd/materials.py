"""A preview surface and its textures as a `Material`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pxr import UsdShade

from raster import srgb
from raster.formats.common.damage import leaving_out
from raster.formats.common.images import ALPHA, RED, Channel, laid_like
from raster.formats.source import Source, quoted
from raster.formats.usd.surfaces import Surface, read_surface
from raster.formats.usd.textures import Textures
from raster.scene.material import PLAIN, Material
from raster.scene.texture import Texture

_PURPOSES = ("preview", "full")
_GREY = (0.18, 0.18, 0.18)


@dataclass(frozen=True)
class Paint:
    """What a material depends on, of the prim that it is on."""

    color: tuple[float, ...] | None = None
    opacity: float = 1.0
    uv_names: tuple[str, ...] = ()
    is_painted: bool = False
    """Whether its vertices have colours."""


class Materials:
    def __init__(self, source: Source, textures: Textures, time: Any) -> None:
        self._source, self._textures, self._time = source, textures, time
        self._surfaces: dict[Any, Surface | None] = {}
        self._made: dict[tuple[Surface | None, Paint], Material | None] = {}

    @staticmethod
    def has_own(prim: Any) -> bool:
        return any(each.GetName().startswith("material:binding") for each in prim.GetAuthoredRelationships())

    def bound_to(self, prim: Any) -> Surface | None:
        found = (UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial(purpose)[0] for purpose in _PURPOSES)
        if (material := next(filter(None, found), None)) is None:
            return None
        if (path := material.GetPath()) not in self._surfaces:
            self._surfaces[path] = None
            with leaving_out(self._source, f"the material {quoted(path.name)}"):
                self._surfaces[path] = read_surface(material, self._time)
        return self._surfaces[path]

    def get(self, surface: Surface | None, paint: Paint) -> Material | None:
        if surface and not surface.color_primvar:
            paint = Paint(uv_names=paint.uv_names if surface.maps else ())
        if (surface, paint) not in self._made:
            self._made[surface, paint] = _Maker(surface, paint, self._textures).material() if surface else _plain(paint)
        return self._made[surface, paint]


def _plain(paint: Paint) -> Material | None:
    if paint.opacity == 1 and (paint.is_painted or not paint.color):
        return None
    return Material(
        (*((1, 1, 1) if paint.is_painted else paint.color or PLAIN.color[:3]), paint.opacity), name="default"
    )


class _Maker:
    def __init__(self, surface: Surface, paint: Paint, textures: Textures) -> None:
        self._surface, self._paint, self._images = surface, paint, textures.images
        found = {name: textures.get(each, paint.uv_names) for name, each in surface.maps.items() if paint.uv_names}
        self._textures = {name: texture for name, texture in found.items() if texture}

    def material(self) -> Material:
        color, texture = self._color("diffuseColor", _GREY)
        if self._surface.color_primvar and self._paint.color:
            color = (1, 1, 1) if self._paint.is_painted else self._paint.color
        opacity, threshold = self._number("opacity", 1), self._number("opacityThreshold", 0)
        if (mask := self._channel("opacity")) and not (texture and mask == Channel(texture.picture, ALPHA)):
            picture = self._images.cut_out(texture.picture if texture else None, mask)
            texture = laid_like(picture, texture or self._textures["opacity"])
        glow, glow_map = self._color("emissiveColor", (0, 0, 0))
        return Material(
            (*color, opacity),
            texture,
            "mask" if threshold > 0 else "auto" if mask else "blend" if opacity < 1 else "opaque",
            threshold or 0.5,
            normal_map=self._normal_map(),
            occlusion_map=self._in_red("occlusion"),
            emissive=(glow[0], glow[1], glow[2]),
            emissive_map=glow_map,
            name=self._surface.name,
            ior=max(float(self._surface.values.get("ior", 1.5)), 1),
            clearcoat=self._number("clearcoat", 0),
            clearcoat_map=self._in_red("clearcoat"),
            clearcoat_roughness=0.01
            if "clearcoatRoughness" in self._textures
            else self._number("clearcoatRoughness", 0.01),
            **self._reflection(),
        )

    def _reflection(self) -> dict[str, Any]:
        is_specular = bool(self._surface.values.get("useSpecularWorkflow"))
        rough, metal = self._channel("roughness"), None if is_specular else self._channel("metallic")
        if is_specular and not rough:
            color, texture = self._color("specularColor", (0, 0, 0))
            glossiness = 1 - self._number("roughness", 0.5)
            return {"glossiness": glossiness, "specular_color": color, "specular_glossiness_map": texture}
        like = self._textures.get("roughness" if rough else "metallic") if rough or metal else None
        return {
            "metallic": 0 if is_specular else self._number("metallic", 0),
            "roughness": self._number("roughness", 0.5),
            "metallic_roughness_map": laid_like(self._images.packed(None, rough, metal), like),
        }

    def _number(self, name: str, default: float) -> float:
        """1 where there is a texture, which multiplies it."""
        return (
            1
            if name in self._textures
            else float(np.nan_to_num(self._surface.values.get(name, default)).clip(0, 1).mean())
        )

    def _color(self, name: str, default: tuple[float, ...]) -> tuple[tuple[float, ...], Texture | None]:
        """In sRGB. A texture's scale becomes the colour that multiplies it."""
        light, texture, given = (
            self._surface.values.get(name, default),
            self._textures.get(name),
            self._surface.maps.get(name),
        )
        if given and texture:
            light = given.scale
        elif given and name == "diffuseColor":
            light = (
                srgb.to_linear(PLAIN.color) if given.fallback is None or not any(given.fallback[:3]) else given.fallback
            )
        return tuple(srgb.from_linear(np.nan_to_num(np.resize(light, 3))).tolist()), texture

    def _channel(self, name: str) -> Channel | None:
        if (texture := self._textures.get(name)) is None:
            return None
        given = self._surface.maps[name]
        low = float(given.bias[given.channel])
        return Channel(texture.picture, given.channel, low, low + float(given.scale[given.channel]))

    def _in_red(self, name: str) -> Texture | None:
        if (channel := self._channel(name)) is None or channel == Channel(channel.picture, RED):
            return self._textures.get(name)
        return laid_like(self._images.packed(channel, None, None), self._textures[name])

    def _normal_map(self) -> Texture | None:
        """Its scale and bias take the image to −1 to 1, or flip an axis. Many files forget them."""
        if (texture := self._textures.get("normal")) is None:
            return None
        scale, bias = (
            each[:3].tolist() for each in (self._surface.maps["normal"].scale, self._surface.maps["normal"].bias)
        )
        if (scale, bias) in (([2] * 3, [-1] * 3), ([1] * 3, [0] * 3)):
            return texture
        red, green, blue = (
            Channel(texture.picture, axis, (bias[axis] + 1) / 2, (bias[axis] + scale[axis] + 1) / 2)
            for axis in range(3)
        )
        return laid_like(self._images.packed(red, green, blue), texture)
