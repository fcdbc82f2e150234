"""Input past each stated limit is refused in a process that has little memory and little time."""

import os
import subprocess
import sys

import pytest

resource = pytest.importorskip("resource")

SETUP = """
import itertools, numpy as np, versionspace as vs
sphere, ising = vs.SphericalPerceptron(), vs.IsingPerceptron()
def table(rows, columns):
    counts = np.arange(rows, dtype=float)
    return np.broadcast_to(counts[:, None], (rows, columns)), counts % 2
def sparse_file(size):
    with open("large.csv", "w") as file:
        file.write("a,b\\n")
        file.truncate(size)
    return "large.csv"
"""

# Each call, and words of the cause that its message must give.
PAST_A_LIMIT = {
    "theory": {
        "vs.curve(sphere, alpha=1.0001e6)": "`alpha` is 1000100, out of range",
        "vs.curve(sphere, alpha='1:2:1000000000000')": "more than 100,000 points",
        "vs.curve(sphere, alpha=itertools.repeat(1))": "more than 100,000 points",
        "vs.curve(sphere, ['worst', 'gibbs'], alpha='1:2:50001')": "100,002 points",
        "vs.curve(sphere, 'worst', rsb=9)": "`rsb` is 9, out of range",
        "vs.curve(sphere, 'hinge', penalty=1.1e6)": "`penalty` is 1100000, out of range",
        "vs.curve(sphere, 'logistic', penalty=1e-30)": "too small to resolve",
        "vs.sweep(vs.curve, sphere, 'hinge', over={'penalty': [1, 1e-30]})": "too small to resolve",
        "vs.curve(vs.ParityMachine('1e999999999'))": "from 1 to 1,000,000",
        "vs.compare(sphere, vc_ratio=1e10)": "`vc_ratio` is 10000000000, out of range",
        "vs.profile(sphere, alpha='1:2:100000', overlap='0:1:100000')": "the limit is 100,000",
        "vs.profile(sphere, beta=2e6)": "`beta` is 2000000, out of range",
        "vs.landmarks(sphere, margin=2e6)": "`margin` is 2000000, out of range",
        "vs.load(sparse_file(2**30 + 1))": "over 1 GiB",
    },
    "simulation": {
        "vs.simulate(ising, 'gibbs', alpha=1, dimension=400)": "the limit is 1 hour",
        "vs.simulate(sphere, 'gibbs', alpha=2, dimension=10**6)": "GB of memory",
        "vs.simulate(sphere, 'hebb', alpha=1e6, dimension=10**4)": "GB of memory",
        "vs.simulate(sphere, 'hebb', alpha=1, trials=1_000_001)": "`trials` is 1000001, out of",
        "vs.simulate(sphere, 'worst', alpha=5, dimension=400, trials=500_000, workers=2)": "1 day",
        "vs.simulate(sphere, alpha='1:2:100000', dimension='10:1e6:100000')": "limit is 100,000",
        "vs.compare(ising, alpha='1:2:100000', dimension=400, simulated_alpha=1)": "is 1 hour",
    },
    "bounds": {
        "vs.bound(examples=10**12 + 1, test_set=True)": "`examples` is 1000000000001, out of",
        "vs.bound(examples=10, vc_dim=10**9 + 1)": "`vc_dim` is 1000000001, out of range",
        "vs.bound(examples=10, class_size='2^9^9^9')": "from 1 to 2^1e12",
        "vs.bound(examples=10, class_size='2^10000000000000')": "from 1 to 2^1e12",
        "vs.bound(examples='1e3:1e9:2000:log', vc_dim=10)": "these bounds is 1,000",
        "vs.bound(examples=10, test_set=True, delta=1e-301)": "`delta` is 1e-301, out of range",
        "vs.sample_size(target_error=0.1, features=10**10)": "`features` is 10000000000, out of",
        "vs.cover_count(10**9, 10**8)": "exceeds 2^100000",
    },
    "tables": {
        "vs.audit(*table(200_001, 1))": "at most 200,000 rows",
        "vs.audit(*table(100_000, 2000))": "50,000,000 cells",
        "vs.audit(*table(3001, 3001))": "at most 3,000",
        "vs.audit(*table(20, 2), permutations=100_001)": "`permutations` is 100001, out of range",
        "vs.measure(*table(200_001, 1))": "at most 200,000 rows",
        "vs.read_table(sparse_file(10**10))": "more than 400 MB",
    },
}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (1_200_000_000,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
@pytest.mark.parametrize("area", PAST_A_LIMIT)
def test_refused_at_once(area, tmp_path):
    attempts = (
        f"try: {call}\nexcept vs.InputError as error: print(error, flush=True)\n"
        for call in PAST_A_LIMIT[area]
    )
    done = subprocess.run(
        [sys.executable, "-c", SETUP + "".join(attempts)],
        cwd=tmp_path,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=cap,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    for message, cause in zip(done.stdout.splitlines(), PAST_A_LIMIT[area].values(), strict=True):
        assert cause in message
