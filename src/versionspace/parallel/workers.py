"""The user's choice among local processes, a scheduler and an executor of their own."""

from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Literal

from versionspace.checks import quoted
from versionspace.errors import InputError
from versionspace.parallel.cluster import check_scheduler, cluster_pool
from versionspace.parallel.jobs import Pool
from versionspace.parallel.local import local_pool, process_count

_EXECUTOR_WORKERS = 64  # assumed of an executor whose size is not given


@dataclass(frozen=True)
class Workers:
    """Where jobs are to run. With nothing set, the work decides: see `run_adaptively`."""

    count: int | None = None
    scheduler: str | None = None
    executor: Executor | None = None

    @classmethod
    def checked(
        cls, workers: int | Literal["all"] | None, scheduler: object, executor: object
    ) -> "Workers":
        """The value of the three options, checked without starting or connecting to anything."""
        count = None if workers is None else process_count(workers)
        if scheduler is not None and (executor is not None or workers is not None):
            raise InputError(
                f"`scheduler` and `{'workers' if executor is None else 'executor'}` both say "
                "where the trials run. Give one of them."
            )
        if not isinstance(executor, Executor | None):
            raise InputError(
                f"`executor` is {quoted(executor)}, not a concurrent.futures.Executor. "
                "For a Dask client, pass client.get_executor()."
            )
        return cls(count, None if scheduler is None else check_scheduler(scheduler), executor)

    @property
    def is_remote(self) -> bool:
        return self.scheduler is not None or self.executor is not None

    @property
    def is_automatic(self) -> bool:
        return self.count is None and not self.is_remote

    def open(self, jobs: int) -> AbstractContextManager[Pool | None]:
        """The pool for that many jobs; None if they start in this process."""
        if not jobs:
            return nullcontext()
        if self.scheduler is not None:
            return cluster_pool(self.scheduler)
        if self.executor is not None:
            return nullcontext(Pool(self.executor, lambda: self.count or _EXECUTOR_WORKERS))
        return local_pool(min(self.count or 1, jobs))
