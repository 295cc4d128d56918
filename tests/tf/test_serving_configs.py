"""Serving's configuration files open, and a user's own schemas for them come first."""

import io

import pytest

import tfwire
from tests.support.process import run_python
from tfwire._files.builtin import find_message
from tfwire.protobuf import descriptor_pool, message_factory

ADAPTER = "type.googleapis.com/tensorflow.serving.SavedModelBundleSourceAdapterConfig"


@pytest.mark.parametrize(
    ("name", "text", "wire"),
    [
        (
            "BatchingParameters",
            "max_batch_size { value: 24 } allowed_batch_sizes: 8",
            "0a020818320108",
        ),
        ("MonitoringConfig", 'prometheus_config { enable: true path: "/" }', "0a05080112012f"),
        ("SSLConfig", "client_verify: true", "2001"),
        (
            "PlatformConfigMap",
            f'platform_configs {{ key: "t" value {{ source_adapter_config {{ [{ADAPTER}] '
            "{ legacy_config { enable_model_warmup: true } } } } }",
            "c23e03d83001",
        ),
    ],
)
def test_a_configuration_file(name, text, wire):
    found = find_message(descriptor_pool.Default(), f"tensorflow.serving.{name}")
    message = tfwire.load(io.BytesIO(text.encode()), message_factory.GetMessageClass(found))
    assert message.SerializeToString().hex().endswith(wire)


def test_a_users_own_version_comes_first():
    code = """
        from tfwire._files.builtin import builtin_files, find_message
        from tfwire.protobuf import _generated, descriptor_pb2, descriptor_pool

        assert find_message(descriptor_pool.Default(), "elsewhere.Thing") is None
        own = {"__name__": "monitoring_config_pb2"}
        field = {"name": "newer", "number": 9, "type": 8}
        file = descriptor_pb2.FileDescriptorProto(
            name="tensorflow_serving/config/monitoring_config.proto",
            package="tensorflow.serving",
            message_type=[{"name": "MonitoringConfig", "field": [field]}],
        )
        _generated.load_v1(own, [], file.SerializeToString())
        builtin_files()
        print(own["MonitoringConfig"](newer=True).newer)
    """
    assert run_python(code).stdout == "True\n"
