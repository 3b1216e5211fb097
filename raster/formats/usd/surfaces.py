"""A material's surface shader: for each input, a value or the texture that is connected to it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pxr import Sdf, UsdShade

from raster.arrays import Array
from raster.formats.usd.shaders import DIALECTS, Dialect

_CHANNELS = {"outputs:g": 1, "outputs:b": 2, "outputs:a": 3}
_TEXTURE = re.compile("UsdUVTexture|ND_(tiled|gltf_(color)?)?image|ND_gltf_normalmap")
_PRIMVAR = re.compile("UsdPrimvarReader|ND_geompropvalue|ND_geomcolor")
_FILTER = re.compile("ND_(normalmap|convert|extract|separate|colorcorrect)")
_MOST_STEPS = 16
"""Through a chain of shaders, which may have a cycle."""


@dataclass(frozen=True, eq=False)
class Map:
    """A texture, as one input uses it."""

    asset: str
    channel: int = 0
    uv_name: str = "st"
    transform: Array = field(default_factory=lambda: np.eye(2, 3))
    wrap: tuple[str, ...] = ("repeat", "repeat")
    scale: Array = field(default_factory=lambda: np.ones(4))
    bias: Array = field(default_factory=lambda: np.zeros(4))
    fallback: Any = None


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
    """None where it has only shaders for particular renderers."""
    shaders = [shader for context in ("", "mtlx", "mdl") if (shader := material.ComputeSurfaceSource(context)[0])]
    known = ((each, dialect) for kind, dialect in DIALECTS.items() for each in shaders if kind in _kind(each))
    shader, dialect = next(known, (None, None))
    if shader is None:
        return None
    values, maps, color_primvar = dict(dialect.defaults if dialect else {}), {}, ""
    for name, given in _inputs(shader, dialect, time):
        value, origin, output = _past_filters(given, time)
        if origin and _TEXTURE.search(_kind(origin)):
            maps[name] = _map(origin, output, time)
        elif origin and name == "diffuseColor" and _PRIMVAR.search(_kind(origin)):
            color_primvar, value = _primvar_name(origin, time, "displayColor"), _value(origin, "fallback", time)
        if isinstance(value, Sdf.AssetPath):
            maps |= {name: Map(value.path)} if value.path else {}
        elif value is not None:
            values[name] = value
    return Surface(material.GetPrim().GetName(), values, maps, color_primvar)


def _inputs(shader: Any, dialect: Dialect | None, time: Any) -> Iterator[tuple[str, Any]]:
    """Under the preview surface's names."""
    for given in shader.GetInputs():
        name = given.GetBaseName()
        if dialect is None:
            yield name, given
        elif name in dialect.inputs and (name not in dialect.switches or _value(shader, dialect.switches[name], time)):
            yield dialect.inputs[name], given


def _kind(shader: Any) -> str:
    return str(shader.GetIdAttr().Get() or shader.GetSourceAssetSubIdentifier("mdl") or "")


def _primvar_name(reader: Any, time: Any, default: str) -> str:
    return str(_value(reader, "varname", time) or _value(reader, "geomprop", time, default))


def _past_filters(given: Any, time: Any) -> tuple[Any, Any, str]:
    """As `_follow`, on through MaterialX's nodes that only convert an image or pick one of its channels."""
    (value, origin, output), picked = _follow(given, time), None
    for _ in range(_MOST_STEPS):
        if not origin or not _FILTER.match(_kind(origin)):
            break
        if "extract" in _kind(origin):
            picked = "outputs:" + "rgba"[_value(origin, "index", time, 0)]
        elif "separate" in _kind(origin):
            picked = "outputs:" + output[-1].translate(str.maketrans("xyzw", "rgba"))
        value, origin, output = _follow(origin.GetInput("in"), time)
    return value, origin, picked or output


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
    transform = np.diag([*_value(texture, "uvtiling", time, (1, 1)), 1.0])
    feeder = _follow(texture.GetInput("st") or texture.GetInput("texcoord"), time)[1]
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
        _primvar_name(feeder, time, "st") if feeder else "st",
        transform[:2],
        tuple({"clamp": "clamp", "black": "clamp", "mirror": "mirror"}.get(wrap, "repeat") for wrap in wraps),
        np.resize(np.array(_value(texture, "scale", time, 1), float), 4),
        np.resize(np.array(_value(texture, "bias", time, 0), float), 4),
        _value(texture, "fallback", time),
    )
