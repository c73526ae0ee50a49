"""Tuning glibc's allocator. It affects the whole process, so only commands do it."""

import ctypes
import platform

# From <malloc.h>.
M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8


def keep_freed_memory() -> None:
    """XLA frees its buffers after each step; unmapped, they would all be faulted in again."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in {M_MMAP_MAX: 0, M_TRIM_THRESHOLD: -1, M_ARENA_MAX: 1}.items():
            ctypes.CDLL(None).mallopt(option, value)
