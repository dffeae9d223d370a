"""Create a missing topic, with enough replicas even while brokers are down."""

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from postwarden.models.errors import PostwardenError
from postwarden.worker.kafka.protocol import BROKERS_DEFAULT, DefaultReplicasRequest
from postwarden.worker.kafka.security import IF_DENIED

_CONFIG_REFUSALS = (errors.InvalidConfigurationError, errors.PolicyViolationError)


async def create_topic(
    admin: AIOKafkaAdminClient, name: str, partitions: int, required: dict[str, str], wanted: dict[str, str]
) -> None:
    """`required` and `wanted` are topic configs. The wanted ones are left out if the cluster refuses them."""

    async def attempt(replicas: int, configs: dict[str, str]) -> tuple[type[Exception], str | None]:
        topic = NewTopic(name, partitions, 1, topic_configs=configs)
        topic.replication_factor = replicas  # The constructor refuses BROKERS_DEFAULT.
        _, code, *reason = (await admin.create_topics([topic])).topic_errors[0]  # Returned, not raised.
        return errors.for_code(code), reason[0] if reason else None

    for replicas in await _replica_counts(admin, name):
        error, reason = await attempt(replicas, required | wanted)
        if wanted and error in _CONFIG_REFUSALS:
            error, reason = await attempt(replicas, required)
        if error is not errors.InvalidReplicationFactorError:
            break
    if error is errors.TopicAuthorizationFailedError:
        raise PostwardenError(f"Kafka denies this user topic {name}, or it is missing: create it, and {IF_DENIED}")
    if error not in (errors.NoError, errors.TopicAlreadyExistsError):
        cause = f"{error.__name__}: {reason}" if reason else error.__name__
        raise PostwardenError(f"topic {name} is missing and can't be created ({cause}): create it first")


async def _replica_counts(admin: AIOKafkaAdminClient, name: str) -> tuple[int, ...]:
    """Return the counts to try in turn. The brokers can't be counted, as metadata lists only those that are up."""
    try:
        _, error_code, _, _, default = (await admin._send_to_controller(DefaultReplicasRequest(name))).topics[0]
    except NotImplementedError:
        error_code, default = 0, 1
    # Kafka ships with a default of 1, with which one broken disk would lose verdicts. A user who may not describe the
    # topic's configs is told no default.
    return (BROKERS_DEFAULT,) if error_code or default > 1 else (3, 2, 1)
