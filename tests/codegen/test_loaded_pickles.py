"""What `load_proto` gives pickles with its schema."""

import copy
import gc
import multiprocessing
import pickle
import sys
import weakref
from concurrent.futures import ProcessPoolExecutor

import cloudpickle
import pytest

import tfwire
from tests.support.loaded import SHOP, loaded
from tests.support.process import run_python

PICKLERS = pytest.mark.parametrize("dumps", [pickle.dumps, cloudpickle.dumps])


@PICKLERS
@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_the_loading_process_gets_the_very_objects_back(dumps, protocol):
    protos, rival = loaded(SHOP), loaded(SHOP.replace("int64 id", "string id"))
    order, size, till = protos.Order.DESCRIPTOR, protos.Size.DESCRIPTOR, protos["shop.Till"]
    same = [protos.Order, rival.Order, protos.Order.Line, protos.rush, order, order.file, size]
    same += [order.fields[0], order.oneofs[0], size.values[1], till, till.methods[0]]
    assert protos.Order is not rival.Order and loaded(SHOP).Order is protos.Order
    assert pickle.loads(dumps(same, protocol)) == same
    assert pickle.loads(dumps(protos, protocol)).TillStub is protos.TillStub
    assert pickle.loads(dumps(protos.Size, protocol)).LARGE == copy.copy(protos.Size).LARGE == 2
    assert pickle.loads(dumps(protos.Order.FromString, protocol))(b"\x08\x01").id == 1


@PICKLERS
def test_equal_names_in_two_packages_stay_apart(dumps):
    protos = loaded(SHOP + "message Any {}")
    both = [protos["shop.Any"], protos["google.protobuf.Any"]]
    assert pickle.loads(dumps(both)) == both


@PICKLERS
@pytest.mark.parametrize("backend", ["", "python"])
def test_a_process_with_no_schema(dumps, backend):
    protos, rival = loaded(SHOP), loaded(SHOP.replace("int64 id", "string id"))
    order = protos.Order(id=7, lines=[{"item": "tea"}])
    order.Extensions[protos.rush] = 3
    values = order, protos.Order, protos.rush, protos.Size, rival.Order(id="x")
    run_python(
        f"""
        import pickle
        order, cls, rush, size, rival = map(pickle.loads, {[dumps(each) for each in values]})
        assert type(order) is cls is not type(rival)
        assert (order.id, order.lines[0].item, order.Extensions[rush]) == (7, "tea", 3)
        assert (size.Name(2), rival.id) == ("LARGE", "x")
        """,
        **({"TFWIRE_BACKEND": backend} if backend else {}),
    )


def doubled(order):
    gc.collect()
    marks = vars(order.DESCRIPTOR).setdefault("marks", [])
    marks.append(order.id)
    return type(order)(id=2 * order.id), len(marks)


def test_a_spawned_pool_keeps_one_class_between_tasks():
    cls = loaded(SHOP).Order
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        results = list(pool.map(doubled, [cls(id=n) for n in range(3)]))
    assert results == [(cls(id=2 * n), n + 1) for n in range(3)]


@PICKLERS
def test_a_list_carries_the_schema_once(dumps):
    cls = loaded(SHOP).Order
    data = dumps([cls(id=n) for n in range(50)] + [cls.Line()])
    assert data.count(cls.DESCRIPTOR.file.serialized_pb) == 1


def test_a_file_that_is_added_later_travels_too():
    protos = loaded(SHOP + "message Grown {}")
    before, pool = pickle.dumps(protos.Order), protos.Order.DESCRIPTOR.file.pool
    pool.AddSerializedFile(b"\x0a\x07b.proto\x22\x03\x0a\x01B")
    late = pool.FindMessageTypeByName("B")._concrete_class
    assert pickle.loads(cloudpickle.dumps(late)) is late
    assert pickle.loads(before) is protos.Order


def test_pools_and_their_modules_are_freed():
    cls = loaded(SHOP + "message Freed {}").Order
    assert pickle.loads(cloudpickle.dumps(cls(id=1))) == cls(id=1)
    pool, module = weakref.ref(cls.DESCRIPTOR.file.pool), cls.__module__
    del cls
    gc.collect()
    loaded(SHOP)
    assert pool() is None and module not in sys.modules


@pytest.mark.parametrize(
    "damage", [(b"lines", b"lanes"), (b"\nshop.Order\x94", b"\nshop.Older\x94")]
)
def test_a_damaged_schema_is_refused(damage):
    order = loaded(SHOP).Order()
    with pytest.raises(tfwire.DecodeError, match="pickle is damaged"):
        pickle.loads(pickle.dumps(order, 4).replace(*damage))
