"""Progress on standard error. The library is silent unless it runs inside `show_progress()`."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)

Advance = Callable[[float], None]

LOG_INTERVAL_S = 30

_console: ContextVar[Console | None] = ContextVar("console", default=None)


@contextmanager
def show_progress() -> Iterator[None]:
    """Inside this block, the library shows progress and warnings on standard error."""
    token = _console.set(Console(stderr=True, markup=False, highlight=False, emoji=False))
    try:
        yield
    finally:
        _console.reset(token)


def printable(line: str) -> str:
    """A line that holds users' text, without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def say(message: str) -> None:
    if console := _console.get():
        console.print(printable(message), soft_wrap=True)


@contextmanager
def bar(title: str, total: float) -> Iterator[Advance]:
    """A bar with the time left. In a log file or a pipe it is a plain line now and then."""
    console = _console.get()
    if console is None or not total:
        yield lambda _: None
    elif console.is_terminal:
        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(elapsed_when_finished=True),
        )
        # Steps can be a minute apart, so the estimate has to look back further than rich's 30 s.
        with Progress(*columns, console=console, speed_estimate_period=3600) as progress:
            task = progress.add_task(title, total=total)
            progress.advance(task, 0)
            yield lambda amount: progress.advance(task, amount)
            progress.update(task, completed=total)
    else:
        say(title)
        yield _log_lines(total)


def _log_lines(total: float) -> Advance:
    started = logged = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, logged
        done += amount
        now = time.monotonic()
        if now - logged >= LOG_INTERVAL_S and 0 < done < total:
            logged = now
            left = timedelta(seconds=round((now - started) * (total - done) / done))
            say(f"  {done / total:.0%}, {left} left")

    return advance
