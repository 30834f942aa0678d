"""Check a library or model, and write the data table entry that Galaxy installs it by."""

import argparse
import hashlib
import json
import re
import shutil
import sys
from pathlib import Path

import h5py

from nanotext_core.core.errors import NanotextError
from nanotext_core.formats.model import Model
from nanotext_core.pfam.library_file import read_library

TABLES = {"library": ("nanotext_libraries", read_library), "model": ("nanotext_models", Model)}


def register_file(kind: str, file: Path, name: str, job: Path) -> None:
    """Galaxy describes the job in the file `job`, and reads the entry back from it."""
    table, read = TABLES[kind]
    read(file)
    with h5py.File(file, "r", locking=False) as content:
        version = str(content.attrs["format_version"])
    with file.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    name = " ".join(name.split())
    value = re.sub(r"(?a)\W+", "_", name)[:60] + "-" + digest[:12]
    directory = Path(json.loads(job.read_text(encoding="utf-8"))["output_data"][0]["extra_files_path"])
    directory.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, directory / f"{value}.h5")
    entry = {"value": value, "name": name, "format_version": version, "path": f"{value}.h5"}
    job.write_text(json.dumps({"data_tables": {table: [entry]}}), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=TABLES)
    parser.add_argument("file", type=Path)
    parser.add_argument("job", type=Path)
    parser.add_argument("--name", required=True)
    try:
        register_file(**vars(parser.parse_args()))
    except NanotextError as error:
        sys.exit(f"error: {error}")
