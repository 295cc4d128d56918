"""The work that both sides do, in google's API."""

from types import FunctionType
from typing import Any

from benches.inputs import node_lists


def private_copy(function: Any) -> Any:
    """A function with its own bytecode. CPython specialises bytecode for the types that it meets,
    so two runtimes that shared a function would undo each other's tuning."""
    namespace = dict(function.__globals__)
    copy = namespace[function.__name__] = FunctionType(function.__code__.replace(), namespace)
    return copy


def walk_nodes(message: Any) -> None:
    for nodes in node_lists(message):
        for node in nodes:
            _ = node.name
            _ = node.op
            for _ in node.input:
                pass
            for _ in node.attr:
                pass


def walk_nodes_by_slices(message: Any) -> None:
    """The same, in an idiom that can be faster in upb."""
    for nodes in node_lists(message):
        for node in nodes[:]:
            _ = node.name
            _ = node.op
            for _ in node.input[:]:
                pass
            for _ in node.attr:
                pass


def read_everything(message: Any, plans: dict[Any, int]) -> None:
    """Reads each set field at every depth. `plans` saves asking descriptors the same again."""
    for field, value in message.ListFields():
        plan = plans.get(field)
        if plan is None:
            plan = plans[field] = plan_of(field)
        if plan == 0:
            continue
        if plan == 1:
            read_everything(value, plans)
        elif plan == 2:
            for item in value:
                read_everything(item, plans)
        elif plan == 3:
            for key in value:
                read_everything(value[key], plans)
        elif plan == 4:
            for _ in value:
                pass
        else:
            for key in value:
                _ = value[key]


def plan_of(field: Any) -> int:
    child = field.message_type
    if child is None:
        return 4 if field.is_repeated else 0
    if child.GetOptions().map_entry:
        return 3 if child.fields_by_name["value"].message_type else 5
    return 2 if field.is_repeated else 1


def build_graph(cls: Any, names: list[str]) -> bytes:
    graph = cls()
    previous = "input"
    for name in names:
        node = graph.node.add()
        node.name = name
        node.op = "AddV2"
        node.input.append(previous)
        node.input.append("bias")
        node.attr["T"].type = 1
        previous = name
    return graph.SerializeToString()  # type: ignore[no-any-return]


def rename_one(cls: Any, data: bytes) -> bytes:
    message = cls.FromString(data)
    next(node_lists(message))[5].name = "renamed"
    return message.SerializeToString()  # type: ignore[no-any-return]


def small_round_trips(cls: Any, data: bytes) -> None:
    """A hundred, so that the harness's own call is no part of the time."""
    for _ in range(100):
        node = cls.FromString(data)
        _ = node.name, node.op, node.input[0], node.attr["T"].type
        node.device = "/device:CPU:0"
        node.SerializeToString()
