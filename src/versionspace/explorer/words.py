"""The page's plain words for options and their values. Any other goes by its own name."""

from versionspace.text import respelt

LABELS = {
    "machine": "Network",
    "teacher": "Teacher's weights",
    "hidden": "Hidden units",
    "patterns": "Inputs",
    "per": "Count examples per",
    "channel": "Teacher's labels",
    "selection": "Examples kept",
    "student": "Students",
    "series": "Bounds",
    "tuning": "Choice of penalty",
    "rate": "Learning rate",
    "rsb": "Steps of symmetry breaking",
    "vc_ratio": "VC dimension per weight",
    "sweep": "Along the axis",
    "alpha": "Examples (alpha)",
    "alpha_from": "Smallest alpha",
    "alpha_to": "Largest alpha",
    "xscale": "Horizontal scale",
    "yscale": "Vertical scale",
    "dimension": "Weights in a simulation (N)",
    "class": "What was fitted",
    "vc_dim": "VC dimension",
    "class_size": "Rules in the class",
    "compression_size": "Examples that rebuild the rule",
    "kl": "Divergence from the prior",
    "chance": "Error of guessing",
    "delta": "Chance that a bound fails",
    "target_error": "Error to certify",
    "labels": "Sample sheet",
    "label": "Column to predict",
    "groups": "Subjects",
    "groups_from": "Subjects from the sample names",
    "label_from": "Classes from the sample names",
    "independent": "Rows are no replicates",
    "select": "Features to select",
    "permutations": "Shuffles in the test",
    "transpose": "Each sample is",
    "header": "First row has names",
    "skip_rows": "Lines above the table",
    "id": "Column of sample names",
    "missing": "Codes for a gap",
    "details": "Table (CSV)",  # the download, which has every row
}
VALUES = {
    "machine": {"spherical": "perceptron", "ising": "perceptron with weights ±1"},
    "teacher": {"spherical": "real numbers", "ising": "+1 or -1", "sparse": "mostly zero"},
    "patterns": {"gaussian": "Gaussian", "binary": "+1 or -1", "clusters": "two clusters"},
    "covariance": {"isotropic": "none", "ar1": "between neighbours"},
    "per": {"weight": "weight of the student", "input": "input of the teacher"},
    "channel": {
        "flips": "right, or flipped at random",
        "probit": "noisy near the boundary",
        "logit": "drawn from a logistic model",
        "threshold": "with a threshold",
        "wedge": "reversed near the boundary",
        "random": "coin tosses",
    },
    "selection": {"": "all", "hard": "the hardest", "easy": "the easiest"},
    "tuning": {"": "as given", "best": "the best at each point"},
    "rsb": {"": "all that the theory has", "0": "none (RS)", "1": "one (1RSB)", "2": "two"},
    "question": {"bound": "What error is certified?", "sample_size": "How many examples?"},
    "class": {
        "test_set": "any rule, on a test set",
        "features": "a linear rule",
        "vc_dim": "a known VC dimension",
        "class_size": "a finite class",
        "compression_size": "a rule from few examples",
        "kl": "a PAC-Bayes posterior",
    },
    "transpose": {"no": "a row of the file", "yes": "a column of the file"},
    "transform": {"": "none"},
    "below_limit": {"half": "half the limit", "sqrt2": "the limit over √2"},
}


def label_of(name: str) -> str:
    return LABELS.get(name, name.replace("_", " ").capitalize())


def value_words(name: str, value: str) -> str:
    usual = {"": "automatic", "log": "logarithmic", "inf": "infinitely many"}
    return (usual | VALUES.get(name, {})).get(value, value.replace("-", " "))


def as_labels(text: str) -> str:
    """A sentence, with each option named as its control is."""
    return respelt(text, lambda name, is_on: f"“{label_of(name)}{'' if is_on else ': no'}”")
