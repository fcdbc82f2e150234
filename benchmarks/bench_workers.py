"""Running trials: workers, the store and the driver's memory."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import versionspace as vs
from benchmarks.harness import Figure, peak_megabytes, seconds

LONG_RUN_SECONDS = 75
REQUEST = {"alpha": 2, "dimension": 200}


def wall_seconds(trials: int, **options: object) -> float:
    """The whole call, with the start and the end of its workers."""

    def work() -> None:
        vs.simulate(vs.SphericalPerceptron(), "gibbs", **REQUEST, trials=trials, **options)

    return seconds(work, repeats=1, clock=time.perf_counter)


def driver_megabytes(trials: int) -> float:
    """Each trial has 160 kB of weights, which nobody asked for."""
    request = f"'hebb', alpha=1e-4, dimension=20_000, trials={trials}, workers=1"
    return peak_megabytes(
        f"import versionspace as vs\nvs.simulate(vs.SphericalPerceptron(), {request})"
    )


def figures(unit: float) -> Iterator[Figure]:
    wall_seconds(1)  # compiles the kernels
    trials = round(LONG_RUN_SECONDS * 20 / wall_seconds(20, workers=1))
    # By turns and twice, since a shared machine's speed drifts for minutes at a time.
    rounds = [[wall_seconds(trials, workers=count) for count in (1, 2, None)] for _ in range(2)]
    alone, two, default = map(min, zip(*rounds, strict=True))
    run = f"a run of about {LONG_RUN_SECONDS} s (gibbs, N = 200, alpha = 2)"
    for who, took in (("Two workers", two), ("The default, with two cores,", default)):
        yield Figure(f"{who} on {run}", alone / took, "times one worker", at_least=1.8)
    with tempfile.TemporaryDirectory() as folder:
        stored = wall_seconds(trials // 10, workers=1, store=Path(folder) / "run.sqlite")
    ratio = stored / wall_seconds(trials // 10, workers=1)
    yield Figure("Time of such trials with a store", ratio, "times without")
    yield Figure(
        "The driver's peak memory over 3,000 trials of N = 20,000",
        driver_megabytes(3000) / driver_megabytes(300),
        "times that over 300",
        at_most=1.1,
    )
