"""COLLADA's common profile: constant, Lambert, Phong and Blinn effects."""

from dataclasses import replace
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from raster.arrays import Array
from raster.formats.collada.document import Document
from raster.formats.common.colors import highlight
from raster.formats.common.images import Images
from raster.formats.common.markup import where
from raster.formats.common.source import printable, quoted
from raster.scene.material import PLAIN, Material
from raster.scene.picture import Picture
from raster.scene.texture import Texture

_SHADERS = ("phong", "blinn", "lambert", "constant")
_WRAPS = {"MIRROR": "mirror", "CLAMP": "clamp", "BORDER": "clamp", "NONE": "clamp"}
_LUMINANCE = np.array([0.212671, 0.715160, 0.072169])


class Materials:
    def __init__(self, document: Document) -> None:
        self._document, self._images = document, Images(document.source)
        self._made: dict[tuple[Element, bool], Material] = {}

    def get(self, url: str, mapped: bool) -> Material | None:
        """For a mesh that has texture coordinates, or has none."""
        element = self._document.find("material", url)
        if element is None:
            return None
        if (element, mapped) not in self._made:
            use = element.find("instance_effect")
            effect = None if use is None else self._document.find("effect", use.get("url"))
            with self._document.source.place(where(element if effect is None else effect)):
                made = PLAIN if effect is None else self._make(effect, mapped)
            self._made[element, mapped] = replace(made, name=printable(element.get("name") or element.attrib["id"]))
        return self._made[element, mapped]

    def _make(self, effect: Element, mapped: bool) -> Material:
        shader = next((item for item in effect.iterfind("profile_COMMON/technique/*") if item.tag in _SHADERS), None)
        if shader is None:
            return PLAIN
        unlit = shader.tag == "constant"
        # SketchUp gives its edges' colour as a constant effect's <transparent>.
        channel = "diffuse" if not unlit else "transparent" if shader.find("emission") is None else "emission"
        texture = self._texture(effect, shader.find(f"{channel}/texture")) if mapped else None
        color = self._values(effect, shader, channel, 3)
        color = np.ones(3) if texture else np.array(PLAIN.color) if color is None else color.clip(0, 1)
        opacity = self._opacity(effect, shader)
        shine, exponent = self._values(effect, shader, "specular", 3), self._values(effect, shader, "shininess", 1)
        specular, shininess = highlight(
            None if shine is None else shine.tolist(), None if exponent is None else exponent[0]
        )
        glow = None if unlit else self._values(effect, shader, "emission", 3)
        red, green, blue = (0, 0, 0) if glow is None else glow[:3].clip(0, 1).tolist()
        return Material(
            (*color[:3].tolist(), opacity),
            texture,
            "auto",
            specular=0 if shader.tag == "lambert" else specular,
            shininess=shininess,
            emissive=(red, green, blue),
            unlit=unlit,
        )

    def _values(self, effect: Element, shader: Element, name: str, least: int) -> Array | None:
        """A channel's colour or number, given in place or as one of the effect's parameters."""
        holder = shader.find(name)
        if holder is not None and (reference := holder.find("param")) is not None:
            holder = _parameter(effect, reference.get("ref"))
        for item in () if holder is None else holder:
            if item.tag.startswith(("color", "float")) and len(values := self._document.numbers(item)) >= least:
                return np.nan_to_num(values, posinf=1, neginf=0)
        return None

    def _opacity(self, effect: Element, shader: Element) -> float:
        """Exporters disagree on which way this runs, and none means a surface to be invisible."""
        color, factor = self._values(effect, shader, "transparent", 3), self._values(effect, shader, "transparency", 1)
        amount = 1.0 if factor is None else float(factor[0])
        holder = shader.find("transparent")
        mode = "A_ONE" if holder is None else holder.get("opaque", "A_ONE")
        if color is not None:
            amount *= float(color[:3] @ _LUMINANCE if mode.startswith("RGB") else np.append(color, 1)[3])
        elif holder is not None and len(holder):
            return 1.0
        opacity = 1 - amount if mode.endswith("ZERO") else amount
        return opacity if 0.001 < opacity < 0.999 else 1.0

    def _texture(self, effect: Element, use: Element | None) -> Texture | None:
        """It names a sampler, which names an image or a surface that does. Some exporters name the image at once."""
        if use is None:
            return None
        name, sampler = use.get("texture"), _parameter(effect, use.get("texture"))
        if sampler is not None:
            direct, surface = sampler.find(".//instance_image"), _parameter(effect, sampler.findtext(".//source"))
            name = (
                direct.get("url")
                if direct is not None
                else (sampler if surface is None else surface).findtext(".//init_from")
            )
        image = self._pixels(name)
        if image is None:
            return None
        settings = {} if sampler is None else {item.tag: (item.text or "").strip() for item in sampler.iter()}
        across, up = (_WRAPS.get(settings.get(axis, ""), "repeat") for axis in ("wrap_s", "wrap_t"))
        return Texture(image, (across, up), nearest=settings.get("magfilter") == "NEAREST")

    def _pixels(self, url: str | None) -> Picture | None:
        image = self._document.find("image", url)
        if image is None:
            self._document.source.warn(f"the texture {quoted(url or '')} is missing from the file's images")
            return None
        if packed := image.findtext("data") or image.findtext("init_from/hex"):
            return self._images.embedded(image, quoted(url), lambda: bytes.fromhex(packed))
        return self._images.named(unquote((image.findtext("init_from/ref") or image.findtext("init_from", "")).strip()))


def _parameter(effect: Element, name: str | None) -> Element | None:
    return next((item for item in effect.iter("newparam") if item.get("sid") == (name or "").strip()), None)
