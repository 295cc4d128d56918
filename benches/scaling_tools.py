"""How `graph`, `ops`, `events` and the commands grow at ten times the size, in each dimension."""

import contextlib
import io
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import tfwire
from benches import scaling_inputs as make
from benches.memory import resident, status
from tfwire import events, graph, ops
from tfwire.cli import main

Operation = Callable[[Path, int], object]  # given an input and its size


class Dimension(NamedTuple):
    title: str
    size: int
    write: Callable[[int, Path], None]
    operations: dict[str, Operation]


def _command(line: str, each: str = "") -> Operation:
    """In `line`, `{}` is the input. `each` is a further argument for every item of it."""

    def run(path: Path, size: int) -> None:
        arguments = [word.format(path) for word in line.split()]
        arguments += [each.format(i) for i in range(size) if each]
        with (
            open(os.devnull, "w") as out,
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(io.StringIO()) as errors,
        ):
            if main(arguments) > 1:
                raise RuntimeError(errors.getvalue())

    return run


def _commands(*lines: str) -> dict[str, Operation]:
    return {
        "tfwire " + re.sub(r" {}(\.other|\.flags)?(?!\S)|{}", "", n): _command(n) for n in lines
    }


def _on_model(function: Callable[[Any], object]) -> Operation:
    return lambda path, _: function(tfwire.load(path))


def _rename_all(model: Any) -> None:
    names = [node.name for function, node in graph.walk(model) if not function]
    graph.rename(model, {name: f"new/{name}" for name in names})


def _validate_nodes(model: Any) -> object:
    return [ops.validate_node(node) for _, node in graph.walk(model)]


_ON_ONE_GRAPH = {
    f"graph.{function.__name__}": _on_model(function)
    for function in (graph.inputs, graph.outputs, graph.constants)
}
_ON_MODELS = {
    "graph.walk": _on_model(lambda model: sum(1 for _ in graph.walk(model))),
    "graph.rename": _on_model(_rename_all),
    "graph.prune": _on_model(lambda model: graph.prune(model, "out")),
    "graph.clear_devices": _on_model(graph.clear_devices),
    "ops.validate_node": _on_model(_validate_nodes),
    **{
        f"ops.{function.__name__}": _on_model(function)
        for function in (ops.used, ops.add_defaults, ops.strip_defaults)
    },
    # These two are `ops.check` and `ops.diff`, and then the printing.
    **_commands("check {}", "diff {} {}.other"),
    **_commands("show {} --all", "weights {} --constants", "convert {} {}.pbtxt"),
}


def _models(
    title: str,
    size: int,
    build: Callable[[int, int], Any],
    more: dict[str, Operation] | None = None,
) -> Dimension:
    def write(size: int, path: Path) -> None:
        for variant, end in enumerate(["", ".other"]):
            Path(f"{path}{end}").write_bytes(build(size, variant).SerializeToString())

    single = {} if build is make.meta_graphs else _ON_ONE_GRAPH
    return Dimension(title, size, write, _ON_MODELS | single | (more or {}))


def _on_ops(function: Callable[[Any], object]) -> Operation:
    return lambda path, _: [function(op) for op in tfwire.load(path, tfwire.OpList).op]


_ON_OPS = {
    "ops.validate_op": _on_ops(ops.validate_op),
    "ops.incompatibilities": _on_ops(lambda op: ops.incompatibilities(op, op)),
    "ops.validate_node": _on_ops(lambda op: ops.validate_node(tfwire.NodeDef(op=op.name), op)),
    **_commands("ops Op0 --ops {}", "ops * --ops {}"),
}
_ON_LOGS: dict[str, Operation] = {
    "events.runs": lambda path, _: events.runs(path),
    "events.read": lambda path, _: sum(1 for _ in events.read(path)),
    "events.scalars": lambda path, _: events.scalars(path).to_pydict(),
    "events.scalars, last": lambda path, _: events.scalars(path, keep="last"),
    "events.scalars, resumed": lambda path, _: events.scalars(path, keep="resumed"),
    "events.follow": lambda path, _: sum(1 for _ in events.follow(path, timeout=0)),
    **_commands("runs {}", "runs {} --json", "runs {} -o {}.csv"),
    **_commands("show {} --all", "scalars {}", "scalars {} -o {}.csv", "scalars {} -o {}.parquet"),
}
_BY_TAG: dict[str, Operation] = {
    "events.scalars, by name": lambda path, n: events.scalars(path, [f"n{i}" for i in range(n)]),
    "events.scalars, by glob": lambda path, n: events.scalars(path, [f"*{i}" for i in range(n)]),
}
_ON_RECORDS = _commands(
    "show {}", "records {}", "records {} --count", "records {} --verify", "records {} --head 10"
) | _commands("records {} -o {}.parquet")
_EXPORT = _commands("weights {} -o {}.npz")
_ON_CHECKPOINTS = _commands("show {}", "weights {}", "diff {} {}.other") | _EXPORT
_BY_MATCH = {"tfwire weights --match": _command("weights {}", "--match=n{}")}

