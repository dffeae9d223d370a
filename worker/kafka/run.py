"""Start the worker, give it new clients whenever Kafka fails it, and stop it cleanly."""

import asyncio
import gc
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from aiokafka.errors import InvalidSessionTimeoutError

from postwarden.models.errors import PostwardenError, SettingError
from postwarden.worker.collector import collect_rarely
from postwarden.worker.feeds.formats import DECODERS
from postwarden.worker.first_start import start_again_if_compiled
from postwarden.worker.health import Health
from postwarden.worker.isolation import BrokenModelError, GuardedModel
from postwarden.worker.kafka.cluster import explained_errors
from postwarden.worker.kafka.consumer import GroupConsumer
from postwarden.worker.kafka.delivery import Receipts
from postwarden.worker.kafka.disposal import disposable
from postwarden.worker.kafka.identity import TopicRemadeError, is_remade, report_remade
from postwarden.worker.kafka.loop import ConsumeLoop
from postwarden.worker.kafka.partitions import partitions_of
from postwarden.worker.kafka.reader import Reader
from postwarden.worker.kafka.records import process
from postwarden.worker.kafka.sender import Producer
from postwarden.worker.kafka.topics import usable_topics
from postwarden.worker.kafka.vitals import Vitals
from postwarden.worker.labelling import load_classifier
from postwarden.worker.logs import log_kafka_errors
from postwarden.worker.metrics import DEAD_LETTERS, MODEL, VERDICTS, total
from postwarden.worker.settings import Settings
from postwarden.worker.signals import exit_in, on_stop_signal

log = logging.getLogger(__name__)

_SECONDS_TO_FINISH = 20  # With the clients' own stop, under the 30 that Kubernetes allows.
_SECONDS_TO_CONNECT = 30


async def run_worker(settings: Settings, health: Health) -> None:
    if len({settings.input_topic, settings.output_topic, settings.dead_letter_topic}) < 3:
        raise SettingError("the input, output and dead-letter topics must all differ")
    stop, worker = asyncio.Event(), None
    try:
        async with asyncio.timeout(None) as deadline:

            def on_signal() -> None:
                if not stop.is_set():
                    stop.set()
                    seconds = _SECONDS_TO_FINISH if worker and worker.has_clients else 0
                    deadline.reschedule(asyncio.get_running_loop().time() + seconds)

            on_stop_signal(on_signal)
            worker = _Worker(settings, health, stop)
            await start_again_if_compiled(settings)
            await worker.run()
    except TimeoutError:
        if worker and worker.has_clients:
            exit_in(2)  # Python would wait for the thread of a model that hangs.
            raise PostwardenError(
                "the last batch was not delivered in time for a clean stop: the next worker will redo it"
            ) from None
    finally:
        stop.set()  # A signal from now on has no deadline to move.
    log.info("Stopped after %d verdicts and %d dead letters", total(VERDICTS), total(DEAD_LETTERS))


class _Worker:
    def __init__(self, settings: Settings, health: Health, stop: asyncio.Event) -> None:
        self._settings, self._stop = settings, stop
        self._vitals, self._receipts = Vitals(settings, health), Receipts()
        self._classifier = load_classifier(settings)
        self._model = GuardedModel(self._classifier, settings.most_model_failures)
        collect_rarely()
        partitions_of([b""], 1)  # So that its kernel doesn't compile while a batch waits, and heartbeats with it.
        # Off the event loop, so that heartbeats go on. One thread, so that a batch never overlaps one given up.
        self._thread = ThreadPoolExecutor(1, "classify")
        self.has_clients, self._input_identity = False, ""
        MODEL.labels(self._classifier.model, self._classifier.device).set(1)

    async def run(self) -> None:
        while not self._stop.is_set():
            try:
                with explained_errors(self._settings):
                    await self._run_with_new_clients()
            except TopicRemadeError:
                self.has_clients, back_off = False, 0.0
            except PostwardenError as error:
                # A worker that has never worked is more likely set up wrongly than caught in an outage.
                if isinstance(error, BrokenModelError) or not self._vitals.has_joined or self._stop.is_set():
                    raise
                self.has_clients = False
                back_off = self._vitals.failed(str(error))
            else:
                return
            gc.collect()  # The old clients hold megabytes of records in cycles, and we seldom collect.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stop.wait(), back_off)

    async def _run_with_new_clients(self) -> None:
        settings, vitals = self._settings, self._vitals
        posts, output, dead = await usable_topics(settings)
        if is_remade(self._input_identity, posts.identity):
            report_remade(posts.name, posts.identity)
        self._input_identity = posts.identity
        producer = Producer(settings, output, dead)
        consumer = GroupConsumer(settings, settings.group, posts, reports=True)
        process_batch = partial(process, DECODERS[settings.input_format], self._model, output, dead)
        in_thread = partial(asyncio.get_running_loop().run_in_executor, self._thread, process_batch)
        async with disposable(producer, consumer, seconds_to_start=_SECONDS_TO_CONNECT):
            self.has_clients = True
            if not vitals.has_joined:
                log_kafka_errors()
                model, device = self._classifier.model, self._classifier.device
                message, policy = "Labelling %s into %s with %s on %s, under the policy %s", self._classifier.policy
                log.info(message, settings.input_topic, output.name, model, device, policy.name)
            vitals.expect_records()
            try:
                with Reader(consumer, vitals.holding) as reader:
                    await ConsumeLoop(reader, in_thread, producer, output, dead, self._receipts, vitals).run(self._stop)
            except InvalidSessionTimeoutError:
                raise SettingError(
                    "Kafka refuses that --session-timeout: keep within its group.min.session.timeout.ms and the max"
                ) from None
