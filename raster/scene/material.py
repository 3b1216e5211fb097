"""What a surface is made of. A field's line says all about it: `MAPS` and the checks follow from there."""
# ruff: noqa: RUF009

import math
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, NamedTuple

from raster.options import Color
from raster.scene.checks import Check, between, bright_rgb, checked, distance, pair, rgb, rgba
from raster.scene.picture import WHITE_TEXEL, Texel
from raster.scene.texture import Texture

ALPHA_MODES = ("opaque", "mask", "blend")
_ANY, _FRACTION, _SIZE = between(), between(0, 1), between(0)
_FLAT, _BLACK = (128, 128, 255, 255), (0, 0, 0, 255)


def _texture(value: Any, _: str) -> Texture:
    return value if isinstance(value, Texture) else Texture(value)


class MapKind(NamedTuple):
    channels: str
    """Those of "rgba" that are read."""
    encoding: str = "linear"
    """Of red, green and blue: or "srgb", or "signed" for −1 to 1."""
    blank: Texel = WHITE_TEXEL
    """Stands in for a damaged image."""


def _map(*kind: Any, **named: Any) -> Any:
    return checked(None, _texture, map=MapKind(*kind, **named))


def _physical(default: Any, check: Check) -> Any:
    """Any other value than the default selects glTF's model."""
    return checked(default, check, physical=True)


class _AlphaMode:
    """Holds "auto" until it is read, so that a model can be loaded without decoding its textures."""

    def __get__(self, material: "Material | None", _: type) -> str | None:
        if material is None:
            return None
        mode: str | None = vars(material)["alpha_mode"]
        if mode != "auto":
            return mode
        return material.texture.picture.alpha_mode if material.texture and material.color[3] == 1 else None

    def __set__(self, material: "Material", mode: str | None) -> None:
        if mode not in (None, "auto", *ALPHA_MODES):
            raise ValueError(f"alpha_mode is one of {', '.join(ALPHA_MODES)}, not {mode!r}")
        vars(material)["alpha_mode"] = mode


