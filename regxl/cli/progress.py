"""Reports the progress of a command on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Event, Thread

from regxl.cli.terminal import escape_control_characters

_DELAY_SECONDS = 1.5


@contextmanager
def show_progress() -> Iterator[Callable[[str], None]]:
    """Yield a callback that reports the current step.

    A terminal shows a spinner. Otherwise, after _DELAY_SECONDS, the current step and each later one are printed."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status("") as status:
            yield lambda message: status.update(Text(escape_control_characters(message)))
        return
    messages: SimpleQueue[str] = SimpleQueue()
    finished = Event()

    def print_messages() -> None:
        if not finished.wait(_DELAY_SECONDS):
            # Only the latest of the queued messages is current. An empty message ends the thread.
            for _ in range(messages.qsize() - 1):
                messages.get()
            for message in iter(messages.get, ""):
                print(escape_control_characters(message), file=sys.stderr)

    thread = Thread(target=print_messages, daemon=True)
    thread.start()
    try:
        yield messages.put
    finally:
        finished.set()
        messages.put("")
        thread.join()
