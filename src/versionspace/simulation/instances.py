"""Random streams, and the teacher and examples drawn from them."""

import hashlib
import json
import math

import numpy as np

from versionspace.model.patterns import Clusters, Correlated, GaussianPatterns, RandomFeatures
from versionspace.model.priors import Prior
from versionspace.numerics.arrays import Floats
from versionspace.simulation.covariance import Covariance, covariance_of
from versionspace.simulation.records import Instance, Setting
from versionspace.simulation.selection import SelectedSource, draw_probe
from versionspace.simulation.sources import (
    ClusterSource,
    ExampleSource,
    FeatureSource,
    TeacherSource,
    TreeSource,
    entries,
    unit,
)

# Raise this with any change to the law of what is drawn, so that a store never mixes the two.
REVISION = 1


def stream(setting: Setting, seed: int, trial: int, purpose: str) -> np.random.Generator:
    """A generator that depends on nothing else, such as the worker or the other rows."""
    return named_stream([*setting.stream_name(seed), trial, purpose])


def named_stream(name: list[object]) -> np.random.Generator:
    """The generator that is seeded by the hash of ``name``."""
    digest = hashlib.sha256(json.dumps(name, sort_keys=True).encode()).digest()
    return np.random.Generator(np.random.PCG64(int.from_bytes(digest, "big")))


def draw_instance(setting: Setting, seed: int, trial: int) -> Instance:
    """The teacher and examples of one trial, which do not depend on the student."""
    rng = stream(setting, seed, trial, "instance")
    source = draw_source(setting, rng)
    patterns, labels = source.examples(setting.examples, rng)
    return Instance(source.teacher, patterns, labels, source.seeded_from(rng))


def draw_source(setting: Setting, rng: np.random.Generator) -> ExampleSource:
    """The teacher of one trial, as the law of its examples."""
    machine, size, prior = setting.machine, setting.dimension, setting.problem.teacher
    patterns, channel = setting.problem.patterns, setting.problem.channel
    if isinstance(patterns, RandomFeatures):
        assert setting.inputs is not None
        projections = unit(rng.standard_normal((size, setting.inputs)))
        hidden = unit(prior.weights(setting.inputs, rng))
        return FeatureSource(patterns, projections, hidden, channel)
    if isinstance(patterns, Clusters):
        covariance, direction = _draw_signal(patterns, prior, size, rng)
        length = patterns.separation / 2 / np.linalg.norm(covariance.white_patterns(direction))
        return ClusterSource(length * direction, covariance, patterns.positive, channel)
    if isinstance(patterns, GaussianPatterns) and patterns.is_structured:
        covariance, direction = _draw_signal(patterns, prior, size, rng)
        teacher = direction * math.sqrt(size)
        return TeacherSource(teacher, channel, covariance, patterns.visible)
    teacher, binary = _draw_teacher(setting, rng), patterns.family == "binary"
    if (selection := setting.problem.selection) and setting.problem.keeps_a_share:
        probe = draw_probe(teacher, selection, rng)
        return SelectedSource(teacher, channel, selection=selection, probe=probe)
    if machine.units == 1:
        return TeacherSource(teacher, channel, binary=binary)
    return TreeSource(machine, teacher, channel, binary)


def _draw_teacher(setting: Setting, rng: np.random.Generator) -> Floats:
    """Weights from the teacher's prior, with a mean square of 1 in each hidden unit."""
    units = int(setting.machine.units)
    shape = (units, setting.dimension // units)
    teacher = setting.problem.teacher.weights(setting.dimension, rng).reshape(shape)
    teacher *= math.sqrt(shape[1]) / np.linalg.norm(teacher, axis=1, keepdims=True)
    return teacher.ravel()


def _draw_signal(
    patterns: Correlated, prior: Prior, dimension: int, rng: np.random.Generator
) -> tuple[Covariance, Floats]:
    """The covariance, and the direction of the teacher or of the clusters' centres.

    A real matrix gets normal components along its eigenvectors: at alignment 0, a uniformly random
    direction. A bare spectrum stands for the theory's limit, and gets only random signs, since
    otherwise a few strong directions would decide a trial and shift the mean error.
    """
    covariance = covariance_of(patterns, dimension)
    if prior.family != "spherical":
        return covariance, unit(prior.weights(dimension, rng))
    components = entries(rng, (dimension,), binary=covariance.axes is None)
    return covariance, unit(covariance.from_axes(components * covariance.signal))
