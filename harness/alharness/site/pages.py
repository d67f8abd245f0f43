"""Fills the templates. Each page holds its own style and script, and may load nothing else."""

import base64
import hashlib
import math
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from alharness.notices import counted, listed, printable
from alharness.render import remarks
from alharness.render.tables import ceiling_cell, duration, number_cell, p_cell, sensitivity_cells
from alharness.site.chooser import saving_cell, time_cell

# Each shows its part of the view, and the curves go by what the filter has left.
_SCRIPTS = ("address.js", "chooser.js", "tables.js", "filtering.js", "curves.js", "pairs.js")


def render(template: str, **context: Any) -> bytes:
    return _environment().get_template(template).render(context).encode()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("alharness.site"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    style, script = _asset("style.css"), Markup().join(map(_asset, _SCRIPTS))
    environment.globals |= {
        "style": style,
        "script": script,
        "policy": (
            "default-src 'none'; img-src 'self' file: data:; "
            f"style-src {_hash(style)}; script-src {_hash(script)}"
        ),
        "ceiling_cell": ceiling_cell,
        "remarks": remarks,
        "saving_cell": saving_cell,
        "time_cell": time_cell,
        "sensitivity": sensitivity_cells,
    }
    environment.filters |= {"number": as_number, "p": p_cell, "counted": counted, "listed": listed}
    environment.filters |= {"duration": duration, "name_of_test": remarks.TEST_NAMES.get}
    environment.tests["nan"] = math.isnan
    return environment


def _shown(value: object) -> object:
    return printable(value) if type(value) is str else value


def as_number(value: float, form: str = ".3f") -> str:
    return number_cell(value, form).replace("-", "−")


def _asset(name: str) -> Markup:
    return Markup((files("alharness.site") / "templates" / name).read_text("utf-8"))


def _hash(code: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"
