"""Gather requests into batches. There is no timer: a batch is whatever arrived while the last one was labelled."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import NoReturn

from postwarden.models.forms import Verdict
from postwarden.worker.http.replies import stopping
from postwarden.worker.posts import InvalidPost, Post

type Posts = Sequence[Post | InvalidPost]
type Submit = Callable[[Posts], asyncio.Future[list[Verdict]]]

# Work is counted in characters. A full batch is a few milliseconds of it, which is all that a small request waits.
_WORK_A_POST, _WORK_A_BATCH, _SMALL_WORK = 64, 16_384, 4096


@dataclass(slots=True)
class _Job:
    posts: Posts
    done: asyncio.Future[list[Verdict]]
    verdicts: list[Verdict] = field(default_factory=list)


class Batcher:
    """Small requests and large ones queue apart and take turns, and a large one is labelled a slice at a time."""

    def __init__(self, label: Callable[[Posts], list[Verdict]], thread: Executor) -> None:
        self._label, self._thread = label, thread
        self._small: deque[_Job] = deque()
        self._large: deque[_Job] = deque()
        self._has_work = asyncio.Event()
        self._has_stopped = False
        self._busy_since: float | None = None

    @property
    def seconds_on_this_batch(self) -> float:
        return 0 if self._busy_since is None else time.monotonic() - self._busy_since

    def submit(self, posts: Posts) -> asyncio.Future[list[Verdict]]:
        """A verdict for each post, in order. Cancel the future, and the rest of its posts are passed over."""
        if self._has_stopped:
            raise stopping()
        job = _Job(posts, asyncio.get_running_loop().create_future())
        (self._small if sum(map(_work, posts)) <= _SMALL_WORK else self._large).append(job)
        # A job that was given up must not hold its posts until its turn, which a model that hangs never gives it.
        job.done.add_done_callback(lambda _: setattr(job, "posts", ()))
        self._has_work.set()
        return job.done

    async def run(self) -> NoReturn:
        """Until it is cancelled, or `label` raises."""
        try:
            while True:
                await self._has_work.wait()
                for queue in (self._small, self._large):
                    if queue:
                        await self._label_some(queue)
                        await asyncio.sleep(0)  # Its answers go out before the next batch competes for the core.
                if not (self._small or self._large):
                    self._has_work.clear()
        finally:
            self._has_stopped = True
            for job in (*self._small, *self._large):
                if not job.done.done():
                    job.done.set_exception(stopping())

    async def _label_some(self, queue: deque[_Job]) -> None:
        posts, counts = _next_batch(queue)
        self._busy_since = time.monotonic()
        verdicts = await asyncio.get_running_loop().run_in_executor(self._thread, self._label, posts) if posts else []
        self._busy_since, start = None, 0
        for count in counts:
            job = queue.popleft()
            job.verdicts += verdicts[start : start + count]
            start += count
            if job.done.done():
                continue
            if len(job.verdicts) == len(job.posts):
                job.done.set_result(job.verdicts)
            else:
                queue.append(job)


def by_size(limit: int, small: Submit, large: Submit) -> Submit:
    """Choose by the posts' bytes in UTF-8, since text in other scripts is more work a character."""

    def submit(posts: Posts) -> asyncio.Future[list[Verdict]]:
        sizes = (len(post.text.encode(errors="replace")) for post in posts if isinstance(post, Post))
        return (small if len(posts) * _WORK_A_POST + sum(sizes) <= limit else large)(posts)

    return submit


def _next_batch(queue: deque[_Job]) -> tuple[Posts, list[int]]:
    """The posts, and how many of them come from each job at the head of the queue."""
    posts: list[Post | InvalidPost] = []
    counts, work = [], 0
    for job in queue:
        before = len(posts)
        for post in () if job.done.done() else job.posts[len(job.verdicts) :]:
            posts.append(post)
            if (work := work + _work(post)) >= _WORK_A_BATCH:
                break
        counts.append(len(posts) - before)
        if work >= _WORK_A_BATCH:
            break
    return posts, counts


def _work(post: Post | InvalidPost) -> int:
    return _WORK_A_POST + (len(post.text) if isinstance(post, Post) else 0)
