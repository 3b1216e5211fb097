"""The shaders that are read, each as the inputs of a UsdPreviewSurface that its own stand for."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Dialect(NamedTuple):
    inputs: Mapping[str, str]
    """Its names, each with the preview surface's. Of two for one input, a texture is taken before a value."""
    defaults: Mapping[str, Any]
    switches: Mapping[str, str]
    """Inputs that count only if another, which is off by default, is on."""


_STANDARD_SURFACE = Dialect(
    {
        "base_color": "diffuseColor",
        "metalness": "metallic",
        "specular_roughness": "roughness",
        "specular_IOR": "ior",
        "coat": "clearcoat",
        "coat_roughness": "clearcoatRoughness",
        "emission_color": "emissiveColor",
        "opacity": "opacity",
        "normal": "normal",
    },
    {"diffuseColor": (0.8, 0.8, 0.8), "roughness": 0.2},
    {"emission_color": "emission"},
)
_OPEN_PBR = Dialect(
    {
        "base_color": "diffuseColor",
        "base_metalness": "metallic",
        "specular_roughness": "roughness",
        "specular_ior": "ior",
        "coat_weight": "clearcoat",
        "coat_roughness": "clearcoatRoughness",
        "emission_color": "emissiveColor",
        "geometry_opacity": "opacity",
        "geometry_normal": "normal",
    },
    {"diffuseColor": (0.8, 0.8, 0.8), "roughness": 0.3},
    {"emission_color": "emission_luminance"},
)
_GLTF = Dialect(
    {name: name for name in ("metallic", "roughness", "normal", "occlusion", "ior", "clearcoat")}
    | {"base_color": "diffuseColor", "emissive": "emissiveColor", "alpha": "opacity"},
    {"diffuseColor": (1, 1, 1), "metallic": 1, "roughness": 1},
    {"alpha": "alpha_mode"},
)
_OMNI_PBR = Dialect(
    {
        "diffuse_color_constant": "diffuseColor",
        "diffuse_texture": "diffuseColor",
        "metallic_constant": "metallic",
        "metallic_texture": "metallic",
        "reflection_roughness_constant": "roughness",
        "reflectionroughness_texture": "roughness",
        "emissive_color": "emissiveColor",
        "opacity_constant": "opacity",
        "normalmap_texture": "normal",
    },
    {"diffuseColor": (0.2, 0.2, 0.2)},
    {
        "metallic_texture": "metallic_texture_influence",
        "reflectionroughness_texture": "reflection_roughness_texture_influence",
        "emissive_color": "enable_emission",
        "opacity_constant": "enable_opacity",
    },
)
DIALECTS = {
    "UsdPreviewSurface": None,
    "ND_standard_surface": _STANDARD_SURFACE,
    "ND_open_pbr_surface": _OPEN_PBR,
    "ND_gltf_pbr": _GLTF,
    "OmniPBR": _OMNI_PBR,
}
"""By a part of the shader's id, the one that is read best first."""
