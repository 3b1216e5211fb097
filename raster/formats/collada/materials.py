"""COLLADA's common profile: constant, Lambert, Phong and Blinn effects."""

from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from raster.arrays import Array
from raster.formats.collada.document import Document
from raster.formats.collada.geometry import Surface
from raster.formats.common.colors import highlight
from raster.formats.common.images import GREY, OPACITY, Channel, Images, laid_like
from raster.formats.common.markup import where
from raster.formats.source import printable, quoted
from raster.scene.material import PLAIN, Material
from raster.scene.picture import Picture
from raster.scene.texture import Texture

_SHADERS = ("phong", "blinn", "lambert", "constant")
_WRAPS = {"MIRROR": "mirror", "CLAMP": "clamp", "BORDER": "clamp", "NONE": "clamp"}
_LUMINANCE = np.array([0.212671, 0.715160, 0.072169])


class Binding(NamedTuple):
    """What an instance makes of a surface's symbol."""

    material: str
    sets: tuple[tuple[str, str], ...] = ()
    """Each name that the effect has for texture coordinates, with the geometry's set."""


def bindings(instance: Element) -> dict[str, Binding]:
    """By symbol."""

    def binding(use: Element) -> Binding:
        inputs = (item for item in use.iterfind("bind_vertex_input") if item.get("input_semantic") == "TEXCOORD")
        sets = ((item.get("semantic", ""), item.get("input_set", "").strip()) for item in inputs)
        return Binding(use.get("target", ""), tuple(sets))

    return {use.get("symbol", ""): binding(use) for use in instance.iter("instance_material")}


class Materials:
    def __init__(self, document: Document) -> None:
        self._document, self._images = document, Images(document.source)
        self._made: dict[tuple[Binding, bool, bool], tuple[Material | None, list[str]]] = {}
        for image in document.root.iter("image"):
            self._images.mention(_file_name(image))

    def dress(self, surface: Surface, binding: Binding) -> tuple[Surface, Material | None]:
        """The surface with the texture coordinates that its material reads, and that material."""
        key = binding, bool(surface.uv_sets), surface.one_sided
        if key not in self._made:
            self._made[key] = self._make(*key)
        material, sets = self._made[key]
        if sets:
            # Exporters also bind sets that are not there.
            uv, uv2 = [*(surface.uv_sets.get(name, surface.vertices.uv) for name in sets), None][:2]
            surface = replace(surface, vertices=replace(surface.vertices, uv=uv, uv2=uv2))
        return surface, material

    def _make(self, binding: Binding, mapped: bool, one_sided: bool) -> tuple[Material | None, list[str]]:
        element = self._document.find("material", binding.material)
        if element is None:
            return None, []
        use = element.find("instance_effect")
        found = None if use is None else self._document.find("effect", use.get("url"))
        with self._document.source.place(where(element if found is None else found)):
            effect = _Effect(self._document, self._images, found, dict(binding.sets) if mapped else None)
            name = printable(element.get("name") or element.attrib["id"])
            return Material(**effect.fields(), double_sided=not one_sided, name=name), effect.sets


