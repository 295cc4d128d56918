"""Another library may call or release an Arrow stream on any thread, with or without the GIL."""

import pytest

from tests.support.process import run_python

SOURCES = {
    "columns": "columns.decode([b'\\n\\x01a'] * 300_000, tfwire.NodeDef, fields=['name'])",
    "examples": "examples.read('examples/pets.tfrecord')",
}


@pytest.mark.parametrize("source", SOURCES)
def test_a_query_that_is_given_up(source):
    run_python(f"""
        import gc, duckdb, pytest, tfwire
        from tfwire import columns, examples

        for _ in range(3):
            source = {SOURCES[source]}
            with pytest.raises(tfwire.EncodeError, match="misspelt"):
                columns.encode(duckdb.sql("select name as misspelt from source"), tfwire.NodeDef)
            gc.collect()
    """)


def test_a_stream_released_without_the_gil_inside_a_call_of_tfwire():
    """A foreign stream whose `release` gives the GIL up, and then releases one of tfwire's."""
    result = run_python(
        """
        import ctypes, pyarrow, pytest, tfwire
        from tfwire import columns

        pointer = ctypes.pythonapi.PyCapsule_GetPointer
        pointer.restype, pointer.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]
        Release = ctypes.CFUNCTYPE(None, ctypes.c_void_p)

        def release_slot(capsule):
            stream = pointer(capsule, b"arrow_array_stream")
            return stream, ctypes.c_void_p.from_address(stream + 3 * ctypes.sizeof(ctypes.c_void_p))

        ours = columns.decode([b"\\n\\x01a"], tfwire.NodeDef).__arrow_c_stream__()
        theirs = pyarrow.table({"misspelt": [1]}).__arrow_c_stream__()
        our_stream, our_slot = release_slot(ours)
        their_slot = release_slot(theirs)[1]
        their_release = Release(their_slot.value)

        @Release
        def release_both(stream):
            Release(our_slot.value)(our_stream)  # ctypes gives the GIL up for the call
            their_release(stream)
            print("released")

        their_slot.value = ctypes.cast(release_both, ctypes.c_void_p).value

        class Table:
            def __arrow_c_stream__(self, requested_schema=None):
                return theirs

        with pytest.raises(tfwire.EncodeError):
            columns.encode(Table(), tfwire.NodeDef)
        """,
        PYTHONMALLOC="debug",
    )
    assert result.stdout == "released\n"
