"""What a material's properties mean: as Lambert or Phong, as Blender uses those, or as a physical shader's inputs."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from raster import srgb
from raster.formats.common.colors import highlight
from raster.formats.fbx.document import ZEROS, Object, Properties, Triple
from raster.scene.material import PLAIN

_STANDARD_MAPS = {
    "color": ("DiffuseColor", "Diffuse"),
    "normal": ("NormalMap",),
    "bump": ("Bump",),
    "glow": ("EmissiveColor", "Emissive", "EmissiveFactor"),
    "opacity": ("TransparentColor", "TransparencyFactor", "Transparent"),
}
_BLENDER_MAPS = {**_STANDARD_MAPS, "metallic": ("ReflectionFactor",), "roughness": ("ShininessExponent", "Shininess")}
_PHYSICAL = {
    "color": ("basecolor", "color"),
    "weight": ("base", "baseweight"),
    "metallic": ("metalness", "metallic", "basemetalness"),
    "roughness": ("specularroughness", "roughness", "glossiness"),
    "normal": ("normalcamera", "normal", "norm", "geometrynormal"),
    "bump": ("bump",),
    "occlusion": ("ao", "ambientocclusion"),
    "glow": ("emissioncolor", "emitcolor", "emissive", "emission"),
    "glow_weight": ("emissiveintensity", "emissionweight", "emission", "emissionluminance"),
    "opacity": ("opacity", "geometryopacity", "cutout", "alpha"),
    "transmission": ("transmission", "transmissionweight", "transparency"),
}
"""The `_plain` names of inputs in Standard Surface, Arnold, Stingray, OpenPBR, and 3ds Max's Physical, PBR and glTF."""


@dataclass(frozen=True)
class Shader:
    color: Triple = (PLAIN.color[0], PLAIN.color[1], PLAIN.color[2])
    opacity: float = 1.0
    glow: Triple = ZEROS
    glow_weight: float = 1.0
    fields: Mapping[str, Any] = field(default_factory=dict)
    """More of a `Material`'s."""
    maps: Mapping[str, tuple[str, ...]] = field(default_factory=lambda: _STANDARD_MAPS)
    """For each role, the properties that its texture may be connected to."""
    is_gloss: bool = False
    """Whether the roughness map is white where the surface is smooth."""


def shader_of(material: Object, textured: Iterable[str]) -> Shader:
    """`textured` are the properties that have textures."""
    given = material.properties
    inputs = {_plain(name): name for name in reversed(given.names()) if "|" in name}
    if "basecolor" in inputs and any(name in inputs for name in _PHYSICAL["roughness"]):
        return _physical(given, inputs, textured)
    if material.document.blender_version >= 2.8:
        return _principled(given)
    is_lambert = (material.record["ShadingModel"].text() or given.text("ShadingModel")).lower() == "lambert"
    specular, shininess = highlight(_product(given, "Specular", None), given.number(*_shininess(given)))
    # The format does not say. Maya's colours are in linear light, and others' are as a screen shows them.
    shown = _encoded if material.document.is_from_maya else _unit
    return Shader(
        shown(_product(given, "Diffuse", Shader.color)),
        _opacity(given),
        shown(given.triple("EmissiveColor", given.triple("Emissive"))),
        given.number("EmissiveFactor", 1),
        {"specular": 0 if is_lambert else specular, "shininess": shininess},
    )


def _product(given: Properties, name: str, default: Any) -> Any:
    """A colour times its factor. Old files give only the product, under the bare name."""
    if name in given and f"{name}Color" not in given:
        return _unit(given.triple(name))
    color, factor = given.triple(f"{name}Color", default), given.number(f"{name}Factor", 1)
    return color and _unit([factor * part for part in color])


def _shininess(given: Properties) -> tuple[str, float]:
    return "Shininess" if "Shininess" in given else "ShininessExponent", 20


def _opacity(given: Properties) -> float:
    """Exporters put the transparency in the colour or in its factor, and most add the result."""
    transparency = given.number("TransparencyFactor", 1) * sum(given.triple("TransparentColor")) / 3
    return given.number("Opacity", 1) if "Opacity" in given else 1 - transparency


def _principled(given: Properties) -> Shader:
    """Blender stores its Principled shader under Phong's names, with colours in linear light."""
    roughness = 1 - max(given.number(*_shininess(given)), 0) ** 0.5 / 10
    return Shader(
        _encoded(given.triple("DiffuseColor", (0.8, 0.8, 0.8))),
        _opacity(given),
        _encoded(given.triple("EmissiveColor")),
        given.number("EmissiveFactor", 1),
        {"metallic": _fraction(given.number("ReflectionFactor")), "roughness": _fraction(roughness)},
        _BLENDER_MAPS,
    )


def _physical(given: Properties, inputs: Mapping[str, str], textured: Iterable[str]) -> Shader:
    def value(role: str, default: float) -> Triple:
        name = next((inputs[name] for name in _PHYSICAL[role] if name in inputs), "")
        return given.triple(name, (default, default, default))

    def number(name: str, default: float) -> float:
        return given.number(inputs.get(name, ""), default)

    stems = {re.sub("^tex|map$", "", _plain(name)): name for name in textured if "|" in name}
    stems = {stem: name for stem, name in stems.items() if number(f"use{stem}map", 1) and number(f"{stem}mapon", 1)}
    is_gloss, roughness = number("useglossiness", 0) == 1 or bool(number("roughnessinv", 0)), value("roughness", 0.5)[0]
    fields = {"metallic": value("metallic", 0)[0], "transmission": value("transmission", 0)[0]}
    fields["roughness"] = 1 - roughness if is_gloss else roughness
    return Shader(
        _encoded([value("weight", 1)[0] * part for part in value("color", 0.8)]),
        sum(value("opacity", 1)) / 3,
        _encoded(value("glow", 0)),
        value("glow_weight", 1)[0],
        {name: _fraction(amount) for name, amount in fields.items()},
        {
            role: (*(stems[stem] for stem in names if stem in stems), *_STANDARD_MAPS.get(role, ()))
            for role, names in _PHYSICAL.items()
        },
        is_gloss,
    )


def _plain(name: str) -> str:
    """Maya|baseColor and 3dsMax|Parameters|base_color are both basecolor."""
    return name.rpartition("|")[2].replace("_", "").lower()


def _fraction(amount: float) -> float:
    return min(max(amount, 0.0), 1.0)


def _unit(color: Iterable[float]) -> Triple:
    red, green, blue = map(_fraction, color)
    return red, green, blue


def _encoded(light: Iterable[float]) -> Triple:
    return _unit(srgb.from_linear(np.array([*light])).tolist())
