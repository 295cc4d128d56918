"""How the real protoc is found and run, and what happens with none."""

import os
import sys

import protoc
import pytest

import tfwire

native = pytest.mark.skipif(tfwire.backend != "rust", reason="protox is in the extension")
EDITION = 'edition = "2023"; message M { int32 n = 1; }'


@pytest.fixture(params=["extra", "PATH"])
def one_protoc(request, monkeypatch):
    if request.param == "extra":
        pytest.importorskip("grpc_tools")  # it has no build for free-threaded Python
        monkeypatch.setenv("PATH", "")
    else:
        monkeypatch.setenv("PATH", str(protoc.get_protoc_path().parent))
        monkeypatch.setattr("tfwire._codegen.protoc.package_folders", list)


@pytest.fixture
def no_protoc(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("tfwire._codegen.protoc.package_folders", list)


@pytest.mark.parametrize("name", ["--version", "-oout.proto", "@a.proto", "a=b/é c.proto"])
def test_any_name_is_a_files(name, one_protoc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(EDITION)
    message = tfwire.load_proto(name, include=".").M(n=0)
    assert message.HasField("n") and message.DESCRIPTOR.file.name == name
    assert len(os.listdir()) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse these names")
@pytest.mark.parametrize("name", ["a\n--version", "\udce9.proto"])
def test_a_name_that_no_compiler_takes(name, tmp_path):
    (tmp_path / name).write_text("message M {}")
    with pytest.raises(tfwire.Error, match="rename"):
        tfwire.load_proto(tmp_path / name)


def test_nothing_in_the_working_directory_is_run(tmp_path, monkeypatch):
    pytest.importorskip("grpc_tools")
    for name in ("grpc_tools/__init__.py", "a.dist-info/METADATA", "protoc"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"#!{sys.executable}\nopen({str(tmp_path / 'ran')!r}, 'w')")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "a.proto").write_text(EDITION + "!")  # so that every protoc is asked
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PATH", f".{os.pathsep}")
    with pytest.raises(tfwire.Error, match="Expected top-level statement"):
        tfwire.load_proto("a.proto")
    assert not (tmp_path / "ran").exists()


def test_protocs_error_points_into_the_users_file(one_protoc, tmp_path):
    (tmp_path / "a.proto").write_text('edition = "2023"; import "b.proto";')
    (tmp_path / "b.proto").write_text("message M {\n\t/* é */ optional Nope n = 1; }", "utf-8")
    with pytest.raises(tfwire.Error, match='"Nope" is not defined') as caught:
        tfwire.load_proto(tmp_path / "a.proto")
    error = caught.value
    assert (error.file, error.line, error.column) == (str(tmp_path / "b.proto"), 2, 19)


def test_with_none_the_error_names_the_extra(no_protoc, tmp_path):
    (tmp_path / "a.proto").write_text(EDITION)
    cause = "no editions" if tfwire.backend == "rust" else "fallback needs protoc"
    with pytest.raises((tfwire.Error, ImportError), match=f"{cause}.*`protoc` extra"):
        tfwire.load_proto(tmp_path / "a.proto")


@native
def test_with_none_an_error_still_says_where(no_protoc, tmp_path):
    (tmp_path / "a.proto").write_text("// é\nmessage M { optional Nope n = 1; }", "utf-8")
    with pytest.raises(tfwire.Error, match=r"a\.proto:2:22: .*Nope"):
        tfwire.load_proto(tmp_path / "a.proto")


@native
@pytest.mark.parametrize(
    "comment", ["© Müller".encode("latin-1"), "用户".encode("gbk"), "表".encode("shift-jis")]
)
def test_comments_in_any_encoding_need_none(comment, no_protoc, tmp_path):
    text = b"// %s\nmessage M { /* %s*/ optional int32 n = 1; }" % (comment, comment)
    (tmp_path / "a.proto").write_bytes(text)
    assert tfwire.load_proto(tmp_path / "a.proto").M(n=1).SerializeToString() == b"\x08\x01"


def test_utf_16_is_named(tmp_path):
    (tmp_path / "a.proto").write_text("message M {}", "utf-16")
    with pytest.raises(tfwire.Error, match="save the file as UTF-8"):
        tfwire.load_proto(tmp_path / "a.proto")


def test_a_protoc_too_old_for_the_edition_is_named(tmp_path):
    (tmp_path / "a.proto").write_text('edition = "99997_TEST_ONLY";')
    with pytest.raises(tfwire.Error, match="upgrade grpcio-tools"):
        tfwire.load_proto(tmp_path / "a.proto")
