"""Tuning glibc's allocator. It affects the whole process, so the API does it only on request."""

import ctypes
import functools
import mmap
import os
import platform
import threading
import time
from pathlib import Path

M_MXFAST, M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_MAX, M_ARENA_MAX = 1, -1, -2, -4, -8  # <malloc.h>
MADV_HUGEPAGE = 14  # from <sys/mman.h>
SPARE_BYTES = 2**28
HEADROOM = 1.2
SECONDS_BETWEEN_LOOKS = 0.05


@functools.cache
def tune_allocator() -> None:
    """Reuse XLA's workspace from step to step. Call this before JAX is imported."""
    if keep_freed_memory():
        # Otherwise a step can take its workspace before the last step has given its own back.
        os.environ.setdefault("JAX_CPU_ENABLE_ASYNC_DISPATCH", "false")
        threading.Thread(target=_watch_the_heap, daemon=True).start()


def is_tuned() -> bool:
    return tune_allocator.cache_info().currsize > 0


def keep_freed_memory() -> bool:
    """By default glibc unmaps large blocks, and every step faults its pages in again."""
    if platform.libc_ver()[0] != "glibc":
        return False
    options = {M_MMAP_MAX: 0, M_TRIM_THRESHOLD: -1, M_ARENA_MAX: 1, M_TOP_PAD: SPARE_BYTES}
    options[M_MXFAST] = 0  # small freed blocks then merge with the hole that a workspace leaves
    for option, value in options.items():
        ctypes.CDLL(None).mallopt(option, value)
    return True


def _watch_the_heap() -> None:
    """Ask for huge pages as it grows, and give free ones back when it outgrows its known need.

    Huge pages are faulted in 512 times less often, and spare the TLB in every large array.
    Now and then a few bytes land beside the freed workspace, whose hole is then just too small
    for an aligned block of the same size. Each such hole would stay in memory for good.
    """
    libc, limit, advised = ctypes.CDLL(None), 0.0, 0
    libc.sbrk.restype = ctypes.c_void_p
    libc.madvise.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
    start = libc.sbrk(0) // mmap.PAGESIZE * mmap.PAGESIZE
    while True:
        if (end := libc.sbrk(0)) != advised:
            libc.madvise(start, max(0, (advised := end) - start), MADV_HUGEPAGE)
        if _resident_pages() > limit:
            libc.malloc_trim(SPARE_BYTES)
            limit = max(limit, HEADROOM * _resident_pages())
        time.sleep(SECONDS_BETWEEN_LOOKS)


def _resident_pages() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1])