class _Effect:
    """`bound` gives the set for each name of texture coordinates, and is None for a mesh that has none."""

    def __init__(self, document: Document, images: Images, element: Element | None, bound: dict[str, str] | None):
        self._document, self._images, self._bound = document, images, bound
        self._element = Element("effect") if element is None else element
        shaders = (item for item in self._element.iterfind("profile_COMMON/technique/*") if item.tag in _SHADERS)
        self._shader = next(shaders, Element("phong"))
        self.sets: list[str] = []
        """Those that its textures read, as a mesh's `uv` and `uv2`."""

    def fields(self) -> dict[str, Any]:
        channel = self._main_channel()
        texture, color = self._texture(channel), self._values(channel, 3)
        color = np.ones(3) if texture else np.array(PLAIN.color) if color is None else color.clip(0, 1)
        texture, opacity = self._with_opacity(texture)
        shine, exponent = self._values("specular", 3), self._values("shininess", 1)
        specular, shininess = highlight(
            None if shine is None else shine.tolist(), None if exponent is None else exponent[0]
        )
        unlit = self._shader.tag == "constant" or channel == "emission"
        glow, glow_map = (None, None) if unlit else (self._values("emission", 3), self._texture("emission"))
        return {
            "color": (*color[:3].tolist(), opacity),
            "texture": texture,
            "alpha_mode": "auto",
            "specular": 0 if self._shader.tag == "lambert" else specular,
            "shininess": shininess,
            "emissive": (1, 1, 1) if glow_map else (0, 0, 0) if glow is None else glow[:3].clip(0, 1),
            "emissive_map": glow_map,
            "unlit": unlit,
        }

    def _main_channel(self) -> str:
        """The one that gives the colour. Light that is baked into a picture goes on another than a black diffuse."""
        if self._shader.tag == "constant":
            # SketchUp gives its edges' colour as a constant effect's <transparent>.
            return "transparent" if self._shader.find("emission") is None else "emission"
        diffuse = self._values("diffuse", 3)
        candidates = ("diffuse", "emission", "ambient") if diffuse is None or diffuse[:3].max() < 0.01 else ()
        return next((name for name in candidates if self._shader.find(f"{name}/texture") is not None), "diffuse")

    def _values(self, name: str, least: int) -> Array | None:
        """A channel's colour or number, given in place or as one of the effect's parameters."""
        holder = self._shader.find(name)
        if holder is not None and (reference := holder.find("param")) is not None:
            holder = self._parameter(reference.get("ref"))
        for item in () if holder is None else holder:
            if item.tag.startswith(("color", "float")) and len(values := self._document.numbers(item)) >= least:
                return np.nan_to_num(values, posinf=1, neginf=0)
        return None

    def _with_opacity(self, texture: Texture | None) -> tuple[Texture | None, float]:
        """Exporters disagree on which way this runs, and none means a surface to be invisible."""
        color, factor = self._values("transparent", 3), self._values("transparency", 1)
        amount = 1.0 if factor is None else float(factor[0])
        holder = self._shader.find("transparent")
        mode = "A_ONE" if holder is None else holder.get("opaque", "A_ONE")
        if color is not None:
            amount *= float(color[:3] @ _LUMINANCE if mode.startswith("RGB") else np.append(color, 1)[3])
        elif holder is not None and len(holder):
            return self._cut_out(texture, mode, amount if 0 < amount < 1 else 1), 1.0
        opacity = 1 - amount if mode.endswith("ZERO") else amount
        return texture, opacity if 0.001 < opacity < 0.999 else 1.0

    def _cut_out(self, texture: Texture | None, mode: str, amount: float) -> Texture | None:
        """Where the colour's own image is named again, exporters mean its alpha, whatever mode they write."""
        mask = self._texture("transparent")
        if mask is None or (texture and texture.picture is mask.picture):
            return texture
        ends = (1, 1 - amount) if mode.endswith("ZERO") else (0, amount)
        opacity = Channel(mask.picture, GREY if mode.startswith("RGB") else OPACITY, *ends)
        return laid_like(self._images.cut_out(texture.picture if texture else None, opacity), texture or mask)

    def _texture(self, channel: str) -> Texture | None:
        """It names a sampler, which names an image or a surface that does. Some exporters name the image at once."""
        use = self._shader.find(f"{channel}/texture")
        if use is None or self._bound is None:
            return None
        name, sampler = use.get("texture"), self._parameter(use.get("texture"))
        if sampler is not None:
            direct, surface = sampler.find(".//instance_image"), self._parameter(sampler.findtext(".//source"))
            holder = sampler if surface is None else surface
            name = holder.findtext(".//init_from") if direct is None else direct.get("url")
        if (picture := self._picture(name)) is None:
            return None
        if (own := self._bound.get(use.get("texcoord", ""), "")) not in self.sets:
            self.sets.append(own)
        settings = {} if sampler is None else {item.tag: (item.text or "").strip() for item in sampler.iter()}
        wrap = tuple(_WRAPS.get(settings.get(axis, ""), "repeat") for axis in ("wrap_s", "wrap_t"))
        return Texture(picture, wrap, settings.get("magfilter") == "NEAREST", uv_set=self.sets.index(own) % 2)

    def _picture(self, url: str | None) -> Picture | None:
        image = self._document.find("image", url)
        if image is None:
            self._document.source.warn(f"the texture {quoted(url or '')} is missing from the file's images")
            return None
        if packed := image.findtext("data") or image.findtext("init_from/hex"):
            return self._images.embedded(image, quoted(url), lambda: bytes.fromhex(packed))
        return self._images.named(_file_name(image))

    def _parameter(self, name: str | None) -> Element | None:
        return next((item for item in self._element.iter("newparam") if item.get("sid") == (name or "").strip()), None)


def _file_name(image: Element) -> str:
    return unquote((image.findtext("init_from/ref") or image.findtext("init_from", "")).strip())
