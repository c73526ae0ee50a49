"""Tuning glibc's allocator. It affects the whole process, so only commands do it."""

import ctypes
import functools
import os
import platform
import threading
import time
from pathlib import Path

M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8  # from <malloc.h>
HEADROOM = 1.2
SECONDS_BETWEEN_LOOKS = 0.1


@functools.cache
def tune_allocator() -> None:
    """Reuse XLA's workspace from step to step. Call this before JAX is imported."""
    if keep_freed_memory():
        # Otherwise a step can take its workspace before the last step has given its own back.
        os.environ.setdefault("JAX_CPU_ENABLE_ASYNC_DISPATCH", "false")
        threading.Thread(target=_trim_before_growing, daemon=True).start()


def keep_freed_memory() -> bool:
    """By default glibc unmaps large blocks, and every step faults its pages in again."""
    if platform.libc_ver()[0] != "glibc":
        return False
    for option, value in {M_MMAP_MAX: 0, M_TRIM_THRESHOLD: -1, M_ARENA_MAX: 1}.items():
        ctypes.CDLL(None).mallopt(option, value)
    return True


def _trim_before_growing() -> None:
    """Give free pages back whenever the process outgrows what it was last seen to need.

    Now and then a few bytes land beside the freed workspace, whose hole is then just too small
    for an aligned block of the same size. Each such hole would stay in memory for good.
    """
    limit = 0.0
    while True:
        if _resident_pages() > limit:
            ctypes.CDLL(None).malloc_trim(0)
            limit = max(limit, HEADROOM * _resident_pages())
        time.sleep(SECONDS_BETWEEN_LOOKS)


def _resident_pages() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1])
