"""Add an executable for each verb and the bitcode of the kernels. Static metadata is in pyproject.toml."""

import sys
from pathlib import Path
from runpy import run_path

from setuptools import setup
from setuptools.command.build_py import build_py

sys.path.insert(0, str(Path(__file__).parent))  # verbs.py imports the numeric phenotypes
VERBS = run_path("nanotext_core/cli/verbs.py")["VERBS"]
JIT_DIRECTORY = Path("nanotext_core/annotation/jit")


class BuildWithKernels(build_py):
    def run(self) -> None:
        super().run()
        build_bitcode = run_path(str(JIT_DIRECTORY.resolve() / "portable.py"))["build_bitcode"]
        build_bitcode(JIT_DIRECTORY if self.editable_mode else self.build_lib / JIT_DIRECTORY)


setup(
    cmdclass={"build_py": BuildWithKernels},
    entry_points={
        "console_scripts": [
            "nanotext = nanotext_core.cli.main:main",
            *(f"nanotext-{verb} = nanotext_core.cli.main:executables.{verb}" for verb in VERBS),
        ]
    },
)
