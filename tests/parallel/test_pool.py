import multiprocessing
import os
import signal
import sys
import threading
import time
import types
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from tests.simulation.processes import started
from versionspace import InputError
from versionspace.parallel.jobs import Pool, WorkersLost, run_jobs, source_digest
from versionspace.parallel.local import local_pool, run_adaptively


class AtOnce(Executor):
    """Runs each job as it is submitted."""

    def submit(self, function, /, *arguments):
        future = Future()
        future.set_result(function(*arguments))
        return future


def test_few_jobs_are_in_flight():
    drawn, waiting = [], []

    def jobs():
        for job in range(100):
            drawn.append(job)
            yield job

    def keep(job, answer):
        waiting.append(len(drawn) - len(waiting))

    with ThreadPoolExecutor(3) as executor:
        run_jobs(abs, jobs(), keep, Pool(executor, lambda: 3))
    assert len(waiting) == 100
    assert max(waiting) <= 6


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    ("pool", "arrived"), [(None, [0]), (Pool(AtOnce(), lambda: 2), [0, 1, 2, 3])]
)
def test_an_interrupt_loses_no_answer_that_has_arrived(pool, arrived, number):
    kept = []

    def keep(job, answer):
        signal.raise_signal(number)
        kept.append(answer)

    before = signal.signal(number, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run_jobs(abs, range(100), keep, pool)
    finally:
        signal.signal(number, before)
    assert kept == arrived


def test_jobs_get_one_blas_thread_and_the_caller_keeps_its_own():
    def threads(_=None):
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    seen = []
    run_jobs(threads, [0], lambda *_: None, None)  # loads every BLAS
    with threadpool_limits(2), ThreadPoolExecutor(4) as executor:
        before = threads()
        run_jobs(threads, range(8), lambda _, found: seen.append(found), Pool(executor, lambda: 4))
        assert threads() == before
    assert all(found <= {1} for found in seen)


@pytest.fixture(scope="module", params=["threads", "loky", "plain pickle"])
def any_pool(request):
    if request.param == "loky":
        with local_pool(2) as pool:
            yield pool
        return
    spawn = multiprocessing.get_context("spawn")
    is_threads = request.param == "threads"
    with ThreadPoolExecutor(1) if is_threads else ProcessPoolExecutor(1, spawn) as executor:
        yield Pool(executor, lambda: 1)


def test_an_exception_that_cannot_be_rebuilt_keeps_its_message(any_pool):
    class TwoArguments(Exception):
        def __init__(self, row, reason):
            super().__init__(f"row {row}: {reason}")

    def users_function(job):
        raise TwoArguments(3, "odd")

    with pytest.raises((TwoArguments, RuntimeError), match="row 3: odd"):
        run_jobs(users_function, [0], print, any_pool)


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        (RuntimeError, ("my bug",)),
        (ModuleNotFoundError, ("no torch",)),
        (FileNotFoundError, (2, "no file")),
        (InputError, ("too large",)),
        (KeyError, ("a key",)),
        (SystemExit, (3,)),
    ],
)
def test_a_jobs_exception_arrives_as_itself(any_pool, kind, arguments):
    def users_function(job):
        raise kind(*arguments)

    with pytest.raises(kind) as caught:
        run_jobs(users_function, [0], print, any_pool)
    assert (caught.type, str(caught.value)) == (kind, str(kind(*arguments)))
    assert "users_function" in f"{caught.value.__cause__} {caught.traceback[-1].name}"


def test_what_cannot_reach_a_process_is_named_and_threads_take_it(any_pool, monkeypatch):
    monkeypatch.setitem(sys.modules, "only_here", module := types.ModuleType("only_here"))
    lock, kept = threading.Lock(), []
    cases = {"cannot be sent": lambda _: lock.locked(), "only_here": lambda _: not module}
    for words, function in cases.items():
        if isinstance(any_pool.executor, ThreadPoolExecutor):
            run_jobs(function, [0], lambda _, answer: kept.append(answer), any_pool)
            assert kept.pop() is False
        else:
            with pytest.raises(InputError, match=words):
                run_jobs(function, [0], print, any_pool)


def test_the_digest_sees_one_changed_character_and_no_line_ends(tmp_path):
    digests = []
    for text in (b"a = 1\nb = 2\n", b"a = 1\r\nb = 2\r\n", b"a = 1\nb = 3\n"):
        (tmp_path / "inner").mkdir(exist_ok=True)
        (tmp_path / "inner" / "module.py").write_bytes(text)
        digests.append(source_digest(tmp_path))
    assert digests[0] == digests[1] != digests[2]


def test_local_workers_have_one_thread_and_their_death_is_reported():
    kept = []
    with local_pool(2) as pool:
        run_jobs(os.getenv, ["VECLIB_MAXIMUM_THREADS"], lambda _, n: kept.append(n), pool)
        with pytest.raises(WorkersLost, match="Terminated"):
            run_jobs(os._exit, [1], print, pool)
    assert kept == ["1"]


def processes_of(function, jobs, seconds):
    """Where each job ran, if each is forecast to take that long."""
    found = {}
    run_adaptively(function, dict.fromkeys(jobs, seconds), found.__setitem__, 2)
    return [found[job] for job in jobs]


def test_short_work_stays_here_though_one_job_loads_something():
    found = processes_of(lambda job: time.sleep(0.3 * (job == 1)) or os.getpid(), range(200), 0.01)
    assert set(found) == {os.getpid()}


@pytest.mark.slow
def test_work_that_proves_long_moves_to_workers():
    found = processes_of(lambda job: time.sleep(0.3 * (job < 2)) or os.getpid(), range(20), 0.001)
    assert [each == os.getpid() for each in found] == [True] * 2 + [False] * 18


@pytest.mark.slow
def test_what_unasked_workers_cannot_do_is_done_here():
    lock, here = threading.Lock(), os.getpid()
    assert processes_of(lambda _: lock and os.getpid(), range(3), 10) == [here] * 3
    assert processes_of(lambda _: os.getpid() == here or os._exit(1), range(3), 10) == [True] * 3


SLEEPER = """
import time
from versionspace import progress
from versionspace.parallel.jobs import run_jobs
from versionspace.parallel.local import local_pool

def job(seconds):
    progress.notice("a notice")
    time.sleep(seconds)

try:
    with local_pool(2) as pool:
        run_jobs(job, [0, 0, 0, 0], lambda *_: None, pool)
        run_jobs(job, [0, 600, 600], lambda *_: print("ready", flush=True), pool)
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.slow
def test_sigterm_ends_a_run_as_ctrl_c_does_and_workers_speak_once():
    with started("-c", SLEEPER) as run:
        assert run.stdout.readline() == "ready\n"
        run.terminate()
        assert run.communicate(timeout=60) == ("interrupted\n", "a notice\n")
