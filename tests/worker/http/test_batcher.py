import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from postwarden.worker.http.batcher import Batcher
from postwarden.worker.http.replies import Refusal
from postwarden.worker.posts import Post


def posts(name, count=1):
    return [Post(f"{name}{number}", "x" * 100, None) for number in range(count)]


def batches_of(*requests, given_up=()):
    """The ids in each batch, when the requests arrive together."""
    batches = []

    def label(batch):
        batches.append([post.id for post in batch])
        return batches[-1]

    async def run():
        batcher = Batcher(label, ThreadPoolExecutor(1))
        running = asyncio.create_task(batcher.run())
        futures = [batcher.submit(request) for request in requests]
        for place in given_up:
            futures[place].cancel()
        for request, future in zip(requests, futures, strict=True):
            assert future.cancelled() or await future == [post.id for post in request]
        running.cancel()

    asyncio.run(run())
    return batches


def test_requests_that_wait_together_share_a_batch():
    assert batches_of(posts("a"), posts("b", 2), [], posts("c")) == [["a0", "b0", "b1", "c0"]]


def test_small_requests_pass_large_ones_and_those_take_turns():
    batches = batches_of(posts("a", 300), posts("b", 200), posts("small"))
    assert [batch[0] for batch in batches] == ["small0", "a0", "b0", "a100", "b100", "a200"]


def test_many_small_requests_do_not_starve_a_large_one():
    batches = batches_of(*(posts("s") for _ in range(300)), posts("a", 200))
    assert [batch[0] for batch in batches] == ["s0", "a0", "s0", "a100", "s0"]


def test_a_request_that_was_given_up_is_not_labelled():
    assert batches_of(posts("a", 300), posts("b"), posts("c"), given_up=[0, 1]) == [["c0"]]


def test_nobody_is_left_waiting_when_the_model_breaks():
    async def run():
        batcher = Batcher(lambda _: 1 / 0, ThreadPoolExecutor(1))
        futures = [batcher.submit(posts("a")), batcher.submit(posts("b", 300))]
        with pytest.raises(ZeroDivisionError):
            await batcher.run()
        with pytest.raises(Refusal, match="stopping"):
            batcher.submit(posts("c"))
        return [future.exception().status for future in futures]

    assert asyncio.run(run()) == [503, 503]
