"""Which of a material's maps are sampled together, and how their channels are packed."""

from typing import NamedTuple

from raster.scene.material import MAPS, Material
from raster.scene.picture import Picture

_WIDEST_BUNDLE = 8
_MOST_PARTNERSHIPS = 2
"""A picture is copied into each group that it is in. Past this many it is sampled alone, which bounds the memory."""

Partnerships = dict[Picture, set[tuple[Picture, ...]]]


class Channel(NamedTuple):
    map: str
    """The material's field."""
    channel: int
    """0 to 3 for red, green, blue and alpha."""


class MapGroup(NamedTuple):
    """Maps of one size that are sampled at the same places."""

    bundles: tuple[tuple[Channel, ...], ...]
    uv_set: int
    is_transformed: bool

    @property
    def maps(self) -> list[str]:
        return list(dict.fromkeys(each.map for bundle in self.bundles for each in bundle))


def bundle_width(bundle: tuple[Channel, ...]) -> int:
    """The channels that its texels take up."""
    return max(len(bundle), 3) if len(bundle) <= 4 else _WIDEST_BUNDLE


def map_groups(material: Material, uses_alpha: bool, has_second_uv: bool, seen: Partnerships) -> tuple[MapGroup, ...]:
    """`seen` gathers the groups of a whole scene."""
    alike: dict[tuple[object, ...], list[str]] = {}
    for name in MAPS:
        if texture := getattr(material, name):
            uv_set, is_transformed = (
                texture.uv_set * has_second_uv,
                texture.transform.tolist() != [[1, 0, 0], [0, 1, 0]],
            )
            sampling = texture.picture.size, texture.wrap, texture.nearest, texture.transform.tobytes()
            alike.setdefault((uv_set, is_transformed, *sampling), []).append(name)
    groups = []
    for (uv_set, is_transformed, *_), names in alike.items():
        for some in [names] if _may_join(material, names, seen) else [[name] for name in names]:
            groups.append(MapGroup(_packed(some, uses_alpha), uv_set, is_transformed))  # type: ignore[arg-type]
    return tuple(groups)


def _may_join(material: Material, names: list[str], seen: Partnerships) -> bool:
    pictures = tuple(getattr(material, name).picture for name in names)
    known = [seen.setdefault(picture, set()) for picture in pictures]
    if any(len(each | {pictures}) > _MOST_PARTNERSHIPS for each in known):
        return False
    for each in known:
        each.add(pictures)
    return True


def _packed(names: list[str], uses_alpha: bool) -> tuple[tuple[Channel, ...], ...]:
    """Each map goes whole into the first bundle that has room. The base colour is first of all."""
    bundles: list[list[Channel]] = []
    for name in names:
        letters = MAPS[name].channels if name != "texture" or uses_alpha else "rgb"
        if (bundle := next((each for each in bundles if len(each) + len(letters) <= _WIDEST_BUNDLE), None)) is None:
            bundles.append(bundle := [])
        bundle += [Channel(name, "rgba".index(letter)) for letter in letters]
    return tuple(map(tuple, bundles))
