"""The students that know the Ising prior and the channel: the posterior's vote, and AMP.

Neither need be a perceptron. Their errors are then counted on fresh Gaussian inputs, the inputs to
which every other student's error refers.
"""

import math
from dataclasses import replace

import numpy as np

from versionspace.model.channels import LabelChannel
from versionspace.numerics.arrays import Floats
from versionspace.simulation.ising import plan
from versionspace.simulation.measure import outcome_of, signed_patterns, vote_train_error
from versionspace.simulation.message_passing import message_passing
from versionspace.simulation.mixing import NO_DRAWS
from versionspace.simulation.records import Instance, Outcome, Setting
from versionspace.simulation.sources import FRESH_EXAMPLES, TeacherSource, angles_between

_CELLS_AT_ONCE = 1 << 17
_FEWEST_VOTERS = 32

_VOTE = (
    "The Ising Bayes student is the vote of the posterior. Its errors are counted on "
    f"{FRESH_EXAMPLES:,} fresh Gaussian inputs. Its overlap is that of the posterior mean."
)


def bayes(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """The vote of the version space, or of the posterior if the labels are noisy."""
    channel = setting.problem.channel
    if plan.bayes_plan(setting).exact and (listed := _list_voters(setting, instance, rng)):
        voters, is_everyone = listed
        outcome = _vote(voters, np.ones(len(voters)), instance, channel)
        return outcome if is_everyone else replace(outcome, method="sampled")
    from versionspace.simulation.ising.tempering import Energy, sample

    energy = Energy.of_likelihood(channel, instance)
    guess = guess_means(setting, instance, channel, rng)
    draws = sample(energy, instance, plan.tempering_sweeps(setting), rng, guess)
    spacing = max(1, len(draws.students) // plan.VOTERS)
    voters = draws.students[::spacing].astype(float)
    # The chains' energy is capped and tabulated. These masses make up the difference.
    logs = _log_likelihoods(voters, instance, channel) + draws.energies.ravel()[::spacing]
    if not np.isfinite(logs.max()):
        return NO_DRAWS
    masses = np.exp(logs - logs.max())
    outcome = draws.judge(replace(_vote(voters, masses, instance, channel), method="sampled"))
    is_lopsided = masses.sum() ** 2 < _FEWEST_VOTERS * (masses @ masses)
    return replace(outcome, status="unmixed") if is_lopsided else outcome


def amp(setting: Setting, instance: Instance, rng: np.random.Generator) -> Outcome:
    """Approximate message passing, from no knowledge of the teacher. Its weights are the means."""
    channel, root = setting.problem.channel, math.sqrt(setting.dimension)

    def denoise(field: Floats, precision: float) -> tuple[Floats, float]:
        means = np.tanh(field)
        return means, 1 - float(np.mean(means**2))

    def could_be_the_teacher(means: Floats) -> bool:
        if np.abs(means).min() < 1 - 1e-9:
            return False
        plus = channel(instance.patterns @ np.sign(means) / root)
        return bool(np.all(np.where(instance.labels > 0, plus, 1 - plus) > 0))

    return message_passing(setting, instance, denoise, is_final=could_be_the_teacher)


def guess_means(
    setting: Setting, instance: Instance, channel: LabelChannel, rng: np.random.Generator
) -> Floats | None:
    """The weights' means under the likelihood of ``channel``, if AMP settles on any.

    They are only a start for chains, so the effort is the default.
    """
    believed = replace(setting, problem=replace(setting.problem, channel=channel), effort=1.0)
    found = amp(believed, instance, rng)
    return found.weights if found.status == "ok" else None


def _list_voters(
    setting: Setting, instance: Instance, rng: np.random.Generator
) -> tuple[Floats, bool] | None:
    """The version space, or a uniform sample of it; and whether it is the whole."""
    from versionspace.simulation.ising.branching import visit_consistent

    voters, tickets, seen = np.empty((0, setting.dimension)), np.empty(0), 0

    def draw_lots(students: Floats) -> None:
        nonlocal voters, tickets, seen
        tickets = np.concatenate([tickets, rng.random(len(students))])
        winners = np.argsort(tickets)[: plan.VOTERS]
        voters, tickets = np.concatenate([voters, students])[winners], tickets[winners]
        seen += len(students)

    is_complete = visit_consistent(signed_patterns(instance), plan.node_budget(setting), draw_lots)
    return (voters, seen == len(voters)) if is_complete else None


def _log_likelihoods(voters: Floats, instance: Instance, channel: LabelChannel) -> Floats:
    """An Ising teacher gives no label at a zero field: such patterns are drawn again."""
    logs = np.zeros(len(voters))
    for block in _blocks(len(instance.labels), len(voters)):
        fields = voters @ instance.patterns[block].T / math.sqrt(voters.shape[1])
        plus = channel(fields)
        with np.errstate(divide="ignore"):
            chances = np.where(instance.labels[block] > 0, plus, 1 - plus) * (fields != 0)
            logs += np.log(chances).sum(axis=1)
    return logs


def _vote(voters: Floats, masses: Floats, instance: Instance, channel: LabelChannel) -> Outcome:
    voters, copy_of = np.unique(voters[masses > 0], axis=0, return_inverse=True)
    shares = np.bincount(copy_of.ravel(), masses[masses > 0]) / masses.sum()
    scaled = voters.T / math.sqrt(voters.shape[1])
    # Flips scale every voter's lead alike.
    lean = np.sign if channel.flip_rate is not None else lambda u: channel(u) - 0.5

    def lead(patterns: Floats) -> Floats:
        blocks = _blocks(len(patterns), len(voters))
        leads = np.concatenate([lean(patterns[block] @ scaled) @ shares for block in blocks])
        return np.where(np.abs(leads) > 1e-12, leads, 0.0)

    source = TeacherSource(instance.teacher, channel, fresh=instance.source.fresh)
    figures, mean = source.count(lead), shares @ voters
    figures["train_error"] = vote_train_error(lead(instance.patterns), instance)
    figures["overlap"] = math.cos(angles_between(mean, instance.teacher)) if mean.any() else 0.0
    return outcome_of(figures, "exact", weights=mean, note=_VOTE)


def _blocks(rows: int, width: int) -> list[slice]:
    size = max(1, _CELLS_AT_ONCE // max(width, 1))
    return [slice(start, start + size) for start in range(0, rows, size)]
