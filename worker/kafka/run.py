"""Start the worker, and stop it cleanly."""

import asyncio
import logging
import signal

from aiokafka import AIOKafkaConsumer

from models.errors import PostwardenError, SettingError
from worker.kafka.cluster import client_options, ensure_topics, explained_errors, started
from worker.kafka.headers import tolerate_bad_header_names
from worker.kafka.loop import ConsumeLoop
from worker.kafka.sender import open_producer
from worker.labelling import load_classifier
from worker.logs import log_kafka_errors
from worker.metrics import serve_metrics
from worker.settings import Settings

log = logging.getLogger(__name__)

_SECONDS_TO_FINISH = 20  # With the clients' own stop, under the 30 that Kubernetes allows.


async def run_worker(settings: Settings) -> None:
    if len({settings.input_topic, settings.output_topic, settings.dead_letter_topic}) < 3:
        raise SettingError("the input, output and dead-letter topics must all differ")
    stop = asyncio.Event()
    try:
        async with asyncio.timeout(None) as deadline:

            def on_signal() -> None:
                if not stop.is_set():
                    stop.set()
                    deadline.reschedule(asyncio.get_running_loop().time() + _SECONDS_TO_FINISH)

            for number in (signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, on_signal)
            with explained_errors(settings):
                await _serve(settings, stop)
    except TimeoutError:
        raise PostwardenError(
            "the last batch was not delivered in time for a clean stop: the next worker will redo it"
        ) from None


async def _serve(settings: Settings, stop: asyncio.Event) -> None:
    classifier = load_classifier(settings)
    serve_metrics(settings)
    _, output, dead = await ensure_topics(
        settings, settings.input_topic, settings.output_topic, settings.dead_letter_topic
    )
    tolerate_bad_header_names()
    consumer = AIOKafkaConsumer(
        **client_options(settings),
        group_id=settings.group,
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        isolation_level="read_committed",
        # The group waits this long for a member to finish its batch. aiokafka's ten seconds would evict a slow one.
        rebalance_timeout_ms=300_000,
    )
    async with open_producer(settings, output, dead) as producer, started(consumer):
        log_kafka_errors()
        loop = ConsumeLoop(classifier, consumer, producer, output, dead)
        consumer.subscribe([settings.input_topic], listener=loop)
        log.info(
            "Labelling %s into %s with %s on %s", settings.input_topic, output.name, classifier.model, classifier.device
        )
        await loop.run(stop)
    log.info("Stopped after %d verdicts and %d dead letters", loop.totals["verdicts"], loop.totals["dead_letters"])
