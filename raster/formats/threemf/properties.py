"""3MF's property groups, which give triangles a material, or their corners a colour or a place on a texture."""

from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from raster.arrays import Array
from raster.formats.common.colors import visible
from raster.formats.common.corners import split_seams
from raster.formats.common.images import Images
from raster.formats.common.parts import Faces, Vertices, compacted, meshes_of
from raster.formats.source import printable, quoted
from raster.formats.threemf.package import Package, normal_name
from raster.formats.threemf.part import MISSING, Part
from raster.formats.threemf.slicers import filament_colors
from raster.scene.material import PLAIN, Material
from raster.scene.mesh import Mesh
from raster.scene.texture import Texture

_WRAPS = {"wrap": "repeat", "mirror": "mirror", "clamp": "clamp", "none": "clamp"}


class Properties:
    def __init__(self, package: Package) -> None:
        self._package, self._images = package, Images(package.source)
        self._tables: dict[Element, Array] = {}
        self._bases: dict[Element, Material] = {}
        self.filaments = [
            Material(color, name=f"filament_{number}") if color else PLAIN  # type: ignore[arg-type]
            for number, color in enumerate(filament_colors(package), 1)
        ]

    def printed(self, vertices: Vertices, faces: Faces, filament: int, painted: Array | None) -> list[Mesh]:
        """In a slicer's filament, numbered from 1, except where `painted` gives a triangle another."""
        if painted is None or not painted.any():
            return meshes_of(vertices, faces, self.filaments[filament - 1] if self.filaments else None)
        palette = np.array([material.color for material in self.filaments])
        chosen = np.where((painted > 0) & (painted <= len(palette)), painted, filament)
        return meshes_of(vertices, replace(faces, colors=palette[chosen - 1]))

    def meshes(self, part: Part, owner: Element, vertices: Vertices, faces: Faces, given: Array) -> list[Mesh]:
        """`given` holds each triangle's pid, p1, p2 and p3, or nothing. What it lacks comes from the object."""
        given = given.copy() if given.size else np.full((len(faces.sides), 4), MISSING)
        for column, fallback in enumerate((float(owner.get("pid") or -1), float(owner.get("pindex") or 0))):
            given[given[:, column] == MISSING, column] = fallback
        groups, choices = given[:, 0].astype(np.int32), np.where(given[:, 1:] == MISSING, given[:, 1:2], given[:, 1:])
        meshes = []
        for number, own, places in faces.grouped(groups):
            group, chosen = self._layer(part, str(number), choices.astype(np.int32).ravel()[places])
            meshes += self._dressed(part, group, *compacted(vertices, own), chosen)
        return meshes

    def _layer(self, part: Part, number: str, chosen: Array) -> tuple[Element | None, Array]:
        """A group and the choices in it. Of several layers, the top one is shown."""
        group = part.properties.get(number)
        if group is None or group.tag != "multiproperties" or not len(group):
            return group, chosen
        layers = group.attrib["pids"].split()
        if group not in self._tables:
            indices = ([*multi.attrib["pindices"].split(), *"0" * len(layers)][len(layers) - 1] for multi in group)
            self._tables[group] = np.array(list(map(int, indices)), np.int32)
        return part.properties.get(layers[-1]), self._tables[group].take(chosen, mode="clip")

    def _dressed(
        self, part: Part, group: Element | None, vertices: Vertices, faces: Faces, chosen: Array
    ) -> list[Mesh]:
        if group is None or group.tag not in ("basematerials", "colorgroup", "texture2dgroup"):
            return meshes_of(vertices, faces)
        if chosen.min() < 0 or chosen.max() >= len(group):
            self._package.source.warn(
                f"the colours of the group {quoted(group.get('id'))} are left out: some are missing"
            )
            return meshes_of(vertices, faces)
        table = self._table(group)
        if group.tag == "basematerials":
            return [
                mesh
                for index, own, _ in faces.grouped(chosen[::3])
                for mesh in meshes_of(*compacted(vertices, own), self._base(group[index], table[index]))
            ]
        if group.tag == "colorgroup" and (chosen.reshape(-1, 3) == chosen[::3, None]).all():
            return meshes_of(vertices, replace(faces, colors=table[chosen[::3]]))
        corners, originals, witness = split_seams(faces.corners, len(vertices.positions), [chosen])
        vertices, faces, values = vertices.take(originals), replace(faces, corners=corners), table[chosen[witness]]
        if group.tag == "colorgroup":
            return meshes_of(replace(vertices, colors=values), faces)
        return meshes_of(
            replace(vertices, uv=values), faces, self._textured(part.properties.get(group.get("texid", "")))
        )

    def _base(self, entry: Element, color: Array) -> Material:
        """Some exporters leave alpha at zero, which would hide the part."""
        if entry not in self._bases:
            alpha = color[3] / 255 if color[3:].any() else 1.0
            self._bases[entry] = Material((*(color[:3] / 255).tolist(), alpha), name=printable(entry.get("name", "")))
        return self._bases[entry]

    def _table(self, group: Element) -> Array:
        """A row for each entry: its colour as bytes, or its u and v."""
        if group not in self._tables:
            if group.tag == "texture2dgroup":
                self._tables[group] = np.array([(entry.attrib["u"], entry.attrib["v"]) for entry in group], float)
            else:
                codes = (entry.get("displaycolor") or entry.get("color") or "#b3b8c2" for entry in group)
                data = b"".join(map(_rgba, codes))
                self._tables[group] = visible(np.frombuffer(data, np.uint8).reshape(-1, 4))
        return self._tables[group]

    def _textured(self, given: Element | None) -> Material | None:
        name = "" if given is None else normal_name(given.get("path", ""))
        if given is None or name not in self._package.members:
            self._package.source.warn(f"the texture {quoted(name)} is missing from the archive")
            return None
        image = self._images.embedded(name, quoted(name), lambda: self._package.read(name))
        if image is None:
            return None
        across, up = (_WRAPS.get(given.get(axis, "wrap"), "repeat") for axis in ("tilestyleu", "tilestylev"))
        texture = Texture(image, (across, up), nearest=given.get("filter") == "nearest")
        return Material(texture=texture, alpha_mode="opaque", name=printable(name.rpartition("/")[2]))


def _rgba(code: str) -> bytes:
    try:
        return bytes.fromhex(code.strip().lstrip("#")[:8]).ljust(4, b"\xff")
    except ValueError:
        raise ValueError(f"a colour is written #RRGGBB or #RRGGBBAA, not {quoted(code)}") from None
