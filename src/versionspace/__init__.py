"""How well does a learner generalize from p examples? Bounds, replica theory and simulation."""

from importlib import import_module
from typing import TYPE_CHECKING

from versionspace._version import __version__ as __version__

if TYPE_CHECKING:  # type checkers and editors cannot follow the table below
    from versionspace.display.plot import plot as plot
    from versionspace.display.report import report as report
    from versionspace.errors import ConvergenceError as ConvergenceError
    from versionspace.errors import InputError as InputError
    from versionspace.errors import VersionspaceWarning as VersionspaceWarning
    from versionspace.explorer.launch import explore as explore
    from versionspace.model.channels import Channel as Channel
    from versionspace.model.channels import Flips as Flips
    from versionspace.model.channels import Logit as Logit
    from versionspace.model.channels import Probit as Probit
    from versionspace.model.channels import RandomLabels as RandomLabels
    from versionspace.model.channels import Threshold as Threshold
    from versionspace.model.channels import Wedge as Wedge
    from versionspace.model.machines import CommitteeMachine as CommitteeMachine
    from versionspace.model.machines import IsingPerceptron as IsingPerceptron
    from versionspace.model.machines import ParityMachine as ParityMachine
    from versionspace.model.machines import SphericalPerceptron as SphericalPerceptron
    from versionspace.model.patterns import BinaryPatterns as BinaryPatterns
    from versionspace.model.patterns import Clusters as Clusters
    from versionspace.model.patterns import GaussianPatterns as GaussianPatterns
    from versionspace.model.patterns import RandomFeatures as RandomFeatures
    from versionspace.model.rules import Rule as Rule
    from versionspace.model.students import Penalized as Penalized
    from versionspace.papers.reproduce import reproduce as reproduce
    from versionspace.result import Result as Result
    from versionspace.storage.saved import load as load
    from versionspace.storage.saved import save as save
    from versionspace.verbs.audit import audit as audit
    from versionspace.verbs.bound import bound as bound
    from versionspace.verbs.compare import compare as compare
    from versionspace.verbs.counting import cover_count as cover_count
    from versionspace.verbs.counting import log_growth as log_growth
    from versionspace.verbs.counting import separable_probability as separable_probability
    from versionspace.verbs.curve import curve as curve
    from versionspace.verbs.landmarks import landmarks as landmarks
    from versionspace.verbs.measure import measure as measure
    from versionspace.verbs.profile import profile as profile
    from versionspace.verbs.read_table import read_table as read_table
    from versionspace.verbs.sample_size import sample_size as sample_size
    from versionspace.verbs.simulate import simulate as simulate
    from versionspace.verbs.sweep import sweep as sweep

# Loaded on first use, so that the command starts at once and `--help` imports no numerical library.
_MODULES = {
    "display.plot": ("plot",),
    "display.report": ("report",),
    "errors": ("ConvergenceError", "InputError", "VersionspaceWarning"),
    "explorer.launch": ("explore",),
    "model.channels": ("Channel", "Flips", "Logit", "Probit", "RandomLabels", "Threshold", "Wedge"),
    "model.machines": (
        "CommitteeMachine",
        "IsingPerceptron",
        "ParityMachine",
        "SphericalPerceptron",
    ),
    "model.patterns": ("BinaryPatterns", "Clusters", "GaussianPatterns", "RandomFeatures"),
    "model.rules": ("Rule",),
    "model.students": ("Penalized",),
    "papers.reproduce": ("reproduce",),
    "result": ("Result",),
    "storage.saved": ("load", "save"),
    "verbs.audit": ("audit",),
    "verbs.bound": ("bound",),
    "verbs.compare": ("compare",),
    "verbs.counting": ("cover_count", "log_growth", "separable_probability"),
    "verbs.curve": ("curve",),
    "verbs.landmarks": ("landmarks",),
    "verbs.measure": ("measure",),
    "verbs.profile": ("profile",),
    "verbs.read_table": ("read_table",),
    "verbs.sample_size": ("sample_size",),
    "verbs.simulate": ("simulate",),
    "verbs.sweep": ("sweep",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

if not TYPE_CHECKING:  # or type checkers would accept any misspelt name
    __all__ = sorted([*_HOMES, "__version__"])

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'versionspace' has no attribute {name!r}")
        return getattr(import_module(f"versionspace.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return list(__all__)
