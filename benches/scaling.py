"""Prints how time and memory grow at ten times the size: `python -m benches.scaling [WORD ...]`.

Linear growth is 10, and quadratic 100. Memory is the rise of a new process's peak. Needs Linux.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tfwire
from benches import harness, inputs, scaling_shapes, scaling_tools, workloads
from benches.harness import Job
from benches.memory import in_new_process, resident, status
from benches.samples import extremes
from tfwire import varint
from tfwire.protobuf import descriptor_pb2


def _graph(count: int) -> Any:
    graph = tfwire.GraphDef()
    inputs.fill_nodes(graph.node, count, seed=0)
    return graph


def long_list(count: int) -> bytes:
    return _graph(count).SerializeToString()


def large_map(count: int) -> bytes:
    node = tfwire.NodeDef(attr={f"key_{index}": {"i": index} for index in range(count)})
    return node.SerializeToString()


def deep_tree(levels: int) -> bytes:
    heads, size = [], 0
    for _ in range(levels):
        heads.append(b"\x1a" + varint.encode(size))  # DescriptorProto.nested_type
        size += len(heads[-1])
    return b"".join(reversed(heads))


def not_normal(count: int) -> bytes:
    """Each node's name comes twice, the second time out of order."""
    nodes = (node.SerializeToString() + b"\x0a\x01x" for node in _graph(count).node)
    return b"".join(b"\x0a" + varint.encode(len(node)) + node for node in nodes)


def read_and_write(cls: Any) -> Callable[[bytes], object]:
    def work(data: bytes) -> object:
        message = cls.FromString(data)
        workloads.read_everything(message, {})
        message.SetInParent()
        return message.SerializeToString(deterministic=True)

    return work


def edit_deepest(data: bytes) -> object:
    root = message = descriptor_pb2.DescriptorProto.FromString(data, max_depth=len(data))
    while message.nested_type:
        message = message.nested_type[0]
    message.name = "deepest"
    return root.SerializeToString()


def many_edits(data: bytes) -> object:
    graph = tfwire.GraphDef.FromString(data)
    for index in range(len(graph.node)):
        graph.node[index].input.append("extra")
        graph.node[index].attr["T"].type = 3  # type: ignore[assignment]
    return graph.SerializeToString()


def many_merges(count: int) -> object:
    graph, node = tfwire.GraphDef(), tfwire.NodeDef()
    part = tfwire.GraphDef(node=[tfwire.NodeDef.FromString(inputs.small_node())])
    data = part.SerializeToString()
    for index in range(count):
        graph.MergeFrom(part)
        graph.MergeFromString(data)
        node.MergeFrom(tfwire.NodeDef(attr={str(index): {"b": True}}))
    return graph.SerializeToString(), node.SerializeToString()


def interleaved(lists: int) -> tuple[int, bytes]:
    return lists, extremes.interleaved_lists(lists, joined=1000).data


def read_edit_and_compare(given: tuple[int, bytes]) -> object:
    cls = extremes.interleaved_lists(given[0], joined=0).cls
    first, second = cls.FromString(given[1]), cls.FromString(given[1])
    first.f1.append(2)
    second.ClearField("f2")
    return first.ListFields(), second.SerializeToString(), first == second


def _constant(size: int) -> dict[str, Any]:
    return {"attr": {"value": {"s": bytes(size)}}}


def child_and_sibling(size: int) -> bytes:
    return tfwire.GraphDef(node=[_constant(100_000), _constant(size)]).SerializeToString()


def keep_copies(data: bytes) -> object:
    """Only the last input should be alive."""
    kept = tfwire.GraphDef()
    for _ in range(200):
        kept.node.append(tfwire.GraphDef.FromString(bytearray(data)).node[0])
    return kept


def read_mapped(count: int) -> object:
    """Only one value should be alive."""
    with tempfile.NamedTemporaryFile(suffix=".pb") as file:
        file.writelines([tfwire.GraphDef(node=[_constant(1 << 20)]).SerializeToString()] * count)
        file.flush()
        graph = tfwire.load(file.name, tfwire.GraphDef, mmap=True)
        return sum(len(node.attr["value"].s) for node in graph.node), graph


WORK: list[tuple[str, int, Callable[[int], Any], Callable[[Any], object]]] = [
    ("A long list: nodes", 20_000, long_list, read_and_write(tfwire.GraphDef)),
    ("A large map: keys", 50_000, large_map, read_and_write(tfwire.NodeDef)),
    ("A deep tree: levels", 20_000, deep_tree, edit_deepest),
    ("Not in normal form: nodes", 20_000, not_normal, read_and_write(tfwire.GraphDef)),
    ("Small edits: nodes", 20_000, long_list, many_edits),
    ("Small merges: rounds", 20_000, int, many_merges),
    ("Interleaved lists: lists", 200, interleaved, read_edit_and_compare),
    ("200 copies of a child: its sibling's bytes", 500_000, child_and_sibling, keep_copies),
    ("A mapped file: values of 1 MB", 20, int, read_mapped),
]


def _seconds(job: Job) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def cost(index: int, argument: Any) -> tuple[float, int]:
    """The best of three times, and the rise of the peak, less the pages of files that it mapped."""
    resident()
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = status("VmHWM") - status("RssFile")
    seconds = min(_seconds(lambda: WORK[index][3](argument)) for _ in range(3))
    _result = WORK[index][3](argument)
    return seconds, status("VmHWM") - status("RssFile") - before


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches.scaling", description=__doc__)
    parser.add_argument("words", nargs="*", help="run only rows named by one of these, or `tools`")
    parser.add_argument("--cases", action="store_true", help="print every operation of the tools")
    options = parser.parse_args()
    words = options.words or [""]

    def is_chosen(title: str) -> bool:
        return any(word.lower() in title.lower() for word in words)

    for line in scaling_tools.lines(is_chosen, options.cases):
        print(line, flush=True)
    print("\n| Work | Size | Time | Memory | Time at ten times | Memory at ten times |")
    print("|---|--:|--:|--:|--:|--:|")
    for index, (title, size, prepare, _) in enumerate(WORK):
        if not is_chosen(title):
            continue
        small, large = (in_new_process(cost, index, prepare(n)) for n in (size, 10 * size))
        growth = " | ".join(f"{b / a:.1f} times" for a, b in zip(small, large, strict=True))
        print(
            f"| {title} | {size:,} | {small[0] * 1e3:.0f} ms | {small[1] / 1e6:.0f} MB | {growth} |"
        )
    print(f"\nAllocator: {harness.set_allocator(default=False)}.\n")
    for line in scaling_shapes.lines(is_chosen):
        print(line, flush=True)


if __name__ == "__main__":
    main()
