"""Seeded tables that the audit's tests share."""

from unittest.mock import patch

import numpy as np
import pandas as pd

import versionspace as vs
from versionspace.auditing import validation, worst_gap


def gaussian(rows, features, *, noise=1.0, seed=0):
    """Labels that follow the first feature, blurred by ``noise``."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, features))
    return values, values[:, 0] + noise * rng.normal(size=rows) > 0


def subjects(count, repeats, features, *, seed=0):
    """Close repeats of each subject, whose label has nothing to do with the features."""
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(count), repeats)
    values = rng.normal(size=(count, features))[groups]
    values += 0.2 * rng.normal(size=values.shape)
    return values, rng.permutation(np.arange(count) % 2 == 0)[groups], groups


def clinic(rows=40):
    values, ill = gaussian(rows, 3)
    return pd.DataFrame(values, columns=["a", "b", "c"]).assign(status=np.where(ill, "ill", "well"))


def quick_audit(*table, **options):
    """With few shuffles, a short search for the worst gap, and the learning curve's two ends."""
    with patch.object(worst_gap, "_STEPS", 5), patch.object(validation, "_SHARES", [0.1, 1.0]):
        return vs.audit(*table, **{"permutations": 19, "repeats": 1, **options})


def figures(result):
    return result.table.set_index("name")["value"]


def verdict(result):
    return result.details["summary"]["text"][0]


def warnings_of(result):
    return " ".join(result.details["notes"].query("level == 'warning'")["text"])
