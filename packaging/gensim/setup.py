"""Build gensim 4.4.0 for Python 3.14. Delete this directory once gensim publishes a cp314 wheel.

The C in gensim's sdist comes from Cython 0.29 and does not compile on 3.14. Its cp313 wheel also ships C,
from Cython 3.1, which does. So that wheel serves as the source archive, and its binaries are discarded.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy
from setuptools import Extension, find_packages, setup

# The hash is that of the one wheel that WHEEL_TAGS selects, whatever the platform that builds.
REQUIREMENT = "gensim==4.4.0 --hash=sha256:9033b18920b7774e68eafacdbd87252ffa29382ec465ddb88bd036e00fc86365"
WHEEL_TAGS = ["--python-version=3.13", "--platform=manylinux_2_28_x86_64"]
SOURCE_DIRECTORY = Path("build/source")


def download_wheel(directory: Path) -> Path:
    """Download the wheel with pip, which verifies its hash."""
    requirements = directory / "requirements.txt"
    requirements.write_text(REQUIREMENT)
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", *WHEEL_TAGS]
    subprocess.run([*command, "--requirement", requirements, "--dest", directory], check=True)
    return next(directory.glob("*.whl"))


def extract_source() -> None:
    """Create SOURCE_DIRECTORY atomically, so that an interrupted build leaves no partial source."""
    SOURCE_DIRECTORY.parent.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=SOURCE_DIRECTORY.parent) as name:
        staging_directory = Path(name, "source")
        with ZipFile(download_wheel(Path(name))) as wheel:
            for member in wheel.namelist():
                if member.endswith("/COPYING"):
                    staging_directory.mkdir(exist_ok=True)
                    (staging_directory / "COPYING").write_bytes(wheel.read(member))
                elif (
                    member.startswith("gensim/")
                    and not member.endswith(".so")
                    and "/test_data/" not in member
                ):
                    wheel.extract(member, staging_directory)
        staging_directory.rename(SOURCE_DIRECTORY)


def make_extension(source: Path) -> Extension:
    return Extension(
        ".".join(source.relative_to(SOURCE_DIRECTORY).with_suffix("").parts),
        sources=[str(source)],
        include_dirs=[numpy.get_include(), str(source.parent)],
        extra_compile_args=["-O2", "-g0"],
    )


if not SOURCE_DIRECTORY.exists():
    extract_source()
setup(
    package_dir={"": str(SOURCE_DIRECTORY)},
    packages=find_packages(SOURCE_DIRECTORY),
    ext_modules=[
        make_extension(path)
        for path in sorted(SOURCE_DIRECTORY.rglob("*.c*"))
        if path.suffix in (".c", ".cpp")
    ],
    license_files=[str(SOURCE_DIRECTORY / "COPYING")],
    include_package_data=False,
    options={"build_ext": {"parallel": True}},
)
