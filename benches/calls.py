"""Single calls as programs write them, on any runtime with google's API.

`python -m benches.calls` times them under google's names: each line of input is a count and a
label, and each line of output is the seconds that so many calls took.
"""

import copy
import datetime
import importlib
import pickle
import random
import sys
import time
import timeit
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import tfwire
from benches import harness

# Runs before each sample, so that no sample sees what another left. A statement that changes a
# message leaves it as large as it was.
SETUP = """
fields = dict(
    id=90210417, note="leave at the door", status=2, card="4000-0012", token=b"0123456789abcdef",
    customer=dict(id=77001, name="Ada Lovelace", city="London"),
    items=[dict(sku=f"sku-{n}", count=n, price=n * 2.5) for n in (3, 1, 2)],
    tags=["gift", "express", "fragile", "b2b"], codes=[404, 7, 1200, 33, 5, 980, 61, 2],
    weights=[n / 4 for n in range(16)], labels=dict(region="eu", tier="gold", source="web"),
    extras=dict(wrap=dict(sku="paper", count=1)),
)
tags, codes, labels = fields["tags"], fields["codes"], fields["labels"]
data = Order(**fields).SerializeToString()
order, twin, built, target = Order.FromString(data), Order.FromString(data), Order(), Order()
built.id, built.note, built.status, built.card = order.id, order.note, 2, order.card
built.token, built.customer.id = order.token, 77001
built.customer.name, built.customer.city = "Ada Lovelace", "London"
for each in fields["items"]:
    built.items.add(**each)
built.tags.extend(tags), built.codes.extend(codes), built.weights.extend(fields["weights"])
built.labels.update(labels)
built.extras["wrap"].sku, built.extras["wrap"].count = "paper", 1
large = Order.FromString(data + Order(items=fields["items"]).SerializeToString() * 3000)
large = Order.FromString(large.SerializeToString())
item, spare = Item(sku="sku-9", count=4, price=9.75), Item()
item_data, pickled = item.SerializeToString(), pickle.dumps(order)
foreign = Customer(name="Zoë Müller-Åström", city="東京都千代田区").SerializeToString()
when, span = datetime.datetime(2024, 5, 17, 9, 30, 15, 250000), datetime.timedelta(seconds=90.5)
document = {"user": "ada", "age": 36, "admin": False, "teams": ["core", "docs"]}
event = Event(time=when, took=span, details=document, mask=dict(paths=["id", "customer.name"]))
event.payload.Pack(item)
stamp, took, details, payload = event.time, event.took, event.details, event.payload
described = Order.DESCRIPTOR
field, pool = described.fields_by_name["note"], described.file.pool
file = descriptor_pb2.FileDescriptorProto(name="a.proto", package="a", syntax="proto3")
for name in "ABC":
    file.message_type.add(name=name, field=[
        dict(name=f"f{n}", number=n, type=9, label=1) for n in range(1, 6)
    ])
as_text, as_json = text_format.MessageToString(order), json_format.MessageToJson(order)
as_dict = json_format.MessageToDict(order)
"""

