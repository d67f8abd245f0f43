"""Brings what older formats stored into today's form. Nothing else knows of them."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from alharness.records import FORMAT, digest

READ_AS_THEY_ARE = (2, FORMAT)
"""Format 3 only adds keys, whose defaults say what format 2 meant."""
LOOSE_SUBMISSION = "submission.json"
"""In format 1 a submission was this file, and its records lay beside it."""
_EXTRAS = {
    "albert": "transformers",
    "sentence": "transformers",
    "mda": "chinese",
    "skactiveml": "skactiveml",
}
"""The extra that each built-in plugin needs, which format 1 did not store."""


def migrated(content: dict[str, Any]) -> dict[str, Any]:
    """Return the content of a file of any earlier format, as today's format has it."""
    if content["format"] == 1:
        with suppress(KeyError, TypeError):  # Validation names what is missing.
            _migrate_arm(content.get("run", content)["arm"])
    return content | {"format": FORMAT}


def files_of(submission: Path) -> list[Path]:
    """Return all the files that make up a submission."""
    loose = submission.parent.glob("seed-*.json") if submission.name == LOOSE_SUBMISSION else ()
    return [submission, *loose]


def _migrate_arm(arm: dict[str, Any]) -> None:
    """Update an arm of format 1, whose seeds all shared one split. Its folder keeps its name."""
    protocol = arm["protocol"]
    plugins = [arm[role] for role in ("model", "sampler", "augmenter", "policy")]
    for plugin in plugins:
        if plugin["name"] in _EXTRAS:
            plugin["extras"] = [_EXTRAS[plugin["name"]]]
    arm["augmenter"]["is_placebo"] = arm["augmenter"]["name"] in ("none", "repeat")
    arm["edition"] = digest(
        [
            *((part["name"], part["fingerprint"]) for part in (arm["dataset"], protocol)),
            *((plugin["label"], plugin["fingerprint"]) for plugin in plugins),
            protocol["baseline"],
            arm["loop"],
        ]
    )
    is_untouched = protocol["fingerprint"] == digest(protocol["settings"])
    protocol["settings"]["split"] = "fixed"
    if is_untouched:
        protocol["fingerprint"] = digest(protocol["settings"])
