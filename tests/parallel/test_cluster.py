"""A real Dask scheduler and workers, all on the loopback address."""

import json
import os
import shutil
import socket
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import versionspace as vs
from tests.simulation.processes import started, stored_trials, wait_until
from versionspace import progress
from versionspace.parallel import cluster
from versionspace.parallel.jobs import run_jobs

MACHINE = vs.SphericalPerceptron(0.1)
STUDENTS = ["hinge", vs.Penalized(lambda z: abs(1 - z))]
REQUEST = {"alpha": [2, 4], "dimension": 50, "trials": 30}
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")

# Dask leaves a socket to the collector when a connection fails.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")


class Cluster(ExitStack):
    """A scheduler, and the workers that a test adds."""

    def __init__(self, folder):
        super().__init__()
        self.folder, card = folder, folder / "scheduler.json"

        def address():
            with suppress(OSError, ValueError):
                return json.loads(card.read_text())["address"]

        command = ("-m", "dask", "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", card)
        self.scheduler = self.enter_context(started(*command, quiet=True))
        self.address = wait_until(address)

    def add_worker(self, *options, imports_first=None):
        paths = [str(imports_first or ""), os.environ.get("PYTHONPATH")]
        env = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
        command = ("-m", "dask", "worker", self.address, *LOOPBACK, "--nthreads", 1, "--no-nanny")
        command += ("--local-directory", self.folder, *options)
        return self.enter_context(started(*command, quiet=True, env=env))

    def wait_for_workers(self, count):
        from distributed import Client

        with Client(self.address, set_as_default=False) as client:
            wait_until(lambda: len(client.nthreads()) == count)


@contextmanager
def killing_after_the_first_batch(process):
    """The driver reports progress before it sends more work, so the run cannot have ended."""

    @contextmanager
    def listener(description, total):
        yield lambda steps: process.kill()

    with progress.listening(listener):
        yield


@pytest.mark.slow
def test_a_dead_worker_changes_nothing_and_a_dead_scheduler_loses_no_trial(tmp_path):
    def users_function(job):
        raise ZeroDivisionError("my bug")

    store = tmp_path / "run.sqlite"
    with Cluster(tmp_path) as dask:
        doomed, _ = dask.add_worker(), dask.add_worker()
        dask.wait_for_workers(2)
        with cluster.cluster_pool(dask.address) as pool:
            with pytest.raises(ZeroDivisionError, match="my bug") as caught:
                run_jobs(users_function, [0], print, pool)
            assert "users_function" in [entry.name for entry in caught.traceback]
        with killing_after_the_first_batch(doomed):
            result = vs.simulate(MACHINE, STUDENTS, **REQUEST, scheduler=dask.address)
        assert doomed.wait(timeout=60) < 0
        with (
            killing_after_the_first_batch(dask.scheduler),
            pytest.raises(vs.ConvergenceError) as failure,
        ):
            vs.simulate(MACHINE, "hinge", trials=2000, scheduler=dask.address, store=store)
    assert "The workers stopped" in failure.value.result.details["notes"].to_csv()
    assert 0 < stored_trials(store) == vs.load(store).table["trials"].sum() < 2000
    expected = vs.simulate(MACHINE, STUDENTS, **REQUEST)
    assert_frame_equal(result.table, expected.table, check_exact=True)
    assert_frame_equal(result.details["trials"], expected.details["trials"], check_exact=True)


@pytest.mark.slow
def test_missing_workers_other_code_and_other_releases_are_named(tmp_path, monkeypatch):
    copy, store = tmp_path / "other" / "versionspace", tmp_path / "run.sqlite"
    shutil.copytree(Path(vs.__file__).parent, copy, ignore=shutil.ignore_patterns("*.nb?"))
    with (copy / "simulation" / "instances.py").open("a") as module:
        module.write("REVISION = -1\n")
    (older := tmp_path / "older.py").write_text(
        "import distributed.worker as worker\n"
        "found = worker.get_versions()\n"
        "found['packages']['distributed'] = '2020.1.0'\n"
        "def dask_setup(this): this.handlers['versions'] = lambda packages: found\n"
    )

    def assert_refused(words):
        with pytest.raises(vs.InputError, match=words):
            vs.simulate(MACHINE, "hebb", scheduler=dask.address, store=store)

    with Cluster(tmp_path) as dask:
        with monkeypatch.context() as patch:
            patch.setattr(cluster, "FIRST_WORKER_SECONDS", 0.3)
            assert_refused("no worker")
        dask.add_worker(imports_first=copy.parent)
        assert_refused(rf"A worker runs versionspace {vs.__version__} .* same commit")
        dask.add_worker("--preload", older)
        dask.wait_for_workers(2)
        assert_refused("The worker at .* distributed 2020.1.0")
    assert stored_trials(store) == 0


@pytest.mark.parametrize("listens", [False, True])
def test_a_scheduler_that_does_not_answer(tmp_path, monkeypatch, capfd, listens):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(vs.InputError, match="No Dask scheduler answers"):
            vs.simulate(MACHINE, "hebb", scheduler=address, store=tmp_path / "run.sqlite")
    assert not list(tmp_path.iterdir())
    assert not capfd.readouterr().err


@pytest.mark.parametrize("address", ["", "127.0.0.1", "tcp://127.0.0.1:port", "http://[", 8786])
def test_a_malformed_address(address):
    with pytest.raises(vs.InputError, match="not an address"):
        cluster.check_scheduler(address)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "find_spec", lambda name: None)
    with pytest.raises(vs.InputError, match=r"\.\[cluster\]"):
        cluster.check_scheduler("tcp://127.0.0.1:8786")
