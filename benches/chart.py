"""The README's chart."""

from pathlib import Path

from matplotlib import pyplot

HEADLINES = [
    "Parse, fully validated",
    "Parse, then walk the nodes",
    "Parse, then read every field",
    "Walk the nodes a second time",
    "Parse, rename one node, serialize",
    "Build 2,000 nodes and serialize",
    "A million packed varints to an array",
    "JSON parse",
    "JSON print",
    "Text parse",
    "Text print",
]


def draw(ratios: dict[str, float], path: Path) -> None:
    """Draws the headline rows among `ratios`, each of which is protobuf's time over tfwire's."""
    names = [name for name in HEADLINES if name in ratios]
    values = [ratios[name] for name in names]
    # Text stays text, and the same figures give the same file.
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tfwire"})
    figure, axes = pyplot.subplots(figsize=(7.5, 1 + 0.3 * len(names)), layout="constrained")
    bars = axes.barh(names, [value - 1 for value in values], left=1, height=0.65, color="#2f6db3")
    labels = [f"{value:.0f}" if value >= 10 else f"{value:.1f}" for value in values]
    axes.bar_label(bars, labels, padding=3)
    axes.set(xscale="log", xlim=(min([1, *values]), 1.5 * max(values)))
    axes.set_xlabel("Times the speed of google's protobuf (upb), log scale")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.tick_params(left=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
