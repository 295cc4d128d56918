"""Inside a crate, each module uses only those before it. Cargo does the same between crates."""

import re
from pathlib import Path

import pytest

RUST = Path(__file__).parents[2] / "rust"
LAYERS = {
    "core": [
        "testing",
        "stack",
        "wire",
        "schema",
        "decode",
        "encode",
        "survey",
        "transcode",
        "columns",
    ],
    "python": ["ffi", "tree", "api", "formats", "values", "shortcuts", "columns", "tensorflow"],
}


@pytest.mark.parametrize("crate", LAYERS)
def test_modules_use_only_lower_layers(crate):
    order, root = LAYERS[crate], RUST / crate / "src"
    found = {}
    for path in root.rglob("*.rs"):
        if path.name not in ("lib.rs", "tests.rs"):
            layer = path.relative_to(root).parts[0].removesuffix(".rs")
            code = path.read_text("utf-8").split("#[cfg(test)]\nmod tests {")[0]
            found.setdefault(layer, set()).update(re.findall(r"\bcrate::(\w+|{)", code))
    assert found.keys() == set(order)
    upward = {layer: used - set(order[: order.index(layer) + 1]) for layer, used in found.items()}
    assert not any(upward.values()), upward
