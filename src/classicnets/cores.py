"""The cores that this process may use, and mapping over them."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

CORES = os.process_cpu_count() or 1
ITEMS_A_CORE = 64


def in_parallel[Item, Outcome](
    function: Callable[[Item], Outcome], items: Sequence[Item]
) -> Iterator[Outcome]:
    """Map in order, on every core, a few items ahead. Pillow works without Python's lock."""
    if len(items) == 1:
        yield function(items[0])
        return
    pool = ThreadPoolExecutor(CORES)
    try:
        yield from pool.map(function, items, buffersize=ITEMS_A_CORE * CORES)
    finally:
        pool.shutdown(cancel_futures=True)
