"""Writes the package of `alharness plugin new`, which works as it is and is ready to be edited."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from alharness.errors import UsageError
from alharness.registry.discovery import Registry
from alharness.roles import Kind

EXAMPLES: dict[str, tuple[Kind, str]] = {
    "sampler": ("sampler", "--sampler $name --sampler margin"),
    "first": ("sampler", "--protocol few-labels --first $name --first maxherding"),
    "augmenter": ("augmenter", "--augmenter $name --augmenter repeat"),
    "expander": ("augmenter", "--augmenter $name --augmenter self-training"),
    "model": ("model", "--model $name"),
    "labeller": ("labeller", "--assistant $name"),
    "dataset": ("dataset", "--dataset $name"),
}
"""By template, the kind of plugin that it is and the options of `bench` that try it."""


def scaffold(name: str, example: str, parent: Path) -> str:
    """Write the package into a new folder, and return what to do next."""
    kind, options = EXAMPLES[example]
    if not re.fullmatch(r"[a-zA-Z][a-zA-Z0-9]*([-_][a-zA-Z0-9]+)*", name):
        raise UsageError(f"A plugin's name is letters, digits and hyphens, such as my-{kind}.")
    if name in Registry().offers(kind):
        raise UsageError(f"There is a {kind} called {name} already. Choose another name.")
    folder = parent / name
    if folder.exists():
        raise UsageError(f"{folder} exists already.")
    words = re.split("[-_]", name)
    module = "_".join(["alharness", *words]).lower()
    class_words = words if words[-1] == kind else [*words, kind]
    values = {
        "name": name,
        "kind": kind,
        "module": module,
        "distribution": module.replace("_", "-"),
        "Class": "".join(word.capitalize() for word in class_words),
        "options": options.replace("$name", name),
    }

    def filled(template: str) -> str:
        text = (files(__name__) / "templates" / f"{template}.tmpl").read_text("utf-8")
        return Template(text).substitute(values)

    contents = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"src/{module}/__init__.py": example,
        f"tests/test_{module}.py": "test_first" if example == "first" else "test",
    }
    try:
        for path, template in contents.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(filled(template), "utf-8")
    except OSError as error:
        raise UsageError(f"{folder} cannot be written: {error.strerror}.") from error
    return filled("next").rstrip()
