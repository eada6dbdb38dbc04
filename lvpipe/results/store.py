"""Where results live: named, atomically written objects, in a folder or under an S3 prefix."""

import os
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

from filelock import FileLock


class Stored(NamedTuple):
    content: bytes
    token: object
    """Names this version of the object, for `swap`."""


class Store(Protocol):
    def read(self, key: str) -> Stored | None: ...

    def write(self, key: str, content: bytes) -> None:
        """A reader sees all of it or none."""

    def swap(self, key: str, content: bytes, expected: Stored | None) -> bool:
        """Writes only if the object is still as it was read, or still absent."""

    def keys(self, prefix: str) -> list[str]:
        """Every key that starts with `prefix`, sorted."""

    def delete(self, keys: Iterable[str]) -> None: ...

    def uri(self, key: str) -> str:
        """How a row points at an object."""


def open_store(location: str | Path) -> Store:
    if str(location).startswith("s3://"):
        from lvpipe.results.s3 import S3Store

        return S3Store(str(location))
    return FolderStore(Path(location))


def key_of(uri: str) -> str:
    """The key of a file that a row points at, even if the results have moved since."""
    return uri[uri.rindex("files/") :]


def read_file(store: Store, uri: str) -> bytes:
    if stored := store.read(key_of(uri)):
        return stored.content
    raise FileNotFoundError(f"{uri} is missing from the results.")


class FolderStore:
    def __init__(self, root: Path) -> None:
        self.root = root

    def read(self, key: str) -> Stored | None:
        try:
            content = (self.root / key).read_bytes()
        except FileNotFoundError:
            return None
        return Stored(content, content)

    def write(self, key: str, content: bytes) -> None:
        path = self.root / key
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())  # Else a power cut could commit an empty file.
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def swap(self, key: str, content: bytes, expected: Stored | None) -> bool:
        self.root.mkdir(parents=True, exist_ok=True)
        with FileLock(self.root / ".lock"):
            if self.read(key) != expected:
                return False
            self.write(key, content)
        return True

    def keys(self, prefix: str) -> list[str]:
        folder, _, start = prefix.rpartition("/")
        try:
            with os.scandir(self.root / folder) as listing:
                entries = [e for e in listing if e.name.startswith(start) and e.name[0] != "."]
        except FileNotFoundError:
            return []
        found = []
        for entry in entries:
            key = f"{folder}/{entry.name}"
            found += self.keys(f"{key}/") if entry.is_dir() else [key]
        return sorted(found)

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            (self.root / key).unlink(missing_ok=True)

    def uri(self, key: str) -> str:
        return key