_GROUPS = {
    "messages": {
        "make an empty one": "Order()",
        "make with scalars": "Item(sku='sku-9', count=4, price=9.75)",
        "make with a child": "Order(id=1, items=[item], tags=tags)",
        "make from nested dicts": "Order(**fields)",
        "FromString": "Order.FromString(data)",
        "ParseFromString": "target.ParseFromString(data)",
        "MergeFromString": "spare.MergeFromString(item_data)",
        "serialize a parsed one": "order.SerializeToString()",
        "serialize a built one": "built.SerializeToString()",
        "serialize deterministically": "built.SerializeToString(deterministic=True)",
        "ByteSize": "built.ByteSize()",
        "read an int": "order.id",
        "read a string": "order.note",
        "read bytes": "order.token",
        "read a child's field": "order.customer.name",
        "read an unset child's field": "target.customer.name",
        "parse and read non-ASCII strings": "c = Customer.FromString(foreign); c.name; c.city",
        "set an int": "order.id = 123456",
        "set a string": "order.note = 'ring twice'",
        "set a child's field": "order.customer.id = 5",
        "switch a oneof": "order.voucher = 'v'; order.card = 'c'",
        "HasField": "order.HasField('customer')",
        "WhichOneof": "order.WhichOneof('payment')",
        "set and ClearField": "order.discount = 0.5; order.ClearField('discount')",
        "ListFields": "order.ListFields()",
        "IsInitialized": "order.IsInitialized()",
        "isinstance": "isinstance(order, message.Message)",
        "== of two parsed": "order == twin",
        "== of a built and a parsed": "built == order",
        "== of a built and a newly parsed": "built == Order.FromString(data)",
        "== of a large and a small": "large == order",
    },
    "lists": {
        "len": "len(order.tags)",
        "index": "order.tags[1]",
        "index a message": "order.items[1].sku",
        "loop over messages": "for each in order.items: each.count",
        "list of strings": "list(order.tags)",
        "list of ints": "list(order.codes)",
        "slice floats": "order.weights[:]",
        "== a list of strings": "order.tags == tags",
        "== a list of ints": "order.codes == codes",
        "string in": "'fragile' in order.tags",
        "int in": "61 in order.codes",
        "append and pop": "order.codes.append(5); order.codes.pop()",
        "insert and remove": "order.tags.insert(2, 'new'); order.tags.remove('new')",
        "extend and delete": "target.codes.extend(codes); del target.codes[:]",
        "add and delete": "order.items.add(sku='a', count=1); del order.items[-1]",
        "append a message and delete": "order.items.append(item); del order.items[-1]",
        "assign an item": "order.codes[2] = 9",
        "assign a slice": "order.tags[:] = tags",
        "assign and sort": "order.codes[:] = codes; order.codes.sort()",
        "sort messages by key": "order.items.sort(key=lambda each: each.count)",
        "reverse": "order.tags.reverse()",
    },
    "maps": {
        "read": "order.labels['tier']",
        "get": "order.labels.get('absent', '')",
        "in": "'tier' in order.labels",
        "set": "order.labels['tier'] = 'silver'",
        "set and delete": "order.labels['new'] = 'x'; del order.labels['new']",
        "read a message": "order.extras['wrap'].count",
        "loop over items": "for key, value in order.labels.items(): pass",
        "list of keys": "list(order.labels.keys())",
        "dict": "dict(order.labels)",
        "update": "order.labels.update(labels)",
        "== a dict": "order.labels == labels",
    },
    "enums": {
        "constant": "shop.PAID == order.status",
        "attribute": "Status.PAID",
        "Name": "Status.Name(order.status)",
        "Value": "Status.Value('PAID')",
        "items": "Status.items()",
        "make by name": "Order(status='PAID')",
    },
    "copying": {
        "CopyFrom a parsed one": "target.CopyFrom(order)",
        "CopyFrom a built one": "target.CopyFrom(built)",
        "MergeFrom": "spare.MergeFrom(item)",
        "MergeFrom and Clear": "target.MergeFrom(order); target.Clear()",
        "copy.copy": "copy.copy(order)",
        "copy.deepcopy": "copy.deepcopy(order)",
    },
    "pickling": {"dumps": "pickle.dumps(order)", "loads": "pickle.loads(pickled)"},
    "well-known": {
        "FromDatetime": "stamp.FromDatetime(when)",
        "ToDatetime": "stamp.ToDatetime()",
        "GetCurrentTime": "stamp.GetCurrentTime()",
        "Timestamp.ToJsonString": "stamp.ToJsonString()",
        "Timestamp.FromJsonString": "stamp.FromJsonString('2024-05-17T09:30:15.250Z')",
        "assign a datetime": "event.time = when",
        "FromTimedelta": "took.FromTimedelta(span)",
        "ToTimedelta": "took.ToTimedelta()",
        "Struct.update": "details.update(document)",
        "read a Struct's key": "details['user']",
        "set a Struct's key": "details['age'] = 37",
        "Any.Pack": "payload.Pack(item)",
        "Any.Unpack": "payload.Unpack(spare)",
        "Any.Is": "payload.Is(Item.DESCRIPTOR)",
        "FieldMask.MergeMessage": "event.mask.MergeMessage(order, target)",
        "set a wrapper": "event.retries.value = 3",
    },
    "descriptors": {
        "full_name": "order.DESCRIPTOR.full_name",
        "fields_by_name": "described.fields_by_name['note']",
        "loop over fields": "for each in described.fields: each.name, each.number, each.type",
        "has_options": "field.has_options",
        "GetOptions": "described.GetOptions().map_entry",
        "values_by_number": "Status.DESCRIPTOR.values_by_number[2].name",
        "FindMessageTypeByName": "pool.FindMessageTypeByName('benches.shop.Item')",
        "GetMessageClass": "message_factory.GetMessageClass(described)",
        "pool.Add": "descriptor_pool.DescriptorPool().Add(file)",
    },
    "printing": {
        "str of a small message": "str(item)",
        "str": "str(order)",
        "repr of a list": "repr(order.tags)",
        "MessageToString": "text_format.MessageToString(order)",
        "text_format.Parse": "text_format.Parse(as_text, Order())",
    },
    "JSON": {
        "MessageToDict of a small message": "json_format.MessageToDict(item)",
        "MessageToDict": "json_format.MessageToDict(order)",
        "MessageToJson": "json_format.MessageToJson(order)",
        "ParseDict": "json_format.ParseDict(as_dict, Order())",
        "Parse": "json_format.Parse(as_json, Order())",
    },
}
CALLS = {
    f"{group}: {name}": statement
    for group, calls in _GROUPS.items()
    for name, statement in calls.items()
}

