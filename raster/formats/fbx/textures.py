"""Textures: the image behind each, in the file or beside it, and how it is laid on a surface."""

import math
import re

import numpy as np

from raster.caching import cached
from raster.formats.common.images import Images
from raster.formats.fbx.document import ONES, Document, Object
from raster.formats.fbx.geometry import by_face
from raster.formats.fbx.records import Record
from raster.formats.source import quoted
from raster.scene.picture import Picture
from raster.scene.texture import Texture

_KINDS = ("Texture", "LayeredTexture")
_MOST_STEPS = 64
"""Through a graph of textures, which may have a cycle."""
_OLD_LAYERS = {
    "DiffuseColor": "LayerElementTexture",
    "NormalMap": "LayerElementNormalMapTextures",
    "Bump": "LayerElementBumpTextures",
    "EmissiveColor": "LayerElementEmissiveTextures",
    "TransparentColor": "LayerElementTransparentTextures",
}


def linked_to(material: Object) -> dict[str, Object]:
    """Its textures, by the property that each is connected to."""
    return dict(reversed([pair for kind in _KINDS for pair in material.drivers(kind)]))


def old_textures(model: Object, face: int) -> tuple[tuple[str, Object], ...]:
    """Before version 7000, a model lists textures, and a layer for each property chooses among them by face."""
    listed = model.inputs("Texture")
    layers = {
        name: layer for name, kind in _OLD_LAYERS.items() if listed and (layer := model.record[kind])["TextureId"]
    }
    choices = {name: by_face(layer, "TextureId", face + 1)[face] for name, layer in layers.items()}
    return tuple((name, listed[choice]) for name, choice in choices.items() if 0 <= choice < len(listed))


def holds_normals(texture: Object) -> bool:
    """A bump input takes heights, or normals by way of 3ds Max's Normal Bump or in a file named for them."""
    names = [*(name for name, _ in texture.drivers("Texture")), _file_name(texture.record).rpartition("/")[2]]
    return any(re.search(r"(?i)norm|nrm|_n\.\w+$", name) for name in names)


class Textures:
    def __init__(self, document: Document) -> None:
        self._document, self.images = document, Images(document.source)
        for name in {_file_name(texture.record) for texture in document.all("Texture")} - {"", *self._embedded}:
            self.images.mention(name)

    def get(self, texture: Object, uv_names: tuple[str, ...]) -> Texture | None:
        """Of layers or of a shader's inputs, the first that is an image."""
        waiting = [texture]
        for _, found in zip(range(_MOST_STEPS), waiting, strict=False):
            if name := _file_name(found.record):
                picture = self._picture(found, name)
                return _laid(picture, found, uv_names) if picture else None
            waiting += [*found.inputs("Texture"), *linked_to(found).values()]
        return None

    def _picture(self, texture: Object, name: str) -> Picture | None:
        names = [name, *(_file_name(video.record) for video in texture.inputs("Video"))]
        own = (video.record["Content"] for video in texture.inputs("Video"))
        if content := next(filter(_is_filled, own), None) or next(filter(None, map(self._embedded.get, names)), None):
            return self.images.embedded(content.row, quoted(name.rpartition("/")[2]), content.blob)
        return self.images.named(name)

    @cached
    def _embedded(self) -> dict[str, Record]:
        """By name, since of several Videos of one image, only one has its bytes."""
        videos = (video.record for video in self._document.all("Video"))
        return {_file_name(video): video["Content"] for video in videos if _is_filled(video["Content"])}


def _is_filled(content: Record) -> bool:
    return content.first < content.end and bool(content.tree.string(content.first))


def _file_name(record: Record) -> str:
    return (record["RelativeFilename"].text() or record["Filename"].text()).replace("\\", "/")


def _laid(picture: Picture, texture: Object, uv_names: tuple[str, ...]) -> Texture:
    given = texture.properties
    wrap = tuple("clamp" if given.number(name) == 1 else "repeat" for name in ("WrapModeU", "WrapModeV"))
    scale, angle = np.array(given.triple("Scaling", ONES)[:2]), math.radians(given.triple("Rotation")[2])
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    shift, turned_about, scaled_about = (
        np.array(given.triple(name)[:2]) for name in ("Translation", "TextureRotationPivot", "TextureScalingPivot")
    )
    transform = np.column_stack(
        [turn * scale, shift + turned_about + turn @ (scaled_about * (1 - scale) - turned_about)]
    )
    is_second = uv_names[1:] == (given.text("UVSet"),) != uv_names[:1]
    return Texture(picture, wrap, transform=transform[::-1] if given.number("UVSwap") else transform, uv_set=is_second)
