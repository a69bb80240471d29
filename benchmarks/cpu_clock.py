"""A clock that counts the CPU seconds of this process and its workers, so that other load changes no result."""

import ctypes
import os
import time

import psutil

_LIBC = ctypes.CDLL(None)


class CpuClock:
    """Linux only: psutil's own figures come in steps of 10 ms, and the cheapest trials take about that long."""

    def __init__(self) -> None:
        self._workers: list[int] = []

    def __call__(self) -> float:
        try:
            living = sum(map(time.clock_gettime, self._workers))
        except OSError:  # a worker has ended, and is counted below
            living = 0
        if not living:
            self._workers = [_clock_of(child.pid) for child in psutil.Process().children()]
            living = sum(map(time.clock_gettime, self._workers))
        ended = os.times()
        return time.process_time() + ended.children_user + ended.children_system + living


def _clock_of(pid: int) -> int:
    clock = ctypes.c_int()
    if error := _LIBC.clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, os.strerror(error))
    return clock.value
