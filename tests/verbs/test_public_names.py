import ast
from pathlib import Path

import versionspace as vs


def test_type_checkers_are_shown_the_names_that_load_on_first_use():
    tree = ast.parse(Path(vs.__file__).read_text(encoding="utf-8"))
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    shown = {name.asname: node.module for node in imports for name in node.names if name.asname}
    assert sorted(shown) == vs.__all__ == dir(vs)
    del shown["__version__"]
    assert shown == {name: getattr(vs, name).__module__ for name in shown}
