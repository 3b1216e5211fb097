"""A file's objects, their properties, and the connections between them."""

import re
from collections.abc import Iterator
from weakref import WeakValueDictionary

import numpy as np

from raster.arrays import Array
from raster.caching import cached
from raster.formats.fbx.index import END_VALUE, FIRST_VALUE, NAME, NUMBER
from raster.formats.fbx.records import Record, Tree, key_of, name_key
from raster.formats.source import Source, decoded, printable

Triple = tuple[float, float, float]
ZEROS, ONES = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
_OLDEST = 6000
_TEMPLATED = ("Model", "NodeAttribute", "Material", "Texture", "AnimationLayer")


class Properties:
    """A record's named values, over those of its template."""

    def __init__(self, record: Record, template: "Properties | None" = None) -> None:
        self._tree = tree = record.tree
        self.own: dict[int, tuple[int, int, int]] = {}
        """By the key of a name: where the name is among the file's values, and where its own values start and end."""
        listed, skipped = (new, 4) if (new := record["Properties70"]) else (record["Properties60"], 3)
        if listed:
            table, key = tree.record, tree.key
            for row in range(listed.row + 1, listed.end_row):
                if (name := table[row, FIRST_VALUE]) + skipped < (end := table[row, END_VALUE]):
                    self.own[key[name]] = name, name + skipped, end
        self._all: dict[int, tuple[int, int, int]] = template._all | self.own if template else self.own

    def __contains__(self, name: str) -> bool:
        """Whether the record itself states it."""
        return key_of(name) in self.own

    def names(self) -> list[str]:
        return [decoded(self._tree.string(name)) for name, _, _ in self.own.values()]

    def number(self, name: str, default: float = 0.0) -> float:
        return self.triple(name, (default, default, default))[0]

    def triple(self, name: str, default: Triple = ZEROS) -> Triple:
        """One number stands for three alike. What is not finite counts as missing."""
        found = self._all.get(key_of(name))
        if found is None or self._tree.kind[found[1]] != NUMBER:
            return default
        _, first, end = found
        x, y, z = self._tree.number[first : first + 3] if first + 3 <= end else [self._tree.number[first]] * 3
        return (x, y, z) if (x + y + z) * 0 == 0 else default

    def text(self, name: str) -> str:
        found = self._all.get(key_of(name))
        return "" if found is None else decoded(self._tree.string(found[1]))


class Object:
    """A model, a geometry, a material, a curve and so on. Before version 7000 its name is its id."""

    def __init__(self, document: "Document", number: int, record: Record) -> None:
        self.document, self.number, self.record = document, number, record

    @cached
    def name(self) -> str:
        """The text form has Class::name, and the binary one has the name first."""
        label = self.record.text(0 if self.document.is_old else 1)
        return printable(label.partition("\0\1")[0] if "\0\1" in label else label.split("::", 1)[-1])

    @cached
    def subtype(self) -> str:
        return self.record.text(1 if self.document.is_old else 2).removeprefix("Fbx")

    @cached
    def properties(self) -> Properties:
        return Properties(self.record, self.document.template(self))

    def __str__(self) -> str:
        return f"'{self.name[:60]}'"

    def inputs(self, kind: str, subtype: str | None = None) -> "list[Object]":
        """The objects of a kind that are connected to this one as a whole, in the file's order."""
        links = self.document.linked(self.number, kind)
        return [found for found, name in links if name < 0 and (subtype is None or subtype == found.subtype)]

    def drivers(self, kind: str) -> "list[tuple[str, Object]]":
        """Those that are connected to one of its properties, each after that property's name."""
        tree, links = self.record.tree, self.document.linked(self.number, kind)
        return [(decoded(tree.string(name)), found) for found, name in links if name >= 0]


