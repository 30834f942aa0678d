"""Imports run one way, from the command line down to `core`."""

import ast
from graphlib import TopologicalSorter

import pytest
from conftest import ROOT

LAYERS = (
    *("__init__", "core", "numerics", "io", "pfam", "formats", "annotation", "corpus", "embedding"),
    *("reference", "predictors", "analysis", "evaluation", "report", "pipeline", "cli", "api", "__main__"),
)


@pytest.fixture(scope="module")
def imports() -> dict[str, set[str]]:
    """The modules that each module imports, also inside functions. Names are relative to the package."""
    package = ROOT / "nanotext_core"
    files = {
        ".".join(file.relative_to(package).with_suffix("").parts): file for file in package.rglob("*.py")
    }
    found = {}
    for module, file in files.items():
        names = set()
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                names |= {node.module or "", *(f"{node.module}.{alias.name}" for alias in node.names)}
            elif isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
        found[module] = {other for other in files if f"nanotext_core.{other}" in names}
    return found


def test_no_module_imports_from_a_higher_layer(imports):
    levels = {name: index for index, name in enumerate(LAYERS)}
    level = {module: levels[module.partition(".")[0]] for module in imports}
    edges = [(module, imported) for module in imports for imported in imports[module]]
    assert [(module, imported) for module, imported in edges if level[imported] > level[module]] == []


def test_imports_have_no_cycle(imports):
    assert set(TopologicalSorter(imports).static_order()) == set(imports)
