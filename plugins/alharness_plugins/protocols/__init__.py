"""The standard protocols."""

from pathlib import Path

import alharness


@alharness.hookimpl
def alharness_protocols() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}