DIMENSIONS = [
    _models("Nodes", 1000, make.nodes),
    _models("Placeholders", 500, make.placeholders),
    _models("Faulty nodes", 250, make.faulty_nodes),
    _models("Inputs of a node", 500, make.inputs_of_a_node),
    _models("Outputs of a node", 500, make.outputs_of_a_node),
    _models("Attrs of a node", 1000, make.attrs_of_a_node),
    _models("Length of a name", 50_000, make.length_of_a_name),
    _models("Constants", 300, make.constants, _EXPORT | _BY_MATCH),
    _models("Values of a constant", 200_000, make.stored_values, _EXPORT),
    _models("Length and repeats of a string", 100_000, make.repeated_string),
    _models("Functions", 300, make.functions),
    _models("Nodes and arguments of a function", 500, make.size_of_a_function),
    _models("Signatures", 500, make.signatures),
    _models("Tensors of a signature", 500, make.tensors_of_a_signature),
    _models("Collections", 500, make.collections),
    _models("Variables of a collection", 500, make.variables),
    _models("Savers", 200, make.savers),
    _models("Stack traces", 500, make.stack_traces),
    _models("Meta graphs", 200, make.meta_graphs),
    Dimension("Ops", 1000, make.op_list, _ON_OPS),
    Dimension("Attrs and arguments of an op", 1000, make.attrs_of_an_op, _ON_OPS),
    Dimension("Allowed values of an attr", 1000, make.allowed_values, _ON_OPS),
    Dimension("Assets", 200, make.assets, _commands("show {}", "check {}", "diff {} {}.other")),
    Dimension("Arrays of flags", 500, make.flags, _commands("check {} --flags {}.flags")),
    Dimension("Tensors of a checkpoint", 300, make.checkpoint, _ON_CHECKPOINTS),
    Dimension("Shards of a checkpoint", 100, make.sharded_checkpoint, _ON_CHECKPOINTS),
    Dimension("Points of a log", 20_000, make.points, _ON_LOGS),
    Dimension("Tags of a log", 500, make.tags, _ON_LOGS | _BY_TAG),
    Dimension("Tags of an event", 500, make.tags_of_an_event, _ON_LOGS),
    Dimension("Runs", 100, make.runs, _ON_LOGS),
    Dimension("Files of a run", 100, make.files_of_a_run, _ON_LOGS),
    Dimension("Records", 50_000, make.examples, _ON_RECORDS),
    Dimension("Features", 500, make.features, _ON_RECORDS),
    Dimension("Values of a feature", 100_000, make.values_of_a_feature, _ON_RECORDS),
    Dimension("Shards", 100, make.shards, _ON_RECORDS),
]

_TINY = 4  # the size of the input that pays for imports and caches
_ENOUGH_SECONDS = 0.1  # after which a case is not run again
_ROUNDS = 5


def _forked(function: Callable[..., Any], *arguments: object) -> Any:
    """So that no case finds memory that another has freed."""
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def _write(index: int, folder: Path) -> None:
    dimension = DIMENSIONS[index]
    for size in _TINY, dimension.size, 10 * dimension.size:
        dimension.write(size, folder / str(size))


def _costs(index: int, name: str, folder: Path) -> list[tuple[float, int]]:
    """At each size, the least CPU time and the rise of the peak."""
    dimension = DIMENSIONS[index]
    operation = dimension.operations[name]
    operation(folder / str(_TINY), _TINY)
    resident()
    before, costs = status("VmRSS"), []
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    for size in dimension.size, 10 * dimension.size:
        times: list[float] = []
        while len(times) < _ROUNDS and sum(times) < _ENOUGH_SECONDS:
            start = time.process_time()
            operation(folder / str(size), size)
            times.append(time.process_time() - start)
        costs.append((min(times), max(status("VmHWM") - before, 0)))
    return costs


class _Result(NamedTuple):
    growth: float
    name: str
    seconds: float
    memory: tuple[int, int]

    def cells(self) -> str:
        memory = " | ".join(f"{size / 1e6:.1f} MB" for size in self.memory)
        return f"`{self.name}` | {self.seconds * 1e3:.1f} ms | {self.growth:.1f} times | {memory}"


def lines(is_chosen: Callable[[str], bool], cases: bool) -> Iterator[str]:
    """A Markdown table of the operation whose time grows most and, with `cases`, of the others."""
    yield "| What grows | Size | Steepest | Time | At ten times | Memory | At ten times |"
    yield "|---|--:|---|--:|--:|--:|--:|"
    for index, (title, size, _, operations) in enumerate(DIMENSIONS):
        names = [name for name in operations if is_chosen(f"Tools: {title}: {name}")]
        if not names:
            continue
        results = []
        with tempfile.TemporaryDirectory() as folder:
            _forked(_write, index, Path(folder))
            for name in names:
                (small, least), (large, most) = _forked(_costs, index, name, Path(folder))
                results.append(_Result(large / small, name, small, (least, most)))
        for result in sorted(results, reverse=True)[: None if cases else 1]:
            yield f"| {title} | {size:,} | {result.cells()} |"
