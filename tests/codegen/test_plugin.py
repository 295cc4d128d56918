"""protoc-gen-tfwire, run by real protoc, and the stubs that it writes."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import protoc
import pytest
from google.protobuf.compiler import plugin_pb2

PLUGIN = [sys.executable, "-m", "tfwire._codegen.plugin"]
BUILTIN = Path(__file__).parents[2] / "tools" / "schemas.binpb"
FILES = {
    "base/common-types.proto": """
        syntax = "proto2";
        package base;
        enum Level { LOW = 1; HIGH = 2; }
        message Tag { optional string text = 1; extensions 10 to 20; }
    """,
    "job.proto": """
        edition = "2024";
        package jobs;
        import public "base/common-types.proto";
        import "google/protobuf/cpp_features.proto";
        import "google/protobuf/timestamp.proto";
        import "tensorflow/core/framework/tensor.proto";
        option features.(pb.cpp).string_type = STRING;
        message Job {
          google.protobuf.Timestamp start = 1;
          map<string, tensorflow.TensorProto> inputs = 2;
          base.Level level = 3;
          repeated base.Tag tags = 4;
        }
        extend base.Tag { int32 weight = 10; }
    """,
    "clashes.proto": r"""
        syntax = "proto2";
        message None { optional int32 x = 1; }
        message globals {}
        message _generated {}
        message Inner { optional int32 outer = 1; }
        enum Words { True = 0; __name__ = 1; DESCRIPTOR = 2; Value = 3; }
        message Clashes {
          message Inner {}
          message MergeFrom {}
          enum Sky { ByteSize = 0; False = 1; CLOUDY = 2; }
          optional int32 from = 1;
          optional int32 self = 2;
          optional string Clear = 3;
          optional Inner SerializeToString = 4;
          optional string DESCRIPTOR = 5;
          optional int32 int = 6;
          repeated string str = 7;
          optional .Inner property = 8;
          optional None none = 9;
          optional int32 INT_FIELD_NUMBER = 10;
          optional int32 _typing = 11;
          optional string hostile = 12 [default = "\"\"\"\n);import os#\\", json_name = "\"\n"];
          optional int32 __init__ = 13;
          map<int32, Sky> Extensions = 14;
        }
    """,
}


def run_protoc(folder, files, *options):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    command = [protoc.get_protoc_path(), "--tfwire_out=.", *options]
    command += ["-I.", f"--descriptor_set_in={BUILTIN}", *files]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def run_python(folder, *arguments):
    result = subprocess.run(
        [sys.executable, *arguments], cwd=folder, capture_output=True, text=True, check=False
    )
    return result.stdout + result.stderr


def answer(**request):
    data = plugin_pb2.CodeGeneratorRequest(**request).SerializeToString()
    output = subprocess.run(PLUGIN, input=data, capture_output=True, check=True).stdout
    return plugin_pb2.CodeGeneratorResponse.FromString(output)


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    result = run_protoc(folder, FILES, "--tfwire_opt=package=app.protos")
    assert result.returncode == 0, result.stderr
    return folder


def test_modules_use_each_other_and_the_builtin_classes(generated):
    code = """