@dataclass(frozen=True, eq=False)
class Material:
    """Blinn-Phong, unless `metallic`, `roughness` or one of glTF's layers is given: then glTF's physical model.

    Colours are sRGB, or names. `color`, `texture` and the mesh's colours multiply. A map is a `Texture` or an image,
    and multiplies its factor.
    """

    color: tuple[float, ...] = checked((1.0, 1.0, 1.0, 1.0), rgba)
    """Red, green, blue and optionally alpha. Held as four."""
    texture: Any = _map("rgba", "srgb")
    alpha_mode: _AlphaMode = _AlphaMode()
    """"opaque", "mask" or "blend". None blends if the colour, the texture or the mesh's colours have any alpha.
    "auto" is for formats that do not say: it reads back as whichever suits the texture's alpha."""
    alpha_cutoff: float = checked(0.5, _ANY)
    specular: float = checked(0.18, _ANY)
    shininess: float = checked(48.0, _ANY)
    metallic: float | None = _physical(None, _FRACTION)
    roughness: float | None = _physical(None, _FRACTION)
    metallic_roughness_map: Any = _map("gb", blank=(255, 255, 0, 255))
    """Roughness in green, metalness in blue."""
    normal_map: Any = _map("rgb", "signed", _FLAT)
    normal_scale: float = checked(1.0, _ANY)
    occlusion_map: Any = _map("r")
    occlusion_strength: float = checked(1.0, _ANY)
    emissive: Color = checked((0.0, 0.0, 0.0), bright_rgb)
    emissive_map: Any = _map("rgb", "srgb", _BLACK)
    double_sided: bool = True
    """False lets `cull="auto"` drop the back faces."""
    unlit: bool = False
    name: str = ""
    _: KW_ONLY
    emissive_strength: float = checked(1.0, _SIZE)
    """A factor on `emissive`, in linear light."""
    line_width: float | None = checked(None, between(0, 64))
    """In pixels. None leaves it to the renderer."""
    ior: float = _physical(1.5, _SIZE)
    """The index of refraction. 0 stands for an infinite one."""
    specular_factor: float = _physical(1.0, _FRACTION)
    specular_map: Any = _map("a")
    specular_color: Color = _physical((1.0, 1.0, 1.0), bright_rgb)
    """Tints what a non-metal reflects head on. With `glossiness`, it is that reflectance itself."""
    specular_color_map: Any = _map("rgb", "srgb")
    glossiness: float | None = _physical(None, _FRACTION)
    """Selects the specular-glossiness model, where `color` is the diffuse colour."""
    specular_glossiness_map: Any = _map("rgba", "srgb", (56, 56, 56, 128))
    """The specular colour, with glossiness in alpha."""
    clearcoat: float = _physical(0.0, _FRACTION)
    clearcoat_map: Any = _map("r")
    clearcoat_roughness: float = checked(0.0, _FRACTION)
    clearcoat_roughness_map: Any = _map("g")
    clearcoat_normal_map: Any = _map("rgb", "signed", _FLAT)
    clearcoat_normal_scale: float = checked(1.0, _ANY)
    sheen_color: Color = _physical((0.0, 0.0, 0.0), rgb)
    sheen_color_map: Any = _map("rgb", "srgb")
    sheen_roughness: float = checked(0.0, _FRACTION)
    sheen_roughness_map: Any = _map("a")
    transmission: float = _physical(0.0, _FRACTION)
    transmission_map: Any = _map("r")
    thickness: float = checked(0.0, _SIZE)
    """In the mesh's own units. 0 is a thin wall, which does not bend light."""
    thickness_map: Any = _map("g")
    attenuation_color: Color = checked((1.0, 1.0, 1.0), rgb)
    """What white turns to over `attenuation_distance`, which is in the world's units."""
    attenuation_distance: float = checked(math.inf, distance)
    iridescence: float = _physical(0.0, _FRACTION)
    iridescence_map: Any = _map("r")
    iridescence_ior: float = checked(1.3, between(1))
    iridescence_thickness: tuple[float, float] = checked((100.0, 400.0), pair(_SIZE))
    """Nanometres, where the map's green is 0 and 1. With no map, the second."""
    iridescence_thickness_map: Any = _map("g")
    anisotropy: float = _physical(0.0, _FRACTION)
    anisotropy_rotation: float = checked(0.0, _ANY)
    """Degrees, from the tangent toward the bitangent."""
    anisotropy_map: Any = _map("rgb", blank=(255, 128, 255, 255))
    """The direction in red and green, and the strength in blue."""

    def __post_init__(self) -> None:
        held = vars(self)
        for name, default, check in _CHECKS:
            if held[name] is not default:
                held[name] = check(held[name], f"a material's {name}")

    def __repr__(self) -> str:
        given = (f"{name}={value!r}" for name, value in vars(self).items() if value != getattr(Material, name))
        return f"Material({', '.join(given)})"

    def __reduce_ex__(self, protocol: Any) -> Any:
        # The defaults are known by identity, which pickle keeps for an object that it is given the name of.
        return "PLAIN" if self is PLAIN else "WHITE" if self is WHITE else super().__reduce_ex__(protocol)

    @property
    def is_physical(self) -> bool:
        """Whether one of glTF's models applies. `metallic` and `roughness` may still be None, for 0 and 0.5."""
        return any(getattr(self, name) != default for name, default in _PHYSICAL)

    @property
    def uses_tangents(self) -> bool:
        return bool(self.normal_map or self.clearcoat_normal_map or self.anisotropy)


_FIELDS = fields(Material)
_CHECKS = [(each.name, each.default, each.metadata["check"]) for each in _FIELDS if each.metadata]
_PHYSICAL = [(each.name, each.default) for each in _FIELDS if "physical" in each.metadata]
MAPS: dict[str, MapKind] = {each.name: each.metadata["map"] for each in _FIELDS if "map" in each.metadata}
"""The fields that hold textures."""

PLAIN = Material(color=(0.70, 0.72, 0.76), name="default")
"""For a mesh with no material and no colours."""
WHITE = Material(name="default")
"""For a mesh with no material, so that its own colours show unchanged."""
