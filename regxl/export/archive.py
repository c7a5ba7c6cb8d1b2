"""The parts of an Open XML package, in memory. A part that is not edited is written back byte for byte."""

import posixpath
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote
from xml.dom import minidom

from regxl.errors import InputError
from regxl.limits import MAX_EXPORT_BYTES

CONTENT_TYPES = "[Content_Types].xml"
WORKBOOK = "xl/workbook.xml"
PACKAGE_ROOT = ""


@dataclass(frozen=True)
class Relationship:
    identifier: str
    type: str
    target: str
    """The name of a part, or the path of an external file."""

    @property
    def kind(self) -> str:
        """The last segment of `type`, such as `worksheet`."""
        return posixpath.basename(self.type)


class Archive:
    """The bytes of each part, by its case-insensitive name."""

    def __init__(self, path: Path) -> None:
        """Raise InputError if the uncompressed size of `path` exceeds `MAX_EXPORT_BYTES`."""
        with zipfile.ZipFile(path) as file:
            size = sum(entry.file_size for entry in file.infolist())
            if size > MAX_EXPORT_BYTES:
                raise InputError(
                    f"The workbook's uncompressed size is {size:,} bytes, and the limit for an export is "
                    f"{MAX_EXPORT_BYTES:,}. Remove the sheets that the copy does not need."
                )
            self._parts = {_normalize_name(name): (name, file.read(name)) for name in file.namelist()}

    def __contains__(self, name: str) -> bool:
        return _normalize_name(name) in self._parts

    def __getitem__(self, name: str) -> bytes:
        return self._parts[_normalize_name(name)][1]

    def __setitem__(self, name: str, content: bytes) -> None:
        stored_name, _ = self._parts.get(_normalize_name(name), (name, b""))
        self._parts[_normalize_name(name)] = stored_name, content

    def list_parts(self) -> list[str]:
        return list(self._parts)

    def parse_part(self, name: str) -> minidom.Document:
        return minidom.parseString(self[name])

    @contextmanager
    def edit_part(self, name: str) -> Iterator[minidom.Document]:
        """Yield the part's XML, and store it if it was changed. minidom keeps every namespace prefix."""
        document = self.parse_part(name)
        original_xml = document.toxml()
        yield document
        if document.toxml() != original_xml:
            self[name] = document.toxml("UTF-8", standalone=True)

    def list_relationships(self, source_part: str) -> list[Relationship]:
        """Return the relationships of `source_part`, with each internal target resolved to a part name."""
        if _get_relationships_name(source_part) not in self:
            return []
        relationships = []
        for element in find_elements(self.parse_part(_get_relationships_name(source_part)), "Relationship"):
            target = unquote(element.getAttribute("Target"))
            if element.getAttribute("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", posixpath.dirname(source_part), target)).lstrip("/")
            relationships.append(Relationship(element.getAttribute("Id"), element.getAttribute("Type"), target))
        return relationships

    def add_part(self, source_part: str, relationship: Relationship, content_type: str, content: bytes) -> None:
        self[relationship.target] = content
        target = posixpath.relpath(relationship.target, posixpath.dirname(source_part))
        with self.edit_part(_get_relationships_name(source_part)) as document:
            attributes = {"Id": relationship.identifier, "Type": relationship.type, "Target": target}
            append_element(document, "Relationships", "Relationship", attributes)
        self.set_content_type(relationship.target, content_type)

    def remove_part(self, source_part: str, relationship: Relationship) -> None:
        """Remove the target of `relationship`, with the parts that it refers to."""
        for child in self.list_relationships(relationship.target):
            if child.target in self:
                self.remove_part(relationship.target, child)
        for name in (relationship.target, _get_relationships_name(relationship.target)):
            self._parts.pop(_normalize_name(name), None)
            self.remove_content_type("PartName", f"/{name}")
        with self.edit_part(_get_relationships_name(source_part)) as document:
            remove_elements(document, "Relationship", "Id", relationship.identifier)

    def set_content_type(self, name: str, content_type: str) -> None:
        self.remove_content_type("PartName", f"/{name}")
        with self.edit_part(CONTENT_TYPES) as document:
            append_element(document, "Types", "Override", {"PartName": f"/{name}", "ContentType": content_type})

    def remove_content_type(self, attribute: str, value: str) -> None:
        with self.edit_part(CONTENT_TYPES) as document:
            remove_elements(document, "*", attribute, value)

    def save(self, path: Path) -> None:
        """Write the package atomically. Raise InputError if `path` exists or cannot be written."""
        temporary_path = path.with_name(f".regxl-{uuid.uuid4().hex}.tmp")
        try:
            with zipfile.ZipFile(temporary_path, "x") as file:
                for name, content in self._parts.values():
                    # A ZipInfo has a fixed date, so equal sources give byte-identical copies.
                    file.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
            # A rename alone would replace a file that has appeared since the first check.
            path.touch(exist_ok=False)
            try:
                temporary_path.replace(path)
            except OSError:
                path.unlink()
                raise
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}. Choose another destination.") from None
        finally:
            temporary_path.unlink(missing_ok=True)


def find_elements(parent: minidom.Document | minidom.Element, local_name: str) -> list[minidom.Element]:
    return list(parent.getElementsByTagNameNS("*", local_name))


def get_relationship_attribute(element: minidom.Element) -> minidom.Attr:
    """Return the element's `r:id`, whatever its prefix."""
    return next(attribute for attribute in element.attributes.values() if attribute.name.endswith(":id"))


def append_element(document: minidom.Document, parent_name: str, local_name: str, attributes: dict[str, str]) -> None:
    parent = find_elements(document, parent_name)[0]
    element = document.createElement(f"{parent.prefix}:{local_name}" if parent.prefix else local_name)
    for name, value in attributes.items():
        element.setAttribute(name, value)
    parent.appendChild(element)


def remove_element(element: minidom.Element) -> None:
    assert element.parentNode is not None
    element.parentNode.removeChild(element)


def remove_elements(document: minidom.Document, local_name: str, attribute: str, value: str) -> None:
    for element in find_elements(document, local_name):
        if element.getAttribute(attribute).casefold() == value.casefold():
            remove_element(element)


def get_text(element: minidom.Element) -> str:
    return "".join(child.data for child in element.childNodes if isinstance(child, minidom.Text))


def _normalize_name(name: str) -> str:
    return name.lower().replace("\\", "/")


def _get_relationships_name(source_part: str) -> str:
    directory, file_name = posixpath.split(source_part)
    return posixpath.join(directory, "_rels", f"{file_name}.rels")