class Document:
    def __init__(self, source: Source) -> None:
        self.source, self.tree = source, Tree(source)
        self.root, version = self.tree.root, self.tree.version
        if version < _OLDEST:
            raise source.error(f"this is FBX version {version}, from before 2005; export it as 6100 or later")
        if not (objects := self.root["Objects"]):
            raise source.error("this is not an FBX file, or it is cut short: it has no Objects section")
        if not self.root["Connections"]:
            raise source.error("the file is cut short: it has no Connections section")
        self.settings = Properties(self.root["GlobalSettings"] or objects["GlobalSettings"])
        rows, table = objects.child_table()
        is_named = table[:, FIRST_VALUE] < table[:, END_VALUE]
        self._rows, self._kinds = rows[is_named], table[is_named, NAME]
        self._ids = self.tree.keys[table[is_named, FIRST_VALUE]]
        self.is_old = not (self.tree.kinds[table[is_named, FIRST_VALUE]] == NUMBER).any()
        """Whether it is laid out as before version 7000, with names for ids."""
        self._by_id = np.argsort(self._ids, kind="stable")
        # Weakly, since they refer to it, and a cycle would keep a large file in memory until it was collected.
        self._made: WeakValueDictionary[int, Object] = WeakValueDictionary()
        self._connect()

    def detach(self) -> None:
        """For what is read later: keeps the bytes and the name for messages, and lets go of any archive."""
        self.source = self.tree.source = Source(self.source.path, data=self.tree.data, label=self.source.label)

    def _connect(self) -> None:
        """A connection is "OO", input, target or "OP", input, target, property. Those from properties are not read."""
        _, table = self.root["Connections"].child_table()
        first, count = table[:, FIRST_VALUE], table[:, END_VALUE] - table[:, FIRST_VALUE]
        first, count = first[count >= 3], count[count >= 3]
        form, keys = self.tree.keys[first], self.tree.keys
        inputs, targets = self.numbers_of(keys[first + 1]), self.numbers_of(keys[first + 2])
        to_property = (form == key_of("OP")) & (count > 3)
        kept = np.flatnonzero((to_property | (form == key_of("OO"))) & (inputs >= 0) & (targets >= 0))
        kept = kept[np.argsort(targets[kept], kind="stable")]
        self._targets = targets[kept]
        self._starts = np.searchsorted(self._targets, np.arange(len(self._ids) + 1)).data
        self._inputs, self._input_kinds = inputs[kept].data, self._kinds[inputs[kept]].data
        self._properties = np.where(to_property, first + 3, -1)[kept].data

    def numbers_of(self, ids: Array) -> Array:
        """The objects with these keys for ids, or −1."""
        if not len(self._ids):
            return np.full(len(ids), -1)
        numbers = self._by_id.take(np.searchsorted(self._ids, ids, sorter=self._by_id), mode="clip")
        return np.where(self._ids[numbers] == ids, numbers, -1)

    def object(self, number: int) -> Object:
        if (found := self._made.get(number)) is None:
            found = self._made[number] = Object(self, number, Record(self.tree, int(self._rows[number])))
        return found

    def all(self, kind: str) -> list[Object]:
        return [self.object(number) for number in np.flatnonzero(self._kinds == name_key(kind)).tolist()]

    def linked(self, target: int, kind: str) -> Iterator[tuple[Object, int]]:
        """Each input of a kind, and where among the file's values its property is named, or −1."""
        wanted = name_key(kind)
        for link in range(self._starts[target], self._starts[target + 1]):
            if self._input_kinds[link] == wanted:
                yield self.object(self._inputs[link]), self._properties[link]

    def has_inputs(self, objects: list[Object], kind: str) -> Array:
        targets = self._targets[np.asarray(self._input_kinds) == name_key(kind)]
        return np.bincount(targets, minlength=len(self._ids))[[each.number for each in objects]] > 0

    def drives(self, kind: str, distinct: bool = False) -> Iterator[tuple[int, int, str]]:
        """Each link from an object of a kind to a property: the two objects' numbers, and the property's name.

        With `distinct`, one for each property.
        """
        names = np.asarray(self._properties)
        links = np.flatnonzero((np.asarray(self._input_kinds) == name_key(kind)) & (names >= 0))
        if distinct:
            links = links[np.unique(self.tree.keys[names[links]] + self._targets[links], return_index=True)[1]]
        for link, target in zip(links.tolist(), self._targets[links].tolist(), strict=True):
            yield self._inputs[link], target, decoded(self.tree.string(self._properties[link]))

    def template(self, of: Object) -> Properties | None:
        return self._templates.get(int(self._kinds[of.number]))

    @cached
    def _templates(self) -> dict[int, Properties]:
        types = self.root["Definitions"].all("ObjectType")
        named = {kind.text(): kind["PropertyTemplate"] for kind in types}
        return {name_key(name): Properties(named[name]) for name in _TEMPLATED if name in named}

    @cached
    def blender_version(self) -> float:
        """0 unless Blender's binary exporter wrote it, which gives some fields meanings of its own."""
        found = re.match(r"Blender \D*(\d\.\d+)", self.root["FBXHeaderExtension"]["Creator"].text())
        return float(found[1]) if found else 0

    @cached
    def is_from_maya(self) -> bool:
        about = self.root["FBXHeaderExtension"]["SceneInfo"] or self.root["Objects"]["SceneInfo"]
        return Properties(about).text("Original|ApplicationName").startswith("Maya")

    @cached
    def ticks_per_second(self) -> int:
        header = self.root["FBXHeaderExtension"]
        is_new = (
            header["FBXHeaderVersion"].number() >= 1004 and header["OtherFlags"]["TCDefinition"].number(0, 127) != 127
        )
        return 141_120_000 if is_new else 46_186_158_000
