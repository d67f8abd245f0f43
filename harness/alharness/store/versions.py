"""Decides which version of each arm the tables show, after a plugin's code has changed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from alharness.notices import counted, notice
from alharness.records import Arm, Component
from alharness.roles import ROLES, Role
from alharness.store.files import ArmRecords

SETTING_ROLES = [role for role, rules in ROLES.items() if not rules.is_compared]
"""The roles whose plugins each have tables of their own, as a model has."""


def shown(versions: Iterable[ArmRecords]) -> list[ArmRecords]:
    """Return the versions that tables show: one of each arm, unless its code is outdated."""
    current, _ = split_by_age(last_asked(versions))
    return current


def last_asked(versions: Iterable[ArmRecords]) -> list[ArmRecords]:
    """Keep each arm's version that was last asked for, or else the one with the most seeds."""
    in_order = sorted(versions, key=lambda runs: (runs.asked_at, len(runs.records)))
    return [runs for _, runs in sorted({slot_of(runs.arm): runs for runs in in_order}.items())]


def timed_on_one_machine(arms: Sequence[ArmRecords]) -> list[ArmRecords]:
    """Drop all times but those of the machine that timed the most arms, so that they compare."""
    places = Counter(runs.timing.place for runs in arms if runs.timing)
    usual = max(sorted(places), key=places.__getitem__, default=None)
    if others := places.total() - places[usual or ""]:
        notice(f"Left out: the times of {counted(others, 'arm')}, which are not from {usual}.")
    return [
        replace(runs, timing=None) if runs.timing and runs.timing.place != usual else runs
        for runs in arms
    ]


def slot_of(arm: Arm) -> tuple[str, ...]:
    """Return a key that all versions of an arm share, however its plugins' code has changed."""
    # An absent role has an empty label here, so that the tables without it come first.
    labels = [plugin.label if (plugin := getattr(arm, role)) else "" for role in SETTING_ROLES]
    return (*_data_and_protocol(arm), *labels, *arm.plugins.values())


def setting_plugin(arm: Arm, role: Role) -> Component:
    """Return the arm's plugin in this role, or the role's default if the arm goes without."""
    default = ROLES[role].default
    return getattr(arm, role) or Component(name=default, label=default)


def split_by_age(
    arms: Sequence[ArmRecords],
) -> tuple[list[ArmRecords], list[tuple[ArmRecords, str]]]:
    """Return the current arms, and each outdated one with the name of its changed plugin.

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
    """Return a key for the arm's table. Another version of a model or metric has another table."""
    plugins = [setting_plugin(arm, role) for role in SETTING_ROLES]
    versions = [part for plugin in plugins for part in (plugin.label, plugin.fingerprint)]
    versions += [arm.columns.get(role, "") for role in SETTING_ROLES]
    return (*_data_and_protocol(arm), *versions, str(arm.loop), *arm.metrics.values())


def _data_and_protocol(arm: Arm) -> tuple[str, ...]:
    return arm.dataset.name, arm.dataset.fingerprint, arm.protocol.name, arm.protocol.fingerprint


def _changed_plugin(arm: Arm, newer: Arm) -> str | None:
    """Name a plugin that both arms use, with any parameters, but with different code."""
    for role, old in arm.components.items():
        new = newer.components.get(role)
        # By its label, since a user may name two versions in order to compare them.
        name = old.label.partition(":")[0]
        if new is None or new.label.partition(":")[0] != name:
            continue
        if (
            (old.label == new.label and old.fingerprint != new.fingerprint)
            or _are_known_to_differ(old.declared_version, new.declared_version)
            or (old.label == new.label and arm.columns.get(role) != newer.columns.get(role))
            or _are_known_to_differ(arm.code.get(role), newer.code.get(role))
        ):
            return name
    return None


def _are_known_to_differ(one: str | None, other: str | None) -> bool:
    return one is not None and other is not None and one != other
