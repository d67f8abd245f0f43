"""Finds the arms that ran with older code of a plugin than others in their table."""

from collections import defaultdict
from collections.abc import Sequence

from alharness.records import Arm
from alharness.store.files import ArmRecords


def split_by_age(
    arms: Sequence[ArmRecords],
) -> tuple[list[ArmRecords], list[tuple[ArmRecords, str]]]:
    """The current arms, and each outdated one with the name of the plugin that has changed.

    The code that was last asked for is the current one, so undoing an edit brings its arms back.
    """
    tables: defaultdict[tuple[str, ...], list[ArmRecords]] = defaultdict(list)
    changed: dict[str, str] = {}
    for runs in sorted(arms, key=lambda runs: runs.asked_at, reverse=True):
        current = tables[_table_of(runs.arm)]
        newer = (each.arm for each in current if each.asked_at > runs.asked_at)
        if plugin := next(filter(None, (_changed_plugin(runs.arm, arm) for arm in newer)), None):
            changed[runs.arm.key] = plugin
        else:
            current.append(runs)
    return (
        [runs for runs in arms if runs.arm.key not in changed],
        [(runs, changed[runs.arm.key]) for runs in arms if runs.arm.key in changed],
    )


def _table_of(arm: Arm) -> tuple[str, ...]:
    """Another version of a data set, a protocol, a metric or a model has a table of its own."""
    return (
        *(arm.dataset.name, arm.dataset.fingerprint, arm.protocol.name, arm.protocol.fingerprint),
        *(arm.model.label, arm.model.fingerprint, str(arm.loop), *arm.metrics.values()),
    )


def _changed_plugin(arm: Arm, newer: Arm) -> str | None:
    """The name of a plugin that both arms use, with any parameters, but with different code."""
    for role, old in arm.components.items():
        new = newer.components.get(role)
        # By its label, since a user may name two versions in order to compare them.
        name = old.label.partition(":")[0]
        if new is None or new.label.partition(":")[0] != name:
            continue
        if (
            (old.label == new.label and old.fingerprint != new.fingerprint)
            or _are_known_to_differ(old.declared_version, new.declared_version)
            or _are_known_to_differ(arm.code.get(role), newer.code.get(role))
        ):
            return name
    return None


def _are_known_to_differ(one: str | None, other: str | None) -> bool:
    return one is not None and other is not None and one != other
