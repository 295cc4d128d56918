"""What `tfwire show` says about training logs."""

from collections import Counter
from itertools import chain
from typing import Any

from tfwire import events
from tfwire.cli import _data
from tfwire.cli import _output as out

__all__ = ["print_summary", "summarise"]


# TensorBoard's plugin for each kind of value that has no metadata to name one.
_PLUGINS = {"simple_value": "scalars", "histo": "histograms", "image": "images", "audio": "audio"}


def summarise(path: str) -> dict[str, Any]:
    """What a log or a tree of logs holds, of every kind."""
    runs = events.runs(path)
    files = list(chain(*runs.values()))
    total = graphs = 0
    values: Counter[tuple[str, str]] = Counter()
    with _data.reading(files, {}) as watched:
        for run in runs.values():
            plugins: dict[str, str] = {}
            for event in events.read(run, **watched):
                total += 1
                graphs += event.HasField("graph_def")
                for value in event.summary.value:
                    tag, member = value.tag or value.node_name, value.WhichOneof("value") or ""
                    if plugin := value.metadata.plugin_data.plugin_name:
                        plugins.setdefault(tag, plugin)
                    values[_PLUGINS.get(member) or plugins.get(tag, "other"), tag] += 1
    tags = [{"tag": tag, "plugin": kind, "values": n} for (kind, tag), n in sorted(values.items())]
    counts = {"files": len(files), "events": total, "graphs": graphs}
    return {"kind": "EventLog", "runs": list(runs), **counts, "tags": tags}


def print_summary(summary: dict[str, Any], most: int | None) -> None:
    """Prints the result of `summarise` for a person, with `most` tags of each plugin."""
    out.fields(
        [
            ("Kind", summary["kind"]),
            ("Runs", f"{len(summary['runs']):,}"),
            *((key.title(), f"{summary[key]:,}") for key in ("files", "events", "graphs")),
        ]
    )
    sections: dict[str, list[tuple[str, str]]] = {}
    for each in summary["tags"]:
        sections.setdefault(each["plugin"], []).append((each["tag"], f"{each['values']:,}"))
    for plugin, rows in sections.items():
        out.section(plugin.capitalize(), ["tag", "values"], rows, most)
