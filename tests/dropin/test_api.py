"""Under google's names, programs get google's behaviour. Under tfwire's they keep tfwire's."""

import pytest

from tests.support.dropin import on_dropin, output, same_on_both


@pytest.mark.parametrize("program", ["ways.py", "modules.py"])
def test_a_program_prints_what_it_does_on_upb(program):
    assert output(program, dropin=True) == output(program, dropin=False)


def test_each_public_name_of_googles_exists():
    same_on_both("""
        import importlib, re, sysconfig, google.protobuf

        for name in '''any descriptor descriptor_database descriptor_pool duration json_format
            message message_factory proto proto_builder proto_json proto_text reflection
            runtime_version service_reflection symbol_database text_encoding text_format timestamp
            unknown_fields internal.builder internal.wire_format'''.split():
            module = importlib.import_module(f"google.protobuf.{name}")
            path = sysconfig.get_path("purelib")
            source = open(f"{path}/google/protobuf/{name.replace('.', '/')}.py").read()
            names = re.findall(r"(?m)^(?:def|class) ([A-Za-z]\\w*)", source)
            print(name, [each for each in names if not hasattr(module, each)])
        print(google.protobuf.__version__.split(".")[0])
    """)


def test_tfwire_keeps_its_own_ways():
    on_dropin("""
        import pytest, tfwire
        from google.protobuf import json_format as lenient, timestamp_pb2 as theirs
        from tfwire.protobuf import json_format, timestamp_pb2

        assert timestamp_pb2.Timestamp is theirs.Timestamp
        node = tfwire.NodeDef(input=["a"])
        for refused, action in [
            (lenient.ParseError, lambda: json_format.Parse('{"experimentalType": []}', node)),
        ]:
            with pytest.raises(refused):
                action()
        assert node.DESCRIPTOR.GetOptions() is not node.DESCRIPTOR.GetOptions()
    """)


def test_a_plain_subclass_of_message_is_never_taken_for_a_message():
    on_dropin("""
        import contextlib, tfwire
        from google.protobuf import json_format, message, text_format

        class Fake(message.Message):
            pass

        fake, node, refusals = Fake(), tfwire.NodeDef(name="a"), 0
        methods = [getattr(message.Message, name) for name in dir(node) if hasattr(Fake, name)]
        for function in [*filter(callable, methods), text_format.Parse, json_format.MessageToJson]:
            for arguments in [(fake,), (fake, node), (node, fake), (fake, b""), ("", fake)]:
                with contextlib.suppress(Exception):
                    refusals += 1
                    function(*arguments)
        assert refusals > 100 and node == tfwire.NodeDef(name="a")
    """)
