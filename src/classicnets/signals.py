"""Putting off a request to stop until the work is safe."""

import contextlib
import signal
import threading
from collections.abc import Iterator

# submitit warns of a time limit or a preemption with the last.
STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2)


@contextlib.contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Collect the signals that arrive, and act on them afterwards. A second Ctrl-C acts at once."""
    received: list[int] = []

    def collect(number: int, _: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)

    can_listen = threading.current_thread() is threading.main_thread()
    heard = [n for n in STOPS if can_listen and signal.getsignal(n) not in (signal.SIG_IGN, None)]
    earlier = {int(number): signal.signal(number, collect) for number in heard}
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
    for number in received:
        if not callable(handler := earlier.get(number)):
            raise SystemExit(128 + number)
        handler(number, None)
