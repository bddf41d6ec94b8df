"""The pinned packages: downloading and unpacking them."""

import hashlib
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath


class PackageError(Exception):
    """A package could not be had."""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    archive: str
    sha256: str
    # The top-level folders to unpack.
    parts: tuple[str, ...]

    @property
    def folder(self) -> str:
        return f"{self.name}-{self.version}"


TILELANG = Package(
    "tilelang",
    "0.1.16",
    "tilelang-0.1.16.tar.gz",
    "d742f040d2bc310b94882cf08981225501acadd166fdccd0c86f308fdfcfbb71",
    ("examples", "testing"),
)
TILE_KERNELS = Package(
    "tile_kernels",
    "1.0.0",
    "tile_kernels-1.0.0.tar.gz",
    "259b7d70219cce6afa868f724c3032936c6ae331239285b1111554c4baa46eb3",
    ("tests", "tile_kernels"),
)
FLASH_QLA = Package(
    "flash_qla",
    "0.1.4",
    "flash_qla-0.1.4-py3-none-any.whl",
    "0109d3f63b6b41e6e33e219a0fb807614f10616d62e817b744864cd04c2e43ba",
    ("flash_qla",),
)


def _download(package: Package, folder: Path) -> None:
    # Only the source archives hold the tests.
    kind = "--only-binary" if package.archive.endswith(".whl") else "--no-binary"
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", f"--dest={folder}"]
    command += [f"{kind}={package.name}", f"{package.name}=={package.version}"]
    print(f"Downloading {package.archive}", file=sys.stderr)
    if subprocess.run(command, check=False).returncode or not (folder / package.archive).exists():
        raise PackageError(f"pip did not download {package.archive}; put it in {folder}")


def _unpack(package: Package, archive: Path, scratch: Path) -> None:
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            names = [name for name in wheel.namelist() if name.split("/")[0] in package.parts]
            wheel.extractall(scratch / package.folder, names)
        return
    wanted = [(package.folder, part) for part in package.parts]
    with tarfile.open(archive) as source:
        members = (each for each in source if PurePosixPath(each.name).parts[:2] in wanted)
        # Debian 12's Python has no filters, and the archive is the pinned one.
        source.extraction_filter = getattr(tarfile, "data_filter", None)
        source.extractall(scratch, members)


def provide(package: Package, folder: Path) -> Path:
    """Its unpacked tree in `folder`, which may already hold that, or the archive, or neither."""
    root, archive = folder / package.folder, folder / package.archive
    if root.is_dir():
        return root
    folder.mkdir(parents=True, exist_ok=True)
    if not archive.exists():
        _download(package, folder)
    found = hashlib.sha256(archive.read_bytes()).hexdigest()
    if found != package.sha256:
        raise PackageError(f"{archive} has the SHA-256 {found}, but {package.sha256} is pinned")
    # An interrupted run must not leave half a tree, which the next would take for a whole one.
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        _unpack(package, archive, Path(scratch))
        shutil.move(Path(scratch) / package.folder, root)
    return root
