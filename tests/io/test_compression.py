"""Compressed input, with each deflate implementation that xopen may select."""

import bz2
import gzip
import lzma
from pathlib import Path

import pytest
import xopen
from format_samples import HMMSCAN, read, save

from nanotext_core.core.errors import NanotextError
from nanotext_core.io.streams import open_bytes

CONTENT = b"".join(b">contig_%d\nACGT\n" % index for index in range(20_000))
COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": xopen.zstd.compress}


@pytest.fixture(autouse=True, params=[(), ("igzip",), ("igzip", "gzip_ng")], ids=["isal", "zlib-ng", "zlib"])
def disable_deflate_libraries(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> None:
    """xopen sets these attributes to None where their libraries are not installed, as on Apple Silicon."""
    for attribute in request.param:
        monkeypatch.setattr(xopen, attribute, None)


def read_archive(directory: Path, archive: bytes) -> bytes:
    path = directory / "no_suffix"
    path.write_bytes(archive)
    with open_bytes(path) as stream:
        return stream.read(100_000) + b"".join(stream)


@pytest.mark.parametrize("compression", COMPRESSORS)
def test_concatenated_archives_are_read_to_the_end(compression: str, tmp_path: Path) -> None:
    assert read_archive(tmp_path, COMPRESSORS[compression](CONTENT) * 2) == CONTENT * 2


@pytest.mark.parametrize("compression", COMPRESSORS)
def test_truncated_and_corrupt_archives_are_rejected(compression: str, tmp_path: Path) -> None:
    archive = COMPRESSORS[compression](CONTENT)
    for invalid_archive in (archive[:-20], archive[:10] + b"\xff" * 50 + archive[60:]):
        with pytest.raises(NanotextError, match="no_suffix: the archive is cut off or damaged"):
            read_archive(tmp_path, invalid_archive)


def test_exceptions_of_the_caller_are_not_reported_as_corruption(tmp_path: Path) -> None:
    path = tmp_path / "genome.gz"
    path.write_bytes(gzip.compress(CONTENT))
    with pytest.raises(ValueError, match="invalid literal"), open_bytes(path) as stream:
        int(stream.readline())


@pytest.mark.parametrize("compression", COMPRESSORS)
def test_a_damaged_archive_fails_only_its_genome(compression: str, tmp_path: Path) -> None:
    damaged = COMPRESSORS[compression](CONTENT)[:6] + b"\xff" * 64
    intact, failed = read(save(tmp_path, HMMSCAN, "a.txt"), save(tmp_path, damaged, f"b.txt.{compression}"))
    assert len(intact.domains) == 2
    assert "the archive is cut off or damaged" in failed.status
