"""Progress from a worker, shown by the driver."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from threading import Event, Thread

from ray.util.queue import Queue

from procedural.core import progress

_POLL_S = 0.5


@contextmanager
def relayed(title: str, total: int) -> Iterator[Queue]:
    """A queue for a worker. A number put on it is the work done so far, and text is said."""
    queue, finished = Queue(actor_options={"num_cpus": 0}), Event()

    def received() -> Iterator[int | str]:
        last_time = False
        while not last_time:
            last_time = finished.wait(_POLL_S)
            yield from queue.get_nowait_batch(queue.size())

    def show() -> None:
        with ExitStack() as stack:
            advance, done = None, 0
            for news in received():
                if isinstance(news, str):
                    progress.say(news)
                    continue
                if advance:
                    advance(news - done)
                else:  # Only now, or the workers' start would distort the estimate.
                    advance = stack.enter_context(progress.bar(title, total - news))
                done = news

    thread = Thread(target=copy_context().run, args=[show], daemon=True)
    thread.start()
    try:
        yield queue
    finally:
        finished.set()
        thread.join()
        queue.shutdown(force=True)
