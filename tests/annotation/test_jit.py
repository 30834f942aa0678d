"""Kernels give the same results on every CPU, check their arguments, and load only from a trusted cache."""

import ctypes
import os
import platform
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from annotation_samples import load_small_library, make_homologs, round_hits, search_library

from nanotext_core.annotation.jit import portable
from nanotext_core.annotation.jit.machine_code import _get_cache_path, _read_cache, _write_cache, load_kernel
from nanotext_core.annotation.search import prefilter
from nanotext_core.annotation.search.word_index import build_word_index

MODULE = "prefilter"


def compute_results() -> str:
    library = load_small_library()
    bands = prefilter.find_candidate_bands(
        library, build_word_index(make_homologs()), library.panel_ranges[0]
    )
    return str((bands.tolist(), round_hits(search_library(make_homologs(), library))))


def start_search_process(features: str, home: Path, setup: str = "") -> subprocess.Popen:
    script = (
        "import test_jit; from nanotext_core.annotation.jit import machine_code as m; "
        f"m._get_host_cpu = lambda: ('x86-64', {features!r}); {setup or 'pass'}; "
        "print(test_jit.compute_results())"
    )
    python_path = os.pathsep.join(map(str, Path(__file__).parents[:2]))
    variables = {"PYTHONPATH": python_path, "HOME": str(home), "XDG_CACHE_HOME": str(home)}
    return subprocess.Popen(
        [sys.executable, "-c", script], env=os.environ | variables, stdout=subprocess.PIPE, text=True
    )


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it switches x86 features off")
def test_older_cpus_agree_and_jobs_share_a_cache(tmp_path: Path) -> None:
    jobs = [start_search_process(features, tmp_path) for features in ("+sse2", "+sse2,+ssse3", "+sse2")]
    assert [job.communicate()[0] for job in jobs] == [compute_results() + "\n"] * 3
    assert (
        start_search_process("+sse2", tmp_path, "m._compile_bitcode = None").communicate()[0]
        == compute_results() + "\n"
    )


@pytest.mark.parametrize(
    ("groups", "message"),
    [(np.zeros(8, np.int32), "int8"), (np.zeros(16, np.int8)[::2], "CONTIGUOUS"), (bytes(8), "ndarray")],
)
def test_a_kernel_rejects_an_array_of_the_wrong_layout(groups: object, message: str) -> None:
    bucket_words, counts = load_kernel("tables", "bucket_words"), np.zeros(16**3, np.int64)
    with pytest.raises(ctypes.ArgumentError, match=message):
        bucket_words(groups, 8, counts, np.empty(0, np.int32), 0)
    bucket_words(np.zeros(8, np.int8), 8, counts, np.empty(0, np.int32), 0)
    assert counts[0] == 6


def test_built_bitcode_is_used_unless_a_later_llvm_made_it(tmp_path: Path) -> None:
    with (
        patch.object(portable, "_DIRECTORY", tmp_path),
        patch("subprocess.check_output", return_value=b"fresh"),
    ):
        built = tmp_path / f"{portable.compute_cache_key(MODULE)}-{portable._LLVM_VERSION + 1}.bc"
        built.write_bytes(b"built")
        assert portable.load_bitcode(MODULE) == b"fresh"
        built.rename(tmp_path / f"{portable.compute_cache_key(MODULE)}-{portable._LLVM_VERSION - 1}.bc")
        assert portable.load_bitcode(MODULE) == b"built"
        (tmp_path / "edited.py").write_text("changed = True")
        assert portable.load_bitcode(MODULE) == b"fresh"


def test_all_supported_llvmlite_releases_share_one_llvm_major_version() -> None:
    """Otherwise a wheel built with the newest would be recompiled, slowly, by users of the oldest."""
    assert portable._LLVM_VERSION == 22, "raise the lower bounds of llvmlite and numba: see docs/releasing.md"


def test_a_user_without_a_home_has_no_cache(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("HOME", raising=False)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    assert _get_cache_path("kernels") is None


def test_a_writable_damaged_or_missing_cache_is_ignored(tmp_path: Path) -> None:
    _write_cache(path := tmp_path / "kernels", b"code")
    assert _read_cache(path) == b"code"
    path.chmod(0o666)
    assert _read_cache(path) is None
    path.chmod(0o600)
    path.write_bytes(path.read_bytes()[:-1])
    assert _read_cache(path) is None
    _write_cache(path / "within a file", b"code")
    assert _read_cache(path / "within a file") is None
