"""The images of a stage's textures, from the shelf of the layer that names each."""

from functools import partial

import numpy as np

from raster.arrays import Array
from raster.formats.common.images import Images
from raster.formats.common.side_files import SideFileError, read_side_file
from raster.formats.source import Source, quoted
from raster.formats.usd.layers import Layers
from raster.formats.usd.surfaces import Map
from raster.scene.picture import Picture
from raster.scene.texture import Texture

_UDIM = "<UDIM>"
_FIRST_TILE, _TILES_ACROSS, _TILES = 1001, 10, 100
_WIDEST_SHEET = 8192


class Textures:
    def __init__(self, source: Source, layers: Layers) -> None:
        self._source, self._layers, self.images = source, layers, Images(source)
        self._found: dict[str, tuple[Picture | None, Array]] = {}

    def get(self, given: Map, uv_names: tuple[str, ...]) -> Texture | None:
        if given.asset not in self._found:
            self._found[given.asset] = self._read(given.asset)
        picture, tiles = self._found[given.asset]
        if picture is None:
            return None
        is_second = uv_names[1:] == (given.uv_name,)
        return Texture(picture, given.wrap, transform=given.transform / tiles[:, None], uv_set=is_second)

    def _read(self, asset: str) -> tuple[Picture | None, Array]:
        """A picture, and how many units of u and v it spans."""
        if (named := self._layers.asset(asset)) is None:
            return None, np.ones(2)
        layer, name = named
        tiles, fault = {}, None
        for tile in range(_TILES if _UDIM in name else 1):
            try:
                holder, path = self._layers.find(layer, name.replace(_UDIM, str(_FIRST_TILE + tile)))
                if picture := self.images.embedded(path, quoted(path.name), partial(read_side_file, holder, path)):
                    tiles[tile % _TILES_ACROSS, tile // _TILES_ACROSS] = picture
            except SideFileError as error:
                fault = fault or error
        if not tiles and fault:
            self._source.warn(f"the texture {fault}")
        if set(tiles) <= {(0, 0)}:
            return tiles.get((0, 0)), np.ones(2)
        counts = np.max(list(tiles), axis=0) + 1
        side = min(max(max(each.size) for each in tiles.values()), _WIDEST_SHEET // int(counts.max()))
        width, height = (counts * side).tolist()
        self._source.budget.spend(4 * width * height, "a sheet of UDIM tiles", pixels=True)
        has_alpha = any(each.may_have_alpha for each in tiles.values())
        return Picture((width, height), _sheet, (width, height), side, tiles, may_have_alpha=has_alpha), counts


def _sheet(size: tuple[int, int], side: int, tiles: dict[tuple[int, int], Picture]) -> Array:
    """UDIM tiles side by side, the first at the bottom left."""
    from PIL import Image

    sheet = Image.new("RGBA", size, "gray")
    for (column, row), picture in tiles.items():
        tile = Image.fromarray(picture.decode()).resize((side, side), Image.Resampling.BOX)
        sheet.paste(tile, (column * side, size[1] - (row + 1) * side))
    return np.asarray(sheet)
