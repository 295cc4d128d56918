"""google's private JSON printer, from which packages such as MLflow derive to change one step.

`MessageToJson` and `MessageToDict` do not use it.
"""

import json
from base64 import b64encode
from math import isfinite
from typing import Any

from tfwire._runtime.shared.floats import shortest_float
from tfwire._runtime.shared.json_forms import special_form
from tfwire.protobuf._formats.transcoding import finder_for
from tfwire.protobuf.descriptor_pool import DescriptorPool
from tfwire.protobuf.json_format import MessageToDict
from tfwire.protobuf.message import Message

__all__ = ["_Printer"]


class _Printer:
    def __init__(
        self,
        preserving_proto_field_name: bool = False,
        use_integers_for_enums: bool = False,
        descriptor_pool: DescriptorPool | None = None,
        always_print_fields_with_no_presence: bool = False,
        *,
        unquote_int64_if_possible: bool = False,
    ) -> None:
        self.preserving_proto_field_name = preserving_proto_field_name
        self.use_integers_for_enums = use_integers_for_enums
        self.descriptor_pool = descriptor_pool
        self.always_print_fields_with_no_presence = always_print_fields_with_no_presence
        self.unquote_int64_if_possible = unquote_int64_if_possible

    def ToJsonString(self, message: Any, indent: Any, sort_keys: bool, ensure_ascii: bool) -> str:
        document = self._MessageToJsonObject(message)
        return json.dumps(document, indent=indent, sort_keys=sort_keys, ensure_ascii=ensure_ascii)

    def _MessageToJsonObject(self, message: Any) -> Any:
        descriptor = type(message).DESCRIPTOR
        form = special_form(descriptor)
        if form is None:
            return self._RegularMessageToJsonObject(message, {})
        if form == "Wrapper":
            return self._FieldToJsonObject(descriptor.fields[0], message.value)
        return self._AnyMessageToJsonObject(message) if form == "Any" else MessageToDict(message)

    def _RegularMessageToJsonObject(self, message: Any, js: dict[str, Any]) -> dict[str, Any]:
        values = dict(Message.ListFields(message))
        for field in type(message).DESCRIPTOR.fields:
            if self.always_print_fields_with_no_presence and not field.has_presence:
                values.setdefault(field, getattr(message, field.name))
        for field, value in values.items():
            name = field.name if self.preserving_proto_field_name else field.json_name
            js[f"[{field.full_name}]" if field.is_extension else name] = self._whole(field, value)
        return js

    def _whole(self, field: Any, value: Any) -> Any:
        if not field.is_repeated:
            return self._FieldToJsonObject(field, value)
        if not hasattr(value, "GetEntryClass"):
            return [self._FieldToJsonObject(field, item) for item in value]
        of_value = field.message_type.fields_by_number[2]
        return {
            key if isinstance(key, str) else json.dumps(key): self._FieldToJsonObject(
                of_value, item
            )
            for key, item in value.items()
        }

    def _FieldToJsonObject(self, field: Any, value: Any) -> Any:
        """One value of a field."""
        if field.message_type:
            return self._MessageToJsonObject(value)
        if field.enum_type and not self.use_integers_for_enums:
            if field.enum_type.full_name == "google.protobuf.NullValue":
                return None
            named = field.enum_type.values_by_number.get(value)
            return field.enum_type._json_names.get(named.name, named.name) if named else value
        if field.type == field.TYPE_BYTES:
            return b64encode(value).decode()
        if field.cpp_type in (field.CPPTYPE_INT64, field.CPPTYPE_UINT64):
            return value if self.unquote_int64_if_possible and float(value) == value else str(value)
        if isinstance(value, float) and not isfinite(value):
            return json.dumps(value)
        return shortest_float(value) if field.type == field.TYPE_FLOAT else value

    def _AnyMessageToJsonObject(self, message: Any) -> Any:
        cls = finder_for(message.DESCRIPTOR, self.descriptor_pool)(message.TypeName())
        if cls is None:  # an empty Any, or an error
            return MessageToDict(message, descriptor_pool=self.descriptor_pool)
        inner, js = cls.FromString(message.value), {"@type": message.type_url}
        if special_form(cls.DESCRIPTOR):
            return js | {"value": self._MessageToJsonObject(inner)}
        return self._RegularMessageToJsonObject(inner, js)
