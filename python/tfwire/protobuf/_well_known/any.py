"""The methods of `google.protobuf.Any`."""

from tfwire.protobuf.descriptor import Descriptor
from tfwire.protobuf.message import Message, _descriptor_of, _methods_of

__all__ = ["Any"]


class Any:
    type_url: str
    value: bytes

    def Pack(
        self,
        msg: Message,
        type_url_prefix: str = "type.googleapis.com/",
        deterministic: bool | None = None,
    ) -> None:
        """Stores `msg` and the name of its type."""
        if not isinstance(type_url_prefix, str):
            raise TypeError(f"type_url_prefix is a str, not {type(type_url_prefix).__name__}")
        self.value = _methods_of(msg).SerializeToString(msg, deterministic=deterministic)
        self.type_url = f"{type_url_prefix.removesuffix('/')}/{_descriptor_of(msg).full_name}"

    def Unpack(self, msg: Message) -> bool:
        """Overwrites `msg` with the stored message if that has its type; tells whether it did."""
        if not self.Is(_descriptor_of(msg)):
            return False
        _methods_of(msg).ParseFromString(msg, self.value)
        return True

    def TypeName(self) -> str:
        """The full name of the stored message's type."""
        return self.type_url.rpartition("/")[2]

    def Is(self, descriptor: Descriptor) -> bool:
        """Whether the stored message has this type."""
        return "/" in self.type_url and self.TypeName() == descriptor.full_name
