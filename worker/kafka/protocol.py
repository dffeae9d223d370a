"""Two of Kafka's requests, in newer versions than aiokafka has. A broker that lacks one gives NotImplementedError."""

from io import BytesIO
from typing import Any
from uuid import UUID

from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.types import Boolean, CompactArray, CompactString, Int16, Int32, Schema, TaggedFields

BROKERS_DEFAULT = -1  # As a number of replicas.
NO_ID = UUID(int=0)

_STRING, _NUMBERS, _TAGS = CompactString("utf-8"), CompactArray(Int32), ("tags", TaggedFields)


class _Uuid:
    @staticmethod
    def encode(value: UUID) -> bytes:
        return value.bytes

    @staticmethod
    def decode(data: BytesIO) -> UUID:
        return UUID(bytes=data.read(16))


class _MetadataResponse(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 3, 10
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        ("brokers", CompactArray(("id", Int32), ("host", _STRING), ("port", Int32), ("rack", _STRING), _TAGS)),
        ("cluster_id", _STRING),
        ("controller_id", Int32),
        # Only one topic is asked for, so the fields after its id need not be read.
        ("topics", CompactArray(("error_code", Int16), ("name", _STRING), ("id", _Uuid))),
    )


class _Metadata(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION, FLEXIBLE_VERSION, RESPONSE_TYPE = 3, 10, True, _MetadataResponse
    SCHEMA = Schema(
        ("topics", CompactArray(("id", _Uuid), ("name", _STRING), _TAGS)),
        ("allow_auto_topic_creation", Boolean),
        ("include_cluster_authorized_operations", Boolean),
        ("include_topic_authorized_operations", Boolean),
        _TAGS,
    )


class TopicIdRequest(Request[_Metadata]):  # type: ignore[misc]
    """Asks for a topic's id, which Kafka has given since 2.8."""

    API_KEY = 3

    def __init__(self, topic: str) -> None:
        self._topic = topic

    def build(self, struct: Any) -> Any:
        return struct([(NO_ID, self._topic, {})], False, False, False, {})


class _CreateTopicsResponse(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 19, 5
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        (
            "topics",  # Again only the first fields of the only topic.
            CompactArray(
                ("name", _STRING),
                ("error_code", Int16),
                ("error_message", _STRING),
                ("partitions", Int32),
                ("replicas", Int16),
            ),
        ),
    )


class _CreateTopics(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION, FLEXIBLE_VERSION, RESPONSE_TYPE = 19, 5, True, _CreateTopicsResponse
    SCHEMA = Schema(
        (
            "topics",
            CompactArray(
                ("name", _STRING),
                ("partitions", Int32),
                ("replicas", Int16),
                ("assignments", _NUMBERS),  # These two are always empty.
                ("configs", _NUMBERS),
                _TAGS,
            ),
        ),
        ("timeout_ms", Int32),
        ("validate_only", Boolean),
        _TAGS,
    )


class DefaultReplicasRequest(Request[_CreateTopics]):  # type: ignore[misc]
    """Asks how many replicas a topic would get by default, and creates nothing. Kafka has answered since 2.4."""

    API_KEY = 19

    def __init__(self, topic: str) -> None:
        self._topic = topic

    def build(self, struct: Any) -> Any:
        return struct([(self._topic, 1, BROKERS_DEFAULT, [], [], {})], 10_000, True, {})
