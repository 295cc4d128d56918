"""TensorFlow's own C++ validators, which its Python API does not expose, called through ctypes."""

import ctypes
from pathlib import Path

_OK = 1  # an absl::Status is one word, and this one means success
_ROOM = 1024  # more than sizeof(OpDef) and sizeof(NodeDef)


class Oracle:
    def __init__(self, tensorflow):
        folder = Path(tensorflow.__file__).parent
        self._library = ctypes.CDLL(str(folder / "libtensorflow_framework.so.2"))

    def valid_op(self, op):
        return self._succeeds("13ValidateOpDefERKNS_5OpDefE", self._copy(op))

    def valid_node(self, node, op):
        node, op = self._copy(node), self._copy(op)
        self._call("_ZN10tensorflow20AddDefaultsToNodeDefERKNS_5OpDefEPNS_7NodeDefE", op, node)
        return self._succeeds("15ValidateNodeDefERKNS_7NodeDefERKNS_5OpDefE", node, op)

    def compatible(self, old, new):
        old, new = self._copy(old), self._copy(new)
        checks = "15OpDefCompatible", "26OpDefAttrDefaultsUnchanged"
        return all(self._succeeds(f"{check}ERKNS_5OpDefES2_", old, new) for check in checks)

    def _succeeds(self, symbol, *arguments):
        status = ctypes.c_uint64()  # returned through a hidden first argument
        self._call(f"_ZN10tensorflow{symbol}", ctypes.byref(status), *arguments)
        return status.value == _OK

    def _copy(self, message):
        name, data = type(message).__name__, message.SerializeToString()
        native = (ctypes.c_uint64 * (_ROOM // 8))()
        self._call(f"_ZN10tensorflow{len(name)}{name}C1EPN6google8protobuf5ArenaE", native, None)
        parse = "_ZN6google8protobuf11MessageLite14ParseFromArrayEPKvi"
        assert self._call(parse, native, data, len(data)) & 0xFF
        return native

    def _call(self, symbol, *arguments):
        function = self._library[symbol]
        function.restype = ctypes.c_uint64
        return function(*arguments)
