"""KHR_lights_punctual. Its lux and candela light white to white at π, where our intensities do at 1."""

import math

from raster.formats.common.colors import from_linear
from raster.formats.gltf.document import Document, Json, extension
from raster.formats.source import quoted
from raster.scene.light import Light

_NAME = "KHR_lights_punctual"


def light_of(document: Document, node: Json) -> Light | None:
    """In the node's own space, where it shines down -z. One that cannot be is left out."""
    if not (use := extension(node, _NAME)):
        return None
    try:
        return _light(dict(enumerate(document.json["extensions"][_NAME]["lights"]))[use["light"]])
    except (AttributeError, KeyError, TypeError, ValueError):
        document.source.warn(f"the light {quoted(use.get('light'))} is left out: it is missing or cannot be read")
        return None


def _light(given: Json) -> Light:
    red, green, blue = from_linear(given.get("color", (1, 1, 1))[:3])
    shared: Json = {"color": (red, green, blue), "intensity": given.get("intensity", 1) / math.pi}
    if given["type"] == "directional":
        return Light(direction=(0, 0, 1), **shared)
    if given["type"] == "spot":
        cone = given.get("spot", {})
        inner, outer = (
            math.degrees(cone.get("innerConeAngle", 0)),
            math.degrees(cone.get("outerConeAngle", math.pi / 4)),
        )
        shared |= {"aim": (0, 0, -1), "cone": (min(inner, outer, 90), min(outer, 90))}
    elif given["type"] != "point":
        raise ValueError(given["type"])
    return Light(position=(0, 0, 0), fades=True, range=given.get("range") or math.inf, **shared)
