"""A full disk or a kill loses nothing and leaves nothing that looks complete."""

import os
import resource
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest
from format_samples import HMMSCAN, save

from nanotext_core.core.errors import NanotextError
from nanotext_core.io.inputs import collect_input_files
from nanotext_core.io.streams import write_atomically
from nanotext_core.pipeline.convert import convert_files

NANOTEXT = [sys.executable, "-B", "-m", "nanotext_core"]  # a size limit would cut off bytecode files
VECTORS = "".join(f"g{n}\t0.{n}1\t1.{n * n}\n" for n in range(2000))


@pytest.mark.parametrize(("name", "max_bytes"), [("old.h5", 100), ("old.h5", 40_000), ("old.tsv.gz", 3000)])
def test_a_full_disk_is_one_line_and_keeps_the_old_output(name: str, max_bytes: int, tmp_path: Path) -> None:
    input_file, output = save(tmp_path, VECTORS), save(tmp_path, "old", name)
    result = subprocess.run(
        [*NANOTEXT, "convert", input_file, "-o", output],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, max_bytes)),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr.count("\n"), name in result.stderr) == (1, 1, True)
    assert (output.read_text(), set(tmp_path.iterdir())) == ("old", {input_file, output})


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_command_keeps_the_old_output(signal_number: int, tmp_path: Path) -> None:
    rows = "".join(f"g{n}\tc\t{'PF00005,' * 2000}\n" for n in range(500))
    input_file, output = save(tmp_path, rows), save(tmp_path, "old", "old.tsv")
    with subprocess.Popen(
        [*NANOTEXT, "convert", input_file, "-o", output], stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None and not list(tmp_path.glob(".*.part")):
            time.sleep(0.01)
        process.send_signal(signal_number)
    assert process.returncode in (-signal_number, 128 + signal.SIGINT)
    remaining = {
        file
        for file in tmp_path.iterdir()
        if signal_number == signal.SIGTERM or not file.name.startswith(".")
    }
    assert (output.read_text(), remaining) == ("old", {input_file, output})


def test_a_signal_that_arrives_in_a_finaliser_still_stops_the_command() -> None:
    script = """import signal, time
from nanotext_core.cli import convert, main
class Dropped:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)
def run(args):
    Dropped()
    for _ in range(500):
        time.sleep(0.01)
convert.run = run
raise SystemExit(main.main(["convert"]))"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (128 + signal.SIGINT, "nanotext convert: interrupted\n")


def test_a_private_output_stays_private(tmp_path: Path) -> None:
    output = save(tmp_path, "old", "old.tsv")
    output.chmod(0o640)
    convert_files(collect_input_files([save(tmp_path, HMMSCAN)]), output)
    assert stat.S_IMODE(output.stat().st_mode) == 0o640


def test_a_pipe_is_never_replaced_by_a_file(tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(NanotextError, match="ordinary file"), write_atomically(tmp_path / "pipe"):
        pass
    assert (tmp_path / "pipe").is_fifo()
