import os

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("MPLBACKEND", "Agg")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # xdist reads the groups in its own hook
def pytest_collection_modifyitems(items):
    """Keep a file's quick tests, or a machine's, on one worker: they share curves and kernels."""
    for item in items:
        if not item.get_closest_marker("slow"):
            is_machine = item.path.parents[1].name == "simulation"
            group = item.path.parent if is_machine else item.path
            item.add_marker(pytest.mark.xdist_group("-".join(group.parts[-2:])))
