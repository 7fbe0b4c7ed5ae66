"""The protobuf messages in a Unity ML-Agents `.demo` file, with the fields that we read."""

from typing import Any

from google.protobuf import descriptor_pb2, message_factory

_FIELDS = {
    "Meta": {1: "int32 api_version", 3: "int32 records"},
    "Brain": {
        3: "int32[] old_action_sizes",
        6: "int32 old_is_continuous",
        7: "string name",
        9: "ActionSpec actions",
    },
    "ActionSpec": {1: "int32 continuous", 3: "int32[] branches"},
    "Record": {1: "AgentInfo info", 2: "Action action"},
    "AgentInfo": {
        7: "float reward",
        8: "bool done",
        9: "bool timed_out",
        11: "bool[] forbidden_actions",
        13: "Observation[] observations",
    },
    "Action": {1: "float[] old", 6: "float[] continuous", 7: "int32[] discrete"},
    "Observation": {1: "int32[] shape", 3: "bytes png", 4: "Floats floats"},
    "Floats": {1: "float[] values"},
}


def _message_classes() -> dict[str, Any]:
    kinds = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="demo.proto", syntax="proto3")
    for name, fields in _FIELDS.items():
        message = file.message_type.add(name=name)
        for number, declaration in fields.items():
            kind, field_name = declaration.split()
            label = kinds.LABEL_REPEATED if kind.endswith("[]") else kinds.LABEL_OPTIONAL
            field = message.field.add(name=field_name, number=number, label=label)
            kind = kind.removesuffix("[]")
            if kind in _FIELDS:
                field.type, field.type_name = kinds.TYPE_MESSAGE, kind
            else:
                field.type = kinds.Type.Value(f"TYPE_{kind.upper()}")
    return message_factory.GetMessages([file])


_CLASSES = _message_classes()
Meta, Brain, Record = _CLASSES["Meta"], _CLASSES["Brain"], _CLASSES["Record"]
