"""One call of a public verb: its result, and the same as a command and as Python."""

import io
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import versionspace as vs
from versionspace.text import as_flag


class Upload(NamedTuple):
    name: str  # as the user knows it; never used as a path
    path: Path


@dataclass
class Call:
    """``over`` is a sweep's one number, and ``files`` has the "source" and perhaps its "labels"."""

    verb: str
    options: Mapping[str, Any]
    over: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, Upload] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.options = {k: v for k, v in self.options.items() if v not in (None, "", [])}

    def having(self, **options: Any) -> "Call":
        return replace(self, options={**self.options, **options})

    def table(self) -> pd.DataFrame:
        files: dict[str, Any] = {k: io.BytesIO(v.path.read_bytes()) for k, v in self.files.items()}
        for name, file in files.items():
            file.name = self.files[name].name
        return vs.read_table(**files, **self._split()[0])

    def result(self) -> Any:
        verb, options = getattr(vs, self.verb), self._split()[1] | {"on_failure": "flag"}
        if self.over:
            return vs.sweep(verb, over=self.over, **options)
        return verb(self.table(), **options) if self.files else verb(**options)

    def command(self) -> str:
        words = ["versionspace", self.verb.replace("_", "-")]
        sweeps = {"sweep": [f"{name}={values}" for name, values in self.over.items()]}
        for name, file in self.files.items():
            path = f"./{file.name}" if file.name.startswith("-") else file.name
            words += [path] if name == "source" else [as_flag(name), path]
        for name, value in {**self.options, **sweeps}.items():
            for item in value if isinstance(value, list) else [value]:
                is_switch = isinstance(item, bool)
                words += [as_flag(name, item)] if is_switch else [as_flag(name), str(item)]
        return shlex.join(words)

    def python(self) -> str:
        reading, own = self._split()
        if self.over:
            code = _written("sweep", f"vs.{self.verb}", over=self.over, **own)
        elif self.files:
            names = {name: file.name for name, file in self.files.items()}
            code = _written(self.verb, _written("read_table", **names, **reading), **own)
        else:
            code = _written(self.verb, **own)
        return f"import versionspace as vs\n\nresult = {code}"

    def _split(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The options of `read_table`, and those of the verb."""
        if not self.files:
            return {}, dict(self.options)
        from versionspace.verbs.table_request import split_options  # a curve need not wait for it

        return split_options(self.options)


def _written(function: str, *first: str, **options: Any) -> str:
    arguments = [*first, *(f"{name}={value!r}" for name, value in options.items())]
    return f"vs.{function}({', '.join(arguments)})"
