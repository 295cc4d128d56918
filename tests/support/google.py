"""tfwire's schemas in google's runtime (upb), with no need of TensorFlow."""

from functools import cache

from google.protobuf import descriptor_pool, message_factory


@cache
def _pool(_tfwire_pool):
    return descriptor_pool.DescriptorPool()


@cache
def google_file(file):
    """google's FileDescriptor for one of tfwire's. Its pool gains the file's imports too."""
    for dependency in file.dependencies:
        google_file(dependency)
    return _pool(file.pool).AddSerializedFile(file.serialized_pb)


def google_class(cls):
    """The upb class with the same schema as a tfwire class."""
    pool = google_file(cls.DESCRIPTOR.file).pool
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(cls.DESCRIPTOR.full_name))


def to_google(message):
    """A tfwire message as a upb message."""
    return google_class(type(message)).FromString(message.SerializePartialToString())
