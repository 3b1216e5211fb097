"""The archive of a 3MF file."""

import io
import zipfile
import zlib
from urllib.parse import unquote

from raster.formats.common.markup import parse_xml
from raster.formats.source import Source, quoted


class Package:
    def __init__(self, source: Source) -> None:
        self.source = source
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(source.data))
        except (zipfile.BadZipFile, NotImplementedError) as error:
            if source.data[:2] == b"PK" and b"PK\x05\x06" not in source.data[-70_000:-18]:
                raise source.error(f"the file is cut short, at byte {len(source.data):,}") from None
            raise source.error(f"a 3MF file is a ZIP archive, and this is not a sound one ({error})") from None
        self.members = {normal_name(member.filename): member for member in self._archive.infolist()}

    def read(self, name: str) -> bytes:
        if (member := self.members.get(normal_name(name))) is None:
            raise self.source.error(f"the archive has no {quoted(name)}")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self.source.error(f"{quoted(name)} in the archive is packed in a way that 3MF does not allow")
        self.source.budget.spend(member.file_size, quoted(name))
        try:
            # Asking for a size keeps a member that lies about its own from unpacking any further.
            with self._archive.open(member) as stream:
                return stream.read(member.file_size + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise self.source.error(f"{quoted(name)} in the archive cannot be unpacked ({error})") from None

    def member(self, name: str, data: bytes | None = None) -> Source:
        """One whose messages name both the archive and the member."""
        member = Source(f"{self.source.label}: {normal_name(name)}", data=self.read(name) if data is None else data)
        member.budget = self.source.budget
        return member

    def main_part(self) -> str:
        """The one that the archive's relationships name or, where they fail, the first that there is."""
        if "_rels/.rels" in self.members:
            for link in parse_xml(self.member("_rels/.rels")):
                if link.get("Type", "").endswith("/3dmodel") and normal_name(link.get("Target", "")) in self.members:
                    return normal_name(link.attrib["Target"])
        models = sorted((name for name in self.members if name.endswith(".model")), key=lambda name: name.count("/"))
        if not models:
            raise self.source.error("the archive holds no 3D model")
        return models[0]


def normal_name(name: str) -> str:
    return unquote(name).replace("\\", "/").removeprefix("./").lstrip("/").lower()
