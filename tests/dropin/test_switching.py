"""Switching on, children, pickles, and packages that bring their own TensorFlow schemas."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.dropin import INSTALL, on_dropin, same_on_both
from tests.support.process import ROOT, run_python
from tests.support.system import WINDOWS, only_windows

ASK = "import google.protobuf as p; print(hasattr(p, '__tfwire__'))"


def new_environment(folder):
    """The Python and the site-packages of an empty virtual environment."""
    venv.create(folder, symlinks=not WINDOWS)
    paths = sysconfig.get_paths("venv", {"base": str(folder)})
    return os.path.join(paths["scripts"], "python"), Path(paths["purelib"])


def tfwire_run(*program, **environment):
    command = [sys.executable, "-m", "tfwire", "run", *program]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_nothing_changes_for_a_program_that_did_not_ask():
    assert run_python(f"import tfwire; tfwire.GraphDef(); {ASK}").stdout == "False\n"


def test_a_second_call_is_harmless():
    assert on_dropin(f"{ASK}; tfwire.install(); {ASK}").stdout == "True\nTrue\n"


def test_a_late_call_names_the_cure():
    result = run_python(f"import google.protobuf\n{INSTALL}", check=False)
    assert "before every other import, or start the program with `tfwire run`" in result.stderr


def test_a_stray_google_package_does_not_win(tmp_path):
    (tmp_path / "google").mkdir()
    (tmp_path / "google" / "__init__.py").write_text("mine = 1")
    code = f"{ASK}; import google; print(google.mine)"
    assert on_dropin(code, PYTHONPATH=str(tmp_path)).stdout == "True\n1\n"


def test_it_needs_no_package_of_googles():
    code = f"import sys; sys.path[:] = [p for p in sys.path if not p.endswith('-packages')]; {ASK}"
    assert on_dropin(code).stdout == "True\n"


def test_run_passes_on_arguments_and_the_exit_code_and_keeps_a_sitecustomize(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('mine')")
    code = f"{ASK}; import sys; print(sys.argv[1:]); sys.exit(7)"
    result = tfwire_run(sys.executable, "-c", code, "--help", "*", PYTHONPATH=str(tmp_path))
    assert result.returncode == 7 and result.stdout.endswith("mine\nTrue\n['--help', '*']\n")


def test_run_takes_the_python_on_path_and_warns_if_that_lacks_tfwire(tmp_path):
    python, _ = new_environment(tmp_path)
    code = "import sys; print(sys.prefix)"
    result = tfwire_run("python", "-c", code, PATH=os.path.dirname(python))
    assert tmp_path.samefile(result.stdout.strip())
    assert "keeps its own protobuf: No module named 'tfwire'" in result.stderr


def test_run_says_how_to_start_a_script(tmp_path):
    (script := tmp_path / "app.py").touch()
    result = tfwire_run(script)
    assert result.returncode == 2 and f"try `tfwire run python {script}`" in result.stderr


@only_windows
def test_run_passes_on_the_status_of_a_crash():
    code = "import ctypes; ctypes.windll.kernel32.ExitProcess(0xC0000005)"
    assert tfwire_run(sys.executable, "-c", code).returncode == 0xC0000005


def test_children_and_spawned_workers_inherit_it():
    result = on_dropin(f"""
        import multiprocessing, subprocess, sys
        subprocess.run([sys.executable, "-c", {ASK!r}])
        worker = multiprocessing.get_context("spawn").Process(target=exec, args=({ASK!r},))
        worker.start()
        worker.join()
    """)
    assert result.stdout == "True\nTrue\n"


def test_a_child_without_tfwire_keeps_its_own_protobuf(tmp_path):
    python, packages = new_environment(tmp_path)
    package = packages / "google" / "protobuf"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    code = f"import subprocess; subprocess.run([{python!r}, '-c', {ASK!r}])"
    assert on_dropin(code).stdout == "False\n"


def test_a_launchers_own_sitecustomize_does_not_switch_it_off(tmp_path):
    import tfwire

    python, packages = new_environment(tmp_path / "env")
    (packages / "tfwire.pth").write_text(str(Path(tfwire.__file__).parents[1]))
    shutil.copy(ROOT / "python/wheel-data/platlib/tfwire_dropin.pth", packages)
    (tmp_path / "sitecustomize.py").write_text(ASK)  # OpenTelemetry's imports protobuf too
    result = on_dropin(f"""
        import os, subprocess
        os.environ["PYTHONPATH"] = os.pathsep.join([{str(tmp_path)!r}, os.environ["PYTHONPATH"]])
        subprocess.run([{python!r}, "-c", {ASK!r}])
    """)
    assert (result.stdout, result.stderr) == ("True\nTrue\n", "")
    unasked = [python, "-c", "import sys; assert 'tfwire' not in sys.modules"]
    subprocess.run(unasked, check=True)


def test_it_works_beside_a_finder_that_asks_all_the_others():
    result = on_dropin(f"""
        import sys

        class Tracer:
            def find_spec(self, *arguments):
                for finder in sys.meta_path:
                    if finder is not self and (spec := finder.find_spec(*arguments)):
                        return spec

        sys.meta_path.insert(0, Tracer())
        {ASK}
    """)
    assert result.stdout == "True\n"


def test_modules_have_googles_names_which_cloudpickle_stores():
    same_on_both("""
        from google.protobuf import any_pb2, descriptor, json_format, proto
        from google.protobuf.internal import builder

        print([each.__name__ for each in (any_pb2, descriptor, json_format, proto, builder)])
    """)


PICKLED = """
    import pickle, sys
    from google.protobuf import descriptor_pb2, message, struct_pb2, timestamp_pb2
    from google.protobuf import descriptor_pool, json_format, text_format
    from google.rpc import error_details_pb2
    from onnx import TensorShapeProto

    values = [
        timestamp_pb2.Timestamp(seconds=3),
        struct_pb2.Value(struct_value={"a": [1]}),
        descriptor_pb2.DescriptorProto.ReservedRange(start=2),
        error_details_pb2.BadRequest.FieldViolation(field="f"),
        TensorShapeProto.Dimension(dim_value=4),
        timestamp_pb2.Timestamp,
        message.DecodeError,
        message.Message,
        json_format.ParseError,
        text_format.ParseError,
        descriptor_pool.Default,
    ]
