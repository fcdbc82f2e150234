"""Running jobs in this process or on any executor, so that no finished one is lost."""

import functools
import hashlib
import itertools
import operator
import pickle
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    wait,
)
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import loky
from threadpoolctl import ThreadpoolController

from versionspace._version import __version__
from versionspace.errors import InputError

Job = TypeVar("Job")
Reply = TypeVar("Reply")


class WorkersLost(RuntimeError):
    """A worker or the scheduler died."""


class UnfitWorker(InputError):
    """A worker has other code than this process, or cannot be given a job."""


@dataclass(frozen=True)
class Pool:
    """An executor, and how many jobs it can run at once now."""

    executor: Executor
    size: Callable[[], int]


def run_jobs(
    function: Callable[[Job], Reply],
    jobs: Iterable[Job],
    keep: Callable[[Job, Reply], None],
    pool: Pool | None,
) -> None:
    """Call ``keep(job, function(job))`` in this process as each job ends, in any order.

    Ctrl-C and SIGTERM never cut ``keep`` short, and replies that have arrived are kept first.
    A job's exception is raised as itself, and the death of a worker as WorkersLost.
    """
    with _one_thread():  # for a pool of threads too: OpenBLAS heeds only one of them
        if pool is not None:
            _run_on_pool(function, iter(jobs), keep, pool)
            return
        for job in jobs:
            reply = function(job)
            with interrupt_deferred():
                keep(job, reply)


def _run_on_pool(
    function: Callable[[Job], Reply],
    jobs: Iterator[Job],
    keep: Callable[[Job, Reply], None],
    pool: Pool,
) -> None:
    running: dict[Future[Reply], Job] = {}

    def keep_arrived() -> None:
        with interrupt_deferred():
            for future in [future for future in running if future.done()]:
                if not future.cancelled() and future.exception() is None:
                    keep(running.pop(future), future.result())

    try:
        while True:
            try:
                # Two jobs a worker: one to run, and one at hand for when that ends.
                for job in itertools.islice(jobs, max(0, 2 * pool.size() - len(running))):
                    running[pool.executor.submit(operator.call, _SentJob(function, job))] = job
            except InputError:
                raise
            except Exception as error:  # each kind of executor has its own way to be closed
                raise WorkersLost(_first_line(error)) from error
            if not running:
                return
            # The timeout lets a growing cluster be fed, and Ctrl-C get through on Windows.
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                _raise_failure(future)
            keep_arrived()
    finally:
        try:
            keep_arrived()
        finally:
            # loky's shutdown fails on a cancelled future, and drops the jobs by itself.
            if not isinstance(pool.executor, loky.ProcessPoolExecutor):
                for future in running:
                    future.cancel()


def _raise_failure(future: Future[Any]) -> None:
    try:
        future.result()
    except Exception as error:
        is_dasks = type(error).__module__.startswith("distributed.")
        if is_dasks or isinstance(error, BrokenExecutor | CancelledError):
            raise WorkersLost(_first_line(error)) from error
        raise


def _first_line(error: BaseException) -> str:
    line = next(iter(str(error).strip().splitlines()), "")
    return f"{type(error).__name__}: {line}".strip(" :.")


# Sending a job to another process


def source_digest(package: Path) -> str:
    """A hash of a package's source that is the same on every system, whatever its line ends."""
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        with suppress(FileNotFoundError):  # an editor's lock is a link to nothing
            digest.update(repr((name, (package / name).read_bytes().splitlines())).encode())
    return digest.hexdigest()[:12]


# Taken on import: a worker that outlives an upgrade still runs the code that it has loaded.
CODE = f"{__version__} (source {source_digest(Path(__file__).parents[1])})"


@dataclass(frozen=True)
class _SentJob:
    """A job that travels by cloudpickle, so that any executor takes a user's lambda."""

    function: Callable[[Any], Any]
    job: Any

    def __call__(self) -> Any:
        with _one_thread():
            return self.function(self.job)

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            return functools.partial, (_run_pickled, CODE, cloudpickle.dumps(vars(self)))
        except Exception as error:  # a user's object decides what pickling it raises
            return functools.partial, (_refuse_unpicklable, _first_line(error))


def _refuse_unpicklable(cause: str) -> None:
    raise UnfitWorker(
        f"Your function or estimator cannot be sent to a worker ({cause}). "
        "Create that object inside the function, or set `workers` to 1."
    )


def _run_pickled(code: str, pickled: bytes) -> Any:
    if code != CODE:
        raise UnfitWorker(
            f"A worker runs versionspace {CODE}, but this process runs {code}. Install "
            "the same commit everywhere, and then restart the workers and this process."
        )
    try:
        job = _SentJob(**pickle.loads(pickled))
    except (ImportError, AttributeError) as error:
        raise UnfitWorker(
            f"A worker cannot load your function or estimator ({_first_line(error)}). Install "
            "its module on every worker, or define it in the script that starts the run."
        ) from error
    try:
        return job()
    except Exception as error:
        try:  # an exception that cannot be rebuilt would break the pool, and its message be lost
            pickle.loads(cloudpickle.dumps(error))
        except Exception:
            raise RuntimeError(_first_line(error)) from error
        raise


@functools.cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401 - SciPy has a BLAS of its own, seen only once loaded

    return ThreadpoolController()


def _one_thread() -> AbstractContextManager[object]:
    """Limit BLAS: the order of its sums, and so a result's last digits, depends on its threads."""
    limit: AbstractContextManager[object] = _libraries().limit(limits=1, user_api="blas")
    return limit


# Signals


@contextmanager
def handling(numbers: Iterable[int], handler: Any) -> Iterator[None]:
    """Set a handler of signals, if this is the main thread and Python set the present one."""
    is_main = threading.current_thread() is threading.main_thread()
    own = [number for number in numbers if is_main and signal.getsignal(number) is not None]
    before = {number: signal.signal(number, handler) for number in own}
    try:
        yield
    finally:
        for number, old in before.items():
            signal.signal(number, old)


@contextmanager
def interrupt_deferred() -> Iterator[None]:
    """Hold back Ctrl-C and SIGTERM until the block has ended."""
    received: list[int] = []
    with handling([signal.SIGINT, signal.SIGTERM], lambda number, _: received.append(number)):
        yield
    if received:
        signal.raise_signal(received[0])
