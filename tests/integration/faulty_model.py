"""`postwarden`, with a model and a consumer that fail on cue. The first argument is a folder for the cues."""

import asyncio
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from aiokafka import AIOKafkaConsumer

from postwarden.cli import main
from postwarden.models.classifier import Classifier

cues, classify, getmany = Path(sys.argv.pop(1)), Classifier.classify, AIOKafkaConsumer.getmany


def classify_or_fail(self, texts):
    if (cues / "broken").exists():
        raise RuntimeError(f"CUDA error on {texts}")
    if poisoned := [text for text in texts if "POISON" in text]:
        raise ValueError(poisoned[0])
    if (cues / "hold").exists() and texts != ["#warm up"]:
        (cues / "holding").touch()
        while (cues / "hold").exists():
            time.sleep(0.05)
    return classify(self, texts)


async def getmany_or_stick(self, **options):
    """Once stuck, this consumer stays so, and goes on sending heartbeats."""
    if (cues / "stuck").exists():
        (cues / "stuck").unlink()
        self.getmany = lambda **_: asyncio.sleep(0.2, {})
    return await getmany(self, **options)


# So that a topic which takes no record from the past refuses every one, however quickly it is sent.
mock.patch("postwarden.worker.kafka.sender.time", SimpleNamespace(time=lambda: time.time() - 1)).start()
Classifier.classify, AIOKafkaConsumer.getmany = classify_or_fail, getmany_or_stick
main()
