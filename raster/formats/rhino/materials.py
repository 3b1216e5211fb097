"""Render materials, with the picture on their colour, and display colours."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np
import rhino3dm

from raster.formats.common.images import Images
from raster.formats.source import Source, printable, quoted
from raster.scene.material import PLAIN, Material
from raster.scene.texture import Texture

_CLEAREST = 0.2
"""Rhino shows clear glass by what it reflects."""


class Materials:
    def __init__(self, source: Source, file: Any) -> None:
        self._file, self._images = file, Images(source)
        self._given = {material.MaterialIndex: material for material in file.Materials}
        self._made: dict[int, Material] = {}
        self._paints: dict[tuple[int, ...], Material] = {(0, 0, 0): PLAIN}
        """Black is the default layer's colour, which Rhino shades as grey."""
        for material in self._given.values():
            for texture in filter(None, map(material.GetTexture, rhino3dm.TextureType.__members__.values())):
                self._images.mention(texture.FileName)

    def of(self, attributes: Any, layer: Any, inherited: Material) -> Material:
        """An object's render material, or else its display colour. Each may be its own, its layer's or its block's."""
        origin, ink = attributes.MaterialSource.name, attributes.ColorSource.name
        index = layer.RenderMaterialIndex if layer and origin != "MaterialFromObject" else attributes.MaterialIndex
        if origin == "MaterialFromParent" and inherited is not PLAIN:
            return inherited
        if index in self._given:
            if index not in self._made:
                self._made[index] = self._make(self._given[index])
            return self._made[index]
        if ink == "ColorFromParent" and inherited is not PLAIN:
            return inherited
        return self.paint(layer.Color if layer and ink != "ColorFromObject" else attributes.ObjectColor)

    def paint(self, color: tuple[int, ...]) -> Material:
        if color[:3] not in self._paints:
            self._paints[color[:3]] = Material(_unit(color))
        return self._paints[color[:3]]

    def _make(self, given: Any) -> Material:
        color, opacity = _unit(given.DiffuseColor), 1 - given.Transparency
        fields: dict[str, Any] = {}
        if given.IsPhysicallyBased:
            physical = given.PhysicallyBased
            base, opacity = physical.BaseColor, physical.Opacity * physical.Alpha
            color = tuple(np.clip([base.R, base.G, base.B], 0, 1).tolist())
            fields = {name.lower(): min(max(0, getattr(physical, name)), 1) for name in ("Metallic", "Roughness")}
        texture = self._texture(given.GetBitmapTexture())
        color = (*((1, 1, 1) if texture else color), min(max(_CLEAREST, opacity), 1))
        return Material(color, texture, name=printable(given.Name or ""), **fields)

    def _texture(self, given: Any) -> Texture | None:
        if not (given and given.Enabled and (name := given.FileName)):
            return None
        if packed := self._file.GetEmbeddedFileAsBase64(name):
            picture = self._images.embedded(name, quoted(name[-58:]), lambda: base64.b64decode(packed))
        else:
            picture = self._images.named(name)
        wrap = tuple("clamp" if way.name == "Clamp" else "repeat" for way in (given.WrapU, given.WrapV))
        transform = np.reshape(given.UvwTransform.ToDoubleArray(True), (4, 4))[:2, [0, 1, 3]]
        return Texture(picture, wrap, transform=transform) if picture else None


def _unit(color: Sequence[int]) -> tuple[float, ...]:
    return tuple(level / 255 for level in color[:3])
