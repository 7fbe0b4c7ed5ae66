"""The protobuf messages of Unity ML-Agents: those of a running game, and of its `.demo` files."""

from typing import Any

from warpzone.common.extras import needs_extra

with needs_extra("mlagents"):
    from google.protobuf import descriptor_pb2, message_factory
    from google.protobuf.message import DecodeError as DecodeError

SERVICE, METHOD = "communicator_objects.UnityToExternalProto", "Exchange"
GO_ON, CLOSE = 200, 400
"""A header's status."""
STEP, RESET = 0, 1
"""The trainer's commands."""

_FIELDS = {
    # The game sends its output, and is answered with its input.
    "Message": {1: "Header header", 2: "Output output", 3: "Input input"},
    "Header": {1: "int32 status", 2: "string text"},
    "Output": {1: "StepOutput step", 2: "Greeting greeting"},
    "Input": {1: "StepInput step", 2: "Welcome welcome"},
    "Greeting": {
        1: "string name",
        2: "string protocol_version",
        3: "string log_path",
        5: "Brain[] brains",
        7: "string package_version",
        8: "Capabilities capabilities",
    },
    "Welcome": {
        1: "int32 seed",
        2: "string protocol_version",
        3: "string package_version",
        4: "Capabilities capabilities",
        5: "int32 areas",
    },
    "Capabilities": {
        1: "bool base",
        2: "bool joined_pngs",
        3: "bool channel_map",
        4: "bool mixed_actions",
        5: "bool analytics",
        6: "bool variable_length",
        7: "bool groups",
    },
    # On the wire, a map is a list of keys with their values.
    "StepOutput": {2: "BehaviourAgents[] behaviours", 3: "bytes side_channels"},
    "StepInput": {1: "BehaviourActions[] behaviours", 4: "int32 command", 5: "bytes side_channels"},
    "BehaviourAgents": {1: "string name", 2: "Agents agents"},
    "BehaviourActions": {1: "string name", 2: "Actions actions"},
    "Agents": {1: "AgentInfo[] values"},
    "Actions": {1: "Action[] values"},
    "Brain": {
        3: "int32[] old_action_sizes",
        6: "int32 old_is_continuous",
        7: "string name",
        8: "bool is_training",
        9: "ActionSpec actions",
    },
    "ActionSpec": {1: "int32 continuous", 2: "int32 branch_count", 3: "int32[] branches"},
    "AgentInfo": {
        7: "float reward",
        8: "bool done",
        9: "bool timed_out",
        10: "int32 id",
        11: "bool[] forbidden_actions",
        13: "Observation[] observations",
        14: "int32 group",
        15: "float group_reward",
    },
    "Action": {1: "float[] old", 6: "float[] continuous", 7: "int32[] discrete"},
    "Observation": {
        1: "int32[] shape",
        2: "int32 compression",
        3: "bytes png",
        4: "Floats floats",
        5: "int32[] channel_map",
        6: "int32[] dimension_properties",
        7: "int32 is_goal",
        8: "string name",
    },
    "Floats": {1: "float[] values"},
    # Only in files.
    "Meta": {
        1: "int32 api_version",
        2: "string name",
        3: "int32 records",
        4: "int32 episodes",
        5: "float mean_reward",
    },
    "Record": {1: "AgentInfo info", 2: "Action action"},
}


def _message_classes() -> dict[str, Any]:
    kinds = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="unity.proto", syntax="proto3")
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
Message, Meta, Record = _CLASSES["Message"], _CLASSES["Meta"], _CLASSES["Record"]
Brain, AgentInfo, Action = _CLASSES["Brain"], _CLASSES["AgentInfo"], _CLASSES["Action"]
