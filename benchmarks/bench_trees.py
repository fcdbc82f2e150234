"""The tree machines

Curves are timed in a new process, so they include the building of their tables. A search's share is
a mean over instances. The consistent error varies by 4% among them, so it takes more trials.
"""

import time
from collections.abc import Iterator

import versionspace as vs
from benchmarks.harness import Figure, fresh_seconds, peak_megabytes

SETUP = """
import versionspace as vs

vs.curve(vs.SphericalPerceptron(), alpha=1)  # loads the libraries
"""
SEARCHES = (("worst-consistent", 0.95, 32), ("worst", 0.9, 5))  # student, target, trials


def figures(unit: float) -> Iterator[Figure]:
    yield from typical_curves(unit)
    yield from worst_curves(unit)
    yield from searches(unit)


def worst_curves(unit: float) -> Iterator[Figure]:
    code = "vs.curve('{}:{}', 'worst,worst-consistent', alpha='0.1:100:40:log')".format
    for name, sizes in {"parity": (2, 3, 10, 100), "committee": (3, 5, 9, 101)}.items():
        for hidden in sizes:
            work = f"40 points of both worst students, {name}, K = {hidden}"
            took = fresh_seconds(SETUP, code(name, hidden), repeats=1) / unit
            yield Figure(work, took, "B", at_most=3 if hidden <= 3 else 10)
        memory = peak_megabytes(SETUP + code(name, sizes[-1]))
        yield Figure(f"The same, {name}, K = {sizes[-1]}, peak memory", memory, "MB", at_most=500)


def searches(unit: float) -> Iterator[Figure]:
    machine = vs.ParityMachine(2)
    vs.simulate(machine, "worst", alpha=1, dimension=4, trials=1, workers=1)  # compiles
    for student, target, trials in SEARCHES:
        start = time.process_time()
        found = vs.simulate(machine, student, alpha=10, dimension=200, trials=trials, workers=1)
        took = (time.process_time() - start) / trials / unit
        theory = vs.curve(machine, student, alpha=10).table["gap"].item()
        share, error = (found.table[name].item() / theory for name in ("gap", "gap_se"))
        work = f"Search for {student}, parity, K = 2, alpha = 10, N = 200"
        yield Figure(work, share, "of the theory", at_least=target)
        yield Figure(f"{work}, standard error of {trials} trials", error, "of the theory")
        yield Figure(f"{work}, one trial", took, "B", at_most=10)


def typical_curves(unit: float) -> Iterator[Figure]:
    for hidden in ("1", "2", "3", "1000", "1e6", "inf"):
        code = f"vs.curve(vs.ParityMachine('{hidden}'), alpha='5:1e6:100:log', branch='metastable')"
        work = f"100 points of the parity machine, K = {hidden}"
        yield Figure(work, fresh_seconds(SETUP, code) / unit, "B", at_most=1 / 5)
    for hidden, target, repeats in [(5, 2, 3), (7, None, 3), (9, 1.5, 3), (101, None, 1)]:
        code = f"vs.curve(vs.CommitteeMachine({hidden}), 'gibbs,bayes', alpha='1e-3:1e6:100:log')"
        work = f"100 points of the committee, gibbs and bayes, K = {hidden}"
        yield Figure(work, fresh_seconds(SETUP, code, repeats) / unit, "B", at_most=target)
    memory = peak_megabytes(f"{SETUP}vs.curve(vs.ParityMachine(3), alpha='4:1e6:10000:log')")
    yield Figure("10,000 points of the parity machine, peak memory", memory, "MB", at_most=300)