# The same calls where a short cut for small messages could lose.
LARGE_SETUP = """
rng = random.Random(0)
numbers, reals = rng.sample(range(10**6), 10_000), [rng.randrange(10**6) / 4 for _ in range(10_000)]
words = [f"word-{n}" for n in numbers]
rows = [dict(sku=word, count=n) for word, n in zip(words[:2000], numbers)]
built = Order(codes=numbers, weights=reals, tags=words)
for each in rows:
    built.items.add(**each)
data = built.SerializeToString()
order, target, small = Order.FromString(data), Order(), Order(items=rows[:1], codes=[1])
small.tags.append("a"), small.weights.append(1)
small, odd = Order.FromString(small.SerializeToString()), Order.FromString(data + data)
first, second = (Order.FromString(Order(id=n).SerializeToString() + data) for n in (1, 2))
texts = {
    name: Order(tags=[f"{n} {text}" for n in range(count)]).SerializeToString()
    for name, count, text in [
        ("short", 1000, "Zoë in 東京"), ("Latin", 20, "Un été à Besançon, sans hâte. " * 100),
        ("Cyrillic", 20, "Съешь ещё этих булок. " * 100), ("CJK", 20, "東京都千代田区" * 300),
        ("emoji", 20, "A long line of plain words, and then a face 🙂 " * 100),
    ]
}
"""
LARGE_CALLS = {
    "== a list of ints": "order.codes == numbers",
    "== a list of strings": "order.tags == words",
    "int not in": "-1 in order.codes",
    "string not in": "'absent' in order.tags",
    "slice floats": "order.weights[:]",
    "assign and sort ints": "order.codes[:] = numbers; order.codes.sort()",
    "sort sorted strings": "order.tags.sort()",
    "sort sorted messages": "order.items.sort(key=lambda each: each.count)",
    "== of a built and a parsed": "built == order",
    "== of two joined and a small one": "odd == small",
    "== of two that differ early": "first == second",
    "CopyFrom a built one": "target.CopyFrom(built)",
    **{
        f"parse and read {name} text": f"Order.FromString(texts['{name}']).tags[:]"
        for name in ("short", "Latin", "Cyrillic", "CJK", "emoji")
    },
}
LARGE_CALLS = {f"large: {name}": statement for name, statement in LARGE_CALLS.items()}
_MODULES = "descriptor_pb2 descriptor_pool json_format message message_factory text_format"
_IMPORTED = "any_pb2 duration_pb2 field_mask_pb2 struct_pb2 timestamp_pb2 wrappers_pb2"


@cache
def _names(package: str) -> dict[str, Any]:
    """What the statements may use. The schema is loaded as a module of protoc's would load it."""
    modules = {
        name: importlib.import_module(f"{package}.{name}")
        for name in f"{_MODULES} {_IMPORTED} internal.builder".split()
    }
    source = tfwire.load_proto(Path(__file__).parent / "samples" / "shop.proto")
    serialized = source.Order.DESCRIPTOR.file.serialized_pb
    file = modules["descriptor_pool"].Default().AddSerializedFile(serialized)
    shop = ModuleType(f"{package.partition('.')[0]}_shop_pb2")
    sys.modules[shop.__name__] = shop
    modules["internal.builder"].BuildMessageAndEnumDescriptors(file, vars(shop))
    modules["internal.builder"].BuildTopDescriptorsAndMessages(file, shop.__name__, vars(shop))
    standard = {"copy": copy, "datetime": datetime, "pickle": pickle, "random": random}
    return {**vars(shop), **modules, **standard, "shop": shop}


@cache
def timer(package: str, label: str) -> timeit.Timer:
    """Each has bytecode of its own, which CPython specialises for one runtime."""
    code = (CALLS[label], SETUP) if label in CALLS else (LARGE_CALLS[label], LARGE_SETUP)
    return timeit.Timer(*code, time.thread_time, dict(_names(package)))


if __name__ == "__main__":
    harness.set_allocator(default=False)
    for line in sys.stdin:
        count, _, chosen = line.strip().partition(" ")
        print(timer("google.protobuf", chosen).timeit(int(count)), flush=True)
