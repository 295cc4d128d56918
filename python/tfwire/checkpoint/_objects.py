"""What a checkpoint's object graph says of each tensor: its author's name for it, and its owner."""

import heapq
import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

__all__ = [
    "ATTRIBUTES",
    "EXPORTED",
    "VARIABLE",
    "attribute_paths",
    "name_based_optimizer_keys",
    "public_name",
]

ATTRIBUTES = "/.ATTRIBUTES/"
VARIABLE = "/.ATTRIBUTES/VARIABLE_VALUE"
EXPORTED = "_all_variables/"  # starts the keys of the second copies that Keras 3 exports

# How well a path names an object, best first: `head/bias`, `layer-0/bias`, an optimizer's
# `_trainable_variables/0`, `optimizer/iter`, `variables/3`. A path ranks as its worst step.
_NAMED, _BY_POSITION, _TRAINED, _IN_OPTIMIZER, _LISTED = range(5)
_POSITIONS = re.compile(r"layer(_with_weights)?-\d+|_?layers|_operations|_functional")
_LISTS = re.compile(r"_?((non_)?trainable_|all_)?variables|layer_metrics|signatures")
_MOST_PATH = 1000  # characters kept of a path, or deep nesting would take quadratic space

_CLASSES = (
    "Ada(delta|factor|grad|gradDA|m|max|Max|mW|mWeightDecay(Optimizer)?)|Ftrl|LAMB|LARSOptimizer"
    "|LazyAdam|Momentum|MomentumW|Nadam|ProximalAdagrad|RMS[Pp]rop|SGD"
)
_SLOT = re.compile(rf"(.+)/(({_CLASSES})(_\d+)?|adam_[mv]|adafactor_(m|v[rc]?))")
_BOOKKEEPING = re.compile(
    rf"(.+/)?beta[12]_power(_\d+)?|training(_\d+)?/({_CLASSES})/.+"
    rf"|(.+/)?({_CLASSES})(_\d+)?/(iter|iterations|beta_[12]|decay|learning_rate|lr|momentum|rho)"
)
_PART = re.compile(r"(.+)/(part_|art_|rt_|t_|_)?\d+")
_MOST_SCOPES = 16
# The variables of Keras's own metrics: means, counts of a confusion matrix, and IoU.
_CONFUSION = {"true_positives", "true_negatives", "false_positives", "false_negatives"}
_METRICS = {"total", "count"}, {"total_cm"}


def name_based_optimizer_keys(keys: Collection[str]) -> set[str]:
    """The keys of optimizer state in a TensorFlow 1 checkpoint, recognised by their names.

    A slot of `net/w` is `net/w/Adam`, or `training/net/w/Adam` if the optimizer was made in the
    scope `training`. For a partitioned variable, TensorFlow instead inserts the end of the part's
    name, cut to the scope's length: `net/w/art_0/Adam` in the scope `train`.
    """

    def is_variable(name: str) -> bool:
        depths, part = range(_MOST_SCOPES), _PART.fullmatch(name)
        if part and any(part[1].rsplit("/", scopes)[0] in keys for scopes in depths):
            return True
        return any(name.split("/", scopes)[-1] in keys for scopes in depths)

    return {
        key
        for key in keys
        if _BOOKKEEPING.fullmatch(key) or ((slot := _SLOT.fullmatch(key)) and is_variable(slot[1]))
    }


def public_name(path: str) -> str:
    """Keras 3 keeps a layer's `kernel` in the attribute `_kernel`."""
    return re.sub(r"(^|/)_(kernel|embeddings)\Z", r"\1\2", path)


def _metric_variables(nodes: Any) -> set[int]:
    """The node ids of Keras metrics' variables, such as a mean's `total` and `count`."""
    edges = {at: {c.local_name: c.node_id for c in node.children} for at, node in enumerate(nodes)}
    stored = {at for at, node in enumerate(nodes) if node.attributes}
    lists = {edges.get(each.get("keras_api", -1), {}).get("metrics", -1) for each in edges.values()}
    listed = {metric for at in lists for metric in edges.get(at, {}).values()}
    found: set[int] = set()
    for at, children in edges.items():
        own = {name for name, child in children.items() if child in stored}
        if at in listed or own in _METRICS or own <= _CONFUSION:
            found.update(children[name] for name in own)
    return found


def _is_optimizer(node: Any) -> bool:
    names = {child.local_name for child in node.children}
    counts_steps = names & {"_iterations", "iterations", "iter"}
    is_keras = counts_steps and names & {"_variables", "learning_rate", "decay"}
    return bool(node.slot_variables or is_keras)


def _walk(nodes: Any) -> Iterator[tuple[int, int, str]]:
    """Each object's node id, with the rank and the text of its best attribute path."""
    pending, seen, found = [(_NAMED, 0, 0, 0, "")], set(), 0
    while pending:
        kind, steps, _, at, path = heapq.heappop(pending)
        if at in seen or not 0 <= at < len(nodes):
            continue
        seen.add(at)
        yield at, kind, path
        is_optimizer = path.rpartition("/")[2] == "optimizer" or _is_optimizer(nodes[at])
        for child in nodes[at].children:
            name = str(child.local_name)
            if is_optimizer:  # in Keras 3, some weights are reachable only through the optimizer
                step = _TRAINED if name == "_trainable_variables" else _IN_OPTIMIZER
            else:
                step = _BY_POSITION if _POSITIONS.fullmatch(name) else _NAMED
                step = _LISTED if _LISTS.fullmatch(name) else step
            found += 1
            longer = f"{path}/{name}".removeprefix("/")[-_MOST_PATH:]
            heapq.heappush(pending, (max(kind, step), steps + 1, found, child.node_id, longer))


def attribute_paths(nodes: Any, names: dict[str, str]) -> tuple[dict[str, str], set[str]]:
    """A distinct name for each key of `names`, and the keys that only training needs."""
    ways = {at: (kind, path) for at, kind, path in _walk(nodes)}
    for at, (_, path) in list(ways.items()):
        for slot in nodes[at].slot_variables:
            owner = ways.get(slot.original_variable_node_id, (0, ""))[1]
            ways[slot.slot_variable_node_id] = _IN_OPTIMIZER, f"{path}/{owner}/{slot.slot_name}"
    metrics, uses = _metric_variables(nodes), Counter(names.values())
    first_uses = Counter(name for key, name in names.items() if not key.startswith(EXPORTED))
    paths, of_optimizer = {key: key.removesuffix(VARIABLE) for key in names}, set()
    for at, node in enumerate(nodes):
        kind, path = ways.get(at, (_LISTED, ""))
        for key in (each.checkpoint_key for each in node.attributes):
            is_seed = names.get(key, "").endswith("seed_generator_state")  # of Keras 3's dropout
            if key in names and (kind == _IN_OPTIMIZER or at in metrics or is_seed):
                of_optimizer.add(key)
            if key not in names or not key.endswith(VARIABLE):
                continue
            sharing = (uses if key.startswith(EXPORTED) else first_uses)[names[key]]
            if kind != _NAMED and sharing == 1:
                paths[key] = names[key]  # `dense/kernel` says more than `variables/19`
            elif path:
                paths[key] = public_name(path)
    uses = Counter(paths.values())
    is_clear = {
        key: uses[path] == 1 and (path == key or path not in names) for key, path in paths.items()
    }
    return {key: path if is_clear[key] else key for key, path in paths.items()}, of_optimizer
