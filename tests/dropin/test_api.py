"""Under google's names, programs get google's behaviour."""

import pytest

from tests.support.dropin import on_dropin, output, same_on_both


@pytest.mark.parametrize("program", ["ways.py", "modules.py"])
def test_a_program_prints_what_it_does_on_upb(program):
    assert output(program, dropin=True) == output(program, dropin=False)


def test_each_public_name_of_googles_exists():
    same_on_both("""
        import importlib.metadata, re, google.protobuf

        for name in '''any descriptor descriptor_database descriptor_pool duration json_format
            message message_factory proto proto_builder proto_json proto_text reflection
            runtime_version service_reflection symbol_database text_encoding text_format timestamp
            unknown_fields internal.builder internal.wire_format'''.split():
            module = importlib.import_module(f"google.protobuf.{name}")
            path = importlib.metadata.distribution("protobuf").locate_file("")
            source = open(f"{path}/google/protobuf/{name.replace('.', '/')}.py").read()
            names = re.findall(r"(?m)^(?:def|class) ([A-Za-z]\\w*)", source)
            print(name, [each for each in names if not hasattr(module, each)])
        print(google.protobuf.__version__.split(".")[0])
    """)


def test_both_names_share_their_classes_and_only_tfwires_parser_is_strict():
    on_dropin("""
        import pytest, tfwire
        from google.protobuf import json_format as lenient, timestamp_pb2 as theirs
        from tfwire.protobuf import json_format, timestamp_pb2

        assert timestamp_pb2.Timestamp is theirs.Timestamp
        lenient.Parse('{"experimentalType": []}', tfwire.NodeDef())
        with pytest.raises(lenient.ParseError):
            json_format.Parse('{"experimentalType": []}', tfwire.NodeDef())
    """)


def test_a_database_may_list_extensions_that_it_cannot_give():
    same_on_both("""
        from google.protobuf import descriptor_database, descriptor_pb2, descriptor_pool

        class Listing(descriptor_database.DescriptorDatabase):
            def FindAllExtensionNumbers(self, name):
                return [7, 8]

        database = Listing()
        database.Add(descriptor_pb2.FileDescriptorProto(
            name="a.proto",
            message_type=[{"name": "A", "extension_range": [{"start": 1, "end": 9}]}],
            extension=[{"name": "x", "number": 8, "type": 8, "label": 1, "extendee": ".A"}],
        ))
        pool = descriptor_pool.DescriptorPool(database)
        print([each.name for each in pool.FindAllExtensions(pool.FindMessageTypeByName("A"))])
    """)


def test_a_built_in_module_has_protocs_alias_for_its_public_import():
    same_on_both("""
        from google.protobuf import json_options_pb2 as module

        print(module.google_dot_protobuf_dot_json__enumvalue__options__pb2.DESCRIPTOR.name)
    """)


def test_a_module_that_looks_generated_is_checked_too():
    same_on_both("""
        from google.protobuf import descriptor_pb2, symbol_database

        _sym_db = symbol_database.Default()
        fields = [{"name": name, "number": 1, "type": 8, "label": 1} for name in "ab"]
        file = descriptor_pb2.FileDescriptorProto(
            name="a.proto", message_type=[{"name": "A", "field": fields}]
        )
        try:
            _sym_db.pool.AddSerializedFile(file.SerializeToString())
        except TypeError:
            print("refused")
    """)


def test_a_plain_subclass_of_message_is_never_taken_for_a_message():
    on_dropin("""
        import tfwire
        from google.protobuf import json_format, message, text_format

        class Fake(message.Message):
            pass

        fake, node, refusals = Fake(), tfwire.NodeDef(name="a"), 0
        methods = [getattr(message.Message, name, None) for name in dir(node)]
        for function in [*filter(callable, methods), text_format.Parse, json_format.MessageToJson]:
            for arguments in [(fake,), (fake, node), (node, fake), (fake, b""), ("", fake)]:
                try:
                    function(*arguments)
                except Exception:
                    refusals += 1
        assert refusals > 100 and node == tfwire.NodeDef(name="a")
    """)
