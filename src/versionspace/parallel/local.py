"""Worker processes on this machine, by loky: as many as asked, or once the work repays them."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Literal

import loky
import psutil

from versionspace import progress
from versionspace.parallel.jobs import (
    Job,
    Pool,
    Reply,
    UnfitWorker,
    WorkersLost,
    handling,
    interrupt_deferred,
    run_jobs,
)

SECONDS_PER_WORKER = 2.0  # the least work that repays starting a process

_SAMPLE_SECONDS = 0.25  # of work done, from which to judge the rest
# Apple's Accelerate heeds the last of these, and cannot be limited once it is loaded.
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def process_count(workers: int | Literal["all"]) -> int:
    """The number of processes; "all" is one for each core that this process may use."""
    return int(loky.cpu_count()) if workers == "all" else workers


def free_cores() -> int:
    """The cores to take unasked: none to add, if this process is itself someone's worker."""
    return 1 if multiprocessing.parent_process() else int(loky.cpu_count())


@contextmanager
def local_pool(workers: int) -> Iterator[Pool | None]:
    """Processes that end with the block, or with their parent. One worker needs no pool."""
    if workers <= 1:
        yield None
        return
    executor = loky.ProcessPoolExecutor(
        workers,
        initializer=_start_worker,
        initargs=(os.getpid(), loky.backend.get_context().Lock()),
        env=dict.fromkeys(_THREAD_VARIABLES, "1"),
    )
    # Dying at once would leave the pool's semaphores behind, and loky would warn of them.
    unhandled = [signal.SIGTERM] if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL else []
    with handling(unhandled, signal.default_int_handler):
        try:
            # A terminal sends Ctrl-C to every process of a command. The first job starts the
            # workers, which then ignore it too and so print no traceback while they load.
            with interrupt_deferred(), handling([signal.SIGINT], signal.SIG_IGN):
                executor.submit(int)
            yield Pool(executor, lambda: workers)
        finally:
            with interrupt_deferred():
                executor.shutdown(wait=True, kill_workers=True)


def _start_worker(parent: int, first_to_speak: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    progress.share_notices(lambda: first_to_speak.acquire(False))

    def follow_parent() -> None:  # loky's workers would outlive one that is killed outright
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.25)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def run_adaptively(
    function: Callable[[Job], Reply],
    forecasts: Mapping[Job, float],
    keep: Callable[[Job, Reply], None],
    most_workers: int,
    check: Callable[[Pool], None] = lambda pool: None,
) -> None:
    """As `run_jobs`, here at first, and on local processes once the time left repays them.

    ``forecasts`` has the jobs, with their seconds. ``check`` may raise UnfitWorker. Nobody asked
    for workers, so what they cannot do is done here.
    """
    left = dict(forecasts)

    def keep_and_remove(job: Job, reply: Reply) -> None:
        keep(job, reply)
        del left[job]

    run_jobs(function, _while_short(forecasts, most_workers), keep_and_remove, None)
    with suppress(WorkersLost, UnfitWorker), local_pool(min(most_workers, len(left))) as pool:
        if pool is not None:
            check(pool)
            run_jobs(function, list(left), keep_and_remove, pool)
    run_jobs(function, list(left), keep_and_remove, None)


def _while_short(forecasts: Mapping[Job, float], workers: int) -> Iterator[Job]:
    """The jobs, until the pace of those done says that the rest is long.

    The slowest job is left out of the pace, since it may have loaded or compiled something.
    """
    to_come = sum(forecasts.values())
    taken = foreseen = 0.0  # by the jobs done, but for the slowest
    slowest = (0.0, 0.0)  # its seconds, and its forecast
    for job, forecast in forecasts.items():
        pace = taken / foreseen if taken > _SAMPLE_SECONDS else 1.0
        if workers > 1 and to_come * pace > 2 * SECONDS_PER_WORKER:
            return
        start = time.perf_counter()
        yield job
        quicker, slowest = sorted([slowest, (time.perf_counter() - start, forecast)])
        taken += quicker[0]
        foreseen += quicker[1]
        to_come -= forecast
