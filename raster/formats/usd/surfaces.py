"""A material's UsdPreviewSurface: for each of its inputs, a value or the texture that is connected to it."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pxr import UsdShade

from raster.arrays import Array

_CHANNELS = {"outputs:g": 1, "outputs:b": 2, "outputs:a": 3}
_MOST_STEPS = 16
"""Through transforms of texture coordinates, which may have a cycle."""


@dataclass(frozen=True, eq=False)
class Map:
    """A UsdUVTexture, as one input uses it."""

    asset: str
    channel: int
    uv_name: str
    transform: Array
    wrap: tuple[str, ...]
    scale: Array
    bias: Array
    fallback: Any


@dataclass(frozen=True, eq=False)
class Surface:
    name: str
    values: dict[str, Any] = field(default_factory=dict)
    maps: dict[str, Map] = field(default_factory=dict)
    color_primvar: str = ""
    """The one that gives its colour, if any does."""

    @property
    def uv_names(self) -> list[str]:
        """That of its colour first."""
        return [self.maps[name].uv_name for name in sorted(self.maps, key=lambda name: name != "diffuseColor")]


def read_surface(material: Any, time: Any) -> Surface | None:
    """None where it has only shaders for particular renderers. MaterialX has a UsdPreviewSurface too."""
    shaders = (material.ComputeSurfaceSource(context)[0] for context in ("", "mtlx"))
    if (shader := next((each for each in shaders if each and "UsdPreviewSurface" in _kind(each)), None)) is None:
        return None
    values, maps, color_primvar = {}, {}, ""
    for given in shader.GetInputs():
        name, (value, origin, output) = given.GetBaseName(), _follow(given, time)
        if origin and "UsdUVTexture" in _kind(origin):
            maps[name] = _map(origin, output, time)
        elif origin and name == "diffuseColor" and "UsdPrimvarReader" in _kind(origin):
            color_primvar, value = _value(origin, "varname", time, ""), _value(origin, "fallback", time)
        if value is not None:
            values[name] = value
    return Surface(material.GetPrim().GetName(), values, maps, color_primvar)


def _kind(shader: Any) -> str:
    return str(shader.GetIdAttr().Get() or "")


def _follow(given: Any, time: Any) -> tuple[Any, Any, str]:
    """An input's value; or None, the shader that feeds it, and the name of that one's output."""
    for attribute in given.GetValueProducingAttributes() if given else ():
        if attribute.GetName().startswith("outputs:"):
            return None, UsdShade.Shader(attribute.GetPrim()), attribute.GetName()
        return attribute.Get(time), None, ""
    return None, None, ""


def _value(shader: Any, name: str, time: Any, default: Any = None) -> Any:
    value = _follow(shader.GetInput(name), time)[0]
    return default if value is None else value


def _map(texture: Any, output: str, time: Any) -> Map:
    transform, feeder = np.eye(3), _follow(texture.GetInput("st"), time)[1]
    for _ in range(_MOST_STEPS):
        if not feeder or "UsdTransform2d" not in _kind(feeder):
            break
        angle = math.radians(_value(feeder, "rotation", time, 0))
        (across, up), (x, y) = _value(feeder, "scale", time, (1, 1)), _value(feeder, "translation", time, (0, 0))
        cos, sin = math.cos(angle), math.sin(angle)
        transform = transform @ [[cos * across, -sin * up, x], [sin * across, cos * up, y], [0, 0, 1]]
        feeder = _follow(feeder.GetInput("in"), time)[1]
    wraps = (_value(texture, name, time, "") for name in ("wrapS", "wrapT"))
    return Map(
        getattr(_value(texture, "file", time), "path", ""),
        _CHANNELS.get(output, 0),
        str(_value(feeder, "varname", time, "st")) if feeder else "st",
        transform[:2],
        tuple({"clamp": "clamp", "black": "clamp", "mirror": "mirror"}.get(wrap, "repeat") for wrap in wraps),
        np.resize(np.array(_value(texture, "scale", time, 1), float), 4),
        np.resize(np.array(_value(texture, "bias", time, 0), float), 4),
        _value(texture, "fallback", time),
    )