"""


@pytest.mark.parametrize("protocol", [2, 5])
def test_pickles_pass_both_ways(protocol):
    write = f"{PICKLED}    print(pickle.dumps(values, {protocol}).hex())"
    read = PICKLED + "    assert pickle.loads(bytes.fromhex('%s')) == values"
    on_dropin(read % run_python(write).stdout.strip())
    written = on_dropin(write).stdout.strip()
    assert b"tfwire" not in bytes.fromhex(written)
    run_python(read % written)


# A TensorFlow whose NodeDef has one more field, and whose other files are the built-in ones.
RIVAL = """
    from google.protobuf import descriptor_pb2, descriptor_pool
    from google.protobuf.internal import builder

    theirs = {}
    for data in FILES:
        file = descriptor_pool.Default().AddSerializedFile(data)
        builder.BuildTopDescriptorsAndMessages(file, "theirs", theirs)
"""
OURS = "    ours = tfwire.GraphDef(node=[{'name': 'a', 'attr': {'s': {'shape': {'dim': [{}]}}}}])\n"


@pytest.mark.parametrize("order", [RIVAL + OURS, OURS + RIVAL], ids=["theirs first", "ours first"])
def test_an_installed_schema_wins_and_the_built_in_one_still_works(order, tmp_path):
    import tfwire
    from tfwire.protobuf.descriptor_pb2 import FileDescriptorProto

    def with_imports(file):
        return [*(each for other in file.dependencies for each in with_imports(other)), file]

    files = []
    for file in dict.fromkeys(with_imports(tfwire.GraphDef.DESCRIPTOR.file)):
        proto = FileDescriptorProto.FromString(file.serialized_pb)
        if file is tfwire.NodeDef.DESCRIPTOR.file:
            proto.message_type[0].field.add(name="extra", number=99, type="TYPE_INT32", label=1)
        files.append(proto.SerializeToString())
    (tmp_path / "app.py").write_text(f"""if True:
    import tfwire
    tfwire.install()
    FILES = {files!r}
{order}
    graph = theirs["GraphDef"].FromString(ours.SerializeToString())
    graph.node[0].extra = 5
    found = descriptor_pool.Default().FindMessageTypeByName("tensorflow.NodeDef")
    assert found is graph.node[0].DESCRIPTOR
    assert type(ours.node[0]) is tfwire.NodeDef and not hasattr(ours.node[0], "extra")
    assert theirs["TensorProto"] is tfwire.TensorProto
    model = tfwire.SavedModel(meta_graphs=[{{"graph_def": ours}}])
    tfwire.save(model, {str(tmp_path / "saved_model.pbtxt")!r})
    assert tfwire.load({str(tmp_path / "saved_model.pbtxt")!r}) == model
    assert tfwire.cast(tfwire.cast(graph, tfwire.GraphDef), theirs["GraphDef"]) == graph
""")
    run_python(f"import runpy; runpy.run_path({str(tmp_path / 'app.py')!r})")
