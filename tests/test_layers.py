"""Imports point down the layers, and the lowest ones do not load torch."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "daat_toolkit"
LAYERS = [
    {"__main__", "cli", "diagnostics", "widgets", "course"},
    {"experiments"},
    {"training"},
    {"analysis", "runs"},
    {"methods", "evaluation"},
    {"attacks"},
    {"data", "models"},
    {"devices", "distributed", "optim", "precision", "rng"},
    {"plots", "display", "theory"},
    {"collapse", "errors", "io", "norms", "radius_stats", "recipes", "rules", "sampling", "settings", "__version__"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}
MODULES = sorted(
    path for path in PACKAGE.rglob("*.py") if path.name != "_modidx.py" and path != PACKAGE / "__init__.py"
)


def imports(path):
    package = ".".join(path.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*source.split("."), alias.name] for alias in node.names)


def part_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


@pytest.mark.parametrize("part", sorted({part_of(path) for path in MODULES}))
def test_imports_point_down(part):
    used = [(path.name, name) for path in MODULES if part_of(path) == part for name in imports(path)]
    # The package itself offers every public name, so it belongs to the top layer.
    depths = [(file, name, DEPTH[name[1]] if name[1:] else 0) for file, name in used if name[0] == "daat_toolkit"]
    assert [(file, name) for file, name, depth in depths if depth < DEPTH[part]] == []
    if DEPTH[part] >= DEPTH["plots"]:
        assert [file for file, name in used if name[0] == "torch"] == []
