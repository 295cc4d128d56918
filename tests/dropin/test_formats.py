"""json_format and text_format under google's names: stand-ins, pickled errors and lenient text."""

from tests.support.dropin import same_on_both


def test_mocks_and_proxies_stand_in_for_messages():
    same_on_both("""
        from unittest import mock
        from google.protobuf import json_format, text_format, type_pb2

        class Proxy:
            def __init__(self, inner):
                vars(self)["inner"] = inner
            def __getattr__(self, name):
                return getattr(self.inner, name)
            def __setattr__(self, name, value):
                setattr(self.inner, name, value)

        class Disguised(Proxy):
            __class__ = type_pb2.Type

        class Censor(Proxy):
            def ListFields(self):
                return self.inner.ListFields()[1:]

        real = type_pb2.Type(name="a", fields=[{"number": 1}], oneofs=["b"], source_context={})
        mocks = mock.MagicMock(), mock.MagicMock(spec=real), mock.Mock(wraps=real)
        for each in *mocks, Proxy(real), Proxy(Proxy(real)), Disguised(real), Censor(real):
            print(json_format.MessageToDict(each), json_format.MessageToJson(each, sort_keys=True))
            print(text_format.MessageToString(each))
        for proxy in Proxy(type_pb2.Type()), Disguised(type_pb2.Type()):
            print(json_format.Parse('{"name": "a"}', proxy) is proxy)
            print(json_format.ParseDict({"oneofs": ["b"]}, proxy) is proxy)
            print(text_format.Merge("fields { number: 1 }", proxy) is proxy, proxy.inner)
        print(json_format.ParseDict({}, mocks[0]) is mocks[0])
    """)


def test_errors_pickle_under_googles_names():
    same_on_both("""
        import pickle
        from google.protobuf import json_format, struct_pb2, text_format, type_pb2

        infinite = struct_pb2.ListValue(values=[{"number_value": float("inf")}])
        for action in [
            lambda: json_format.Parse("{", type_pb2.Type()),
            lambda: json_format.MessageToJson(infinite),
            lambda: text_format.Parse("nope: 1", type_pb2.Type()),
            lambda: text_format.Tokenizer(["a"]).ConsumeInteger(),
        ]:
            try:
                action()
            except (json_format.Error, text_format.Error, ValueError) as error:
                data = pickle.dumps(error)
                print(b"tfwire" in data, str(pickle.loads(data)) == str(error))
    """)


def test_generated_text_has_googles_meaning():
    same_on_both(r"""
        import random
        from google.protobuf import text_format, type_pb2

        rng = random.Random(1)
        inside = ["a", r"\?", r"\\", "?", "\r", "#", r"\"", "'"]
        between = [" ", "\n", "\r", "\r\n", " # a\n", " # b\r", ' # "\r\n']
        for _ in range(400):
            text = "".join(
                f'oneofs: "{"".join(rng.choices(inside, k=3))}"{rng.choice(between)}'
                for _ in range(3)
            )
            for source in text, text.encode():
                print(ascii(list(text_format.Parse(source, type_pb2.Type()).oneofs)))
    """)