import datetime, pickle, sys, tfwire
from app.protos import job_pb2
from app.protos.base import common_types_pb2
from tfwire.protobuf import timestamp_pb2
job = job_pb2.Job(start=datetime.datetime(1970, 1, 1, 0, 1), level=job_pb2.HIGH)
job.tags.add().Extensions[job_pb2.weight] = 5
assert job.SerializeToString().hex() == "0a02083c" "1802" "22025005"
assert type(job.start) is timestamp_pb2.Timestamp
assert type(job.inputs["x"]) is tfwire.TensorProto
assert job_pb2.Tag is common_types_pb2.Tag and job_pb2.WEIGHT_FIELD_NUMBER == 10
assert pickle.loads(pickle.dumps(job)) == job
assert "google.protobuf" not in sys.modules
print("ok")
"""
    assert run_python(generated, "-c", code) == "ok\n"


def test_names_that_clash_with_python_or_with_methods(generated):
    code = r'''
import copy, pickle
from app.protos import clashes_pb2 as module
from tfwire.protobuf import json_format, proto, text_format
cls = module.Clashes
message = cls(self=2, Clear="c", DESCRIPTOR="d", **{"from": 1})
message.SerializeToString.SetInParent()
message.DESCRIPTOR += "e"
assert proto.serialize(message).hex() == "0801" "1002" "1a0163" "2200" "2a026465"
assert getattr(message, "from") == 1 and message.ByteSize() == 13
assert cls.DESCRIPTOR.name == "Clashes" and message.DESCRIPTOR == "de"
assert message.hostile == '"""\n);import os#\\'
assert type(message.none) is getattr(module, "None")
assert cls.MergeFrom.DESCRIPTOR.name == "MergeFrom" and cls.Sky.ByteSize == 0
assert module.__name__ == "app.protos.clashes_pb2" and module.Words.Value("DESCRIPTOR") == 2
assert text_format.Parse(str(message), cls()) == message == pickle.loads(pickle.dumps(message))
assert json_format.Parse(json_format.MessageToJson(message), cls()) == copy.copy(message)
print("ok")
'''
    assert run_python(generated, "-c", code) == "ok\n"


def test_stubs_pass_strict_mypy_and_catch_mistakes(generated):
    lines = """\
import datetime
import tfwire
from app.protos import clashes_pb2, job_pb2
from tfwire.tensorflow.core.framework import types_pb2
node = tfwire.GraphDef(node=[{"name": "a"}]).node[0]
node.attr["T"].type = types_pb2.DT_FLOAT
node.input.append(node.name.upper())
job = job_pb2.Job(level="LOW", tags=[job_pb2.Tag(text="t")])
job.start = datetime.datetime.now() + (job.start.ToDatetime() - job.start)
size: int = job.inputs["x"].tensor_shape.dim[0].size + clashes_pb2.Clashes(self=1).property.outer
node.nmae  # wrong
node.name = 1  # wrong
node.input = ["a"]  # wrong
node.input.append(1)  # wrong
node.attr["T"].list.nope  # wrong
tfwire.NodeDef(nmae="a")  # wrong
types_pb2.DataType.DT_FLAOT  # wrong
node.CopyFrom(job)  # wrong
""".splitlines()
    (generated / "use.py").write_text("\n".join(lines))
    report = run_python(generated, "-m", "mypy", "--strict", "--cache-dir", os.devnull, "use.py")
    wrong = {f"use.py:{n}" for n, line in enumerate(lines, 1) if line.endswith("# wrong")}
    assert set(re.findall(r"(?m)^(\S+): error", report)) == wrong, report


def test_a_hostile_file_name_stays_text_and_inside_the_folder():
    name = '/../..\\coding: rot13\nimport os"""é.proto'
    response = answer(file_to_generate=[name], proto_file=[{"name": name}])
    assert len(response.file) == 2
    for file in response.file:
        assert re.fullmatch(r"\w+_pb2\.pyi?", file.name)
        assert "os" not in re.findall(r"name='(\w+)'", ast.dump(ast.parse(file.content.encode())))


@pytest.mark.parametrize(
    ("request_fields", "problem"),
    [
        ({"parameter": "speed=11"}, "unknown option 'speed=11'"),
        ({"parameter": "package=../x"}, "not the name of a Python package"),
        ({"proto_file": [{"name": "a", "message_type": [{"name": "A:"}]}]}, "not a valid name"),
    ],
)
def test_errors_go_to_protoc(request_fields, problem):
    assert problem in answer(**request_fields).error


def test_builtin_files_are_not_written_again():
    name = "google/protobuf/empty.proto"
    response = answer(file_to_generate=[name], proto_file=[{"name": name}])
    assert not response.file and not response.error


@pytest.mark.parametrize("name", ["Newer", "TensorShapeProto"])
def test_imports_are_judged_by_the_builtin_version(name):
    newer = {
        "name": "tensorflow/core/framework/tensor_shape.proto",
        "package": "tensorflow",
        "message_type": [{"name": "Newer"}, {"name": "TensorShapeProto"}],
    }
    field = {"name": "n", "number": 1, "type": 11, "type_name": f".tensorflow.{name}"}
    message = {"name": "A", "field": [field]}
    ours = {"name": "a.proto", "dependency": [newer["name"]], "message_type": [message]}
    response = answer(file_to_generate=["a.proto"], proto_file=[newer, ours])
    if name == "Newer":
        assert "tensorflow.Newer" in response.error and "another release" in response.error
    else:
        assert [file.name for file in response.file] == ["a_pb2.py", "a_pb2.pyi"]


def test_stubs_check_the_names_of_fields_and_carry_comments(tmp_path):
    comment = 'A job. """; import os # \\N \x1b'
    schema = f"""
        syntax = "proto3";
        // {comment}
        message Job {{
          string name = 1;  // Unique.
          /* Its steps,
           * in order. */
          repeated Job steps = 2;
          oneof when {{ int32 at = 3; bool now = 4; }}
          optional int32 tries = 5;
        }}
    """
    assert run_protoc(tmp_path, {"job.proto": schema}).returncode == 0
    (job,) = (
        each
        for each in ast.parse((tmp_path / "job_pb2.pyi").read_bytes()).body
        if isinstance(each, ast.ClassDef)
    )
    texts = [each.value for each in ast.walk(job) if isinstance(each, ast.Constant)]
    assert ast.get_docstring(job, clean=False) == comment and "Unique." in texts
    assert any("Its steps,\n" in str(text) for text in texts)
    right = [
        "HasField('at')",
        "HasField('when')",
        "ClearField('name')",
        "WhichOneof('when')",
        "steps.add(at=1).name",
    ]
    wrong = [
        "HasField('name')",
        "ClearField('nme')",
        "WhichOneof('at')",
        "steps.add(nme='')",
        "steps.add(at='')",
    ]
    lines = ["from job_pb2 import Job", *(f"Job().{call}" for call in right + wrong)]
    (tmp_path / "app.py").write_text("\n".join(lines))
    report = run_python(tmp_path, "-m", "mypy", "--strict", "app.py")
    assert re.findall(r"(\S+):(\d+): error", report) == [("app.py", str(n)) for n in range(7, 12)]
