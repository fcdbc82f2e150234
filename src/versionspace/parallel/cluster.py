"""The workers of a Dask scheduler."""

import functools
import logging
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.parallel.jobs import Pool

CONNECT_SECONDS = 5.0
FIRST_WORKER_SECONDS = 30.0

_RECOUNT_SECONDS = 2.0
_DASK_LOGGERS = ("distributed", "distributed.client", "tornado.application", "asyncio")


def check_scheduler(address: object) -> str:
    """The address of a scheduler, checked without connecting to it."""
    if find_spec("distributed") is None:
        raise InputError(
            "`scheduler` needs Dask, which is not installed. Install the cluster extra: "
            "pip install '.[cluster]' in a clone of versionspace."
        )
    try:
        parts = urlsplit(f"tcp://{address}" if "://" not in str(address) else str(address))
        well_formed = bool(parts.hostname and parts.port) and parts.scheme in ("tcp", "tls", "ucx")
    except ValueError:
        well_formed = False
    if not (isinstance(address, str) and well_formed):
        raise InputError(
            f"`scheduler` is {quoted(address)}, not an address. Give the one that the Dask "
            "scheduler printed when it started, such as tcp://127.0.0.1:8786."
        )
    return address


@contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
    """A scheduler's workers. Leaving the block drops this run's jobs, and leaves the cluster up."""
    import distributed  # noqa: F401 - sets its loggers' levels, so it must come first

    with _dask_silenced():
        client = _connect(address)
        try:
            try:
                client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
            except OSError:  # TimeoutError is one
                raise InputError(
                    f"The scheduler at {address} had no worker for {FIRST_WORKER_SECONDS:g} "
                    f"seconds. Start one (dask worker {address}) with the scheduler's release of "
                    "Dask, and run again."
                ) from None
            _check_releases(client.get_versions())

            @functools.lru_cache(1)
            def threads(period: float) -> int:  # workers come and go, so ask once in each period
                if client.status != "running":
                    raise ConnectionError("the scheduler no longer answers")
                return max(1, sum(client.nthreads(callback_timeout=60).values()))

            # Pure jobs are shared by hash between clients: one run could cancel another's.
            executor = client.get_executor(pure=False)
            yield Pool(executor, lambda: threads(time.monotonic() // _RECOUNT_SECONDS))
        finally:
            with suppress(OSError):
                client.close(timeout=CONNECT_SECONDS)


def _connect(address: str) -> Any:
    import asyncio

    from distributed import Client, Security, rpc

    async def greet() -> None:  # a client's timeout does not cover a port that stays silent
        async with rpc(address, connection_args=Security().get_connection_args("client")) as other:
            identity = await asyncio.wait_for(other.identity(), CONNECT_SECONDS)
        if identity["type"] != "Scheduler":
            raise ConnectionError(f"that is a {identity['type']}")

    try:
        with ThreadPoolExecutor(1) as thread:  # a notebook's own thread has a loop already
            thread.submit(asyncio.run, greet()).result()
        return Client(address, set_as_default=False)
    except Exception as error:  # what a wrong address raises depends on what listens there
        raise InputError(
            f"No Dask scheduler answers at {address} ({quoted(error) or 'timed out'}). "
            "Start one (dask scheduler), or correct `scheduler`."
        ) from None


def _check_releases(versions: Mapping[str, Any]) -> None:
    """Refuse mixed releases, which hang or kill the workers. Dask's own check only warns."""

    def releases(part: Mapping[str, Any]) -> str:
        found = part["packages"]
        python = ".".join(found["python"].split(".")[:2])
        return f"dask {found['dask']} and distributed {found['distributed']} on Python {python}"

    workers = {f"The worker at {where}": part for where, part in versions["workers"].items()}
    for who, part in {"The scheduler": versions["scheduler"], **workers}.items():
        if releases(part) != releases(versions["client"]):
            raise InputError(
                f"{who} has {releases(part)}, but this machine has {releases(versions['client'])}. "
                "Dask cannot mix releases: install the same ones everywhere, and restart the "
                "scheduler and the workers."
            )


@contextmanager
def _dask_silenced() -> Iterator[None]:
    """Mute Dask, which logs a traceback for each failure that it also raises."""
    loggers = [logging.getLogger(name) for name in _DASK_LOGGERS]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
