"""The rules for being in a leaderboard."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from alharness.analysis.settings import Setting, by_setting
from alharness.loop.learner import LOOP_VERSION
from alharness.records import Arm
from alharness.registry.discovery import Registry
from alharness.registry.parameters import spell
from alharness.store.files import ArmRecords
from alharness.study.protocol import Protocol, load_protocol, recorded_protocol


@lru_cache(maxsize=1)
def ranked_protocols(registry: Registry) -> dict[str, Protocol]:
    offered = {name: load_protocol(registry, name)[1] for name in registry.offers("protocol")}
    return {name: protocol for name, protocol in offered.items() if protocol.ranked}


def why_unranked(arm: Arm, ranked: dict[str, Protocol]) -> str | None:
    """Say why a leaderboard does not take this arm's protocol, or return None if it does."""
    name = arm.protocol.name.partition(":")[0]
    if name not in ranked:
        return f"the protocol {name} is not ranked (run with --protocol {' or '.join(ranked)})"
    for role, plugin in arm.components.items():
        if plugin.answers_are == "stored":
            return (
                f"no one else has the answers of its {role} {plugin.name}, so no one could replay "
                "it (publish them as a column of the data)"
            )
    ran = recorded_protocol(arm.protocol)
    if arm.loop < LOOP_VERSION:  # Then it was ranked with one split.
        ran = ran.model_copy(update={"split": ranked[name].split})
    if (arm.protocol.name, ran.fingerprint) != (name, ranked[name].fingerprint):
        return f"its protocol is a changed {name}"
    return None


def ranked_view(arm: Arm, ranked: dict[str, Protocol]) -> dict[str, object]:
    """Return the metrics, baseline and negligible difference that a leaderboard shows it with."""
    protocol, labels = ranked[arm.protocol.name], {}
    for role, choice in protocol.baseline:
        # Only here is a label more than the choice: it holds the parameters that the protocol sets.
        is_set = choice.partition(":")[0] in protocol.parameters_for(role)
        labels[role] = arm.protocol.baseline[role] if is_set else choice
    return {"metrics": protocol.metrics, "negligible": protocol.negligible, "baseline": labels}


def misnamed_plugins(arm: Arm) -> Iterator[str]:
    """Name each plugin that was relabelled in Python, and so could pose as another."""
    for role, plugin in arm.components.items():
        shown = {
            k: v
            for k, v in plugin.parameters.items()
            if re.search(f"[:,]{re.escape(k)}=", plugin.label)
        }
        if plugin.label != spell(plugin.name, shown):
            yield f"its {role} {plugin.name} goes by another name, {plugin.label}"


def plugins_in(runs: ArmRecords) -> list[tuple[str, str, str | None, str | None]]:
    """List the role, name, distribution and version of each plugin in any of the records."""
    used = (pair for record in runs.records for pair in record.run.arm.components.items())
    return list(dict.fromkeys((role, p.name, p.distribution, p.version) for role, p in used))


def split_tables(arms: Sequence[ArmRecords]) -> Iterator[str]:
    """Name each data set and model whose arms would fall into more than one table."""
    one_of_each = (group[0].arm for group in by_setting(arms).values())
    tables = Counter((Setting.of(arm), arm.protocol.has_fixed_split) for arm in one_of_each)
    for (setting, _), count in tables.items():
        if count > 1:
            yield (
                f"the runs of {setting.learner} on {setting.dataset}, {setting.protocol} differ in "
                "their data, metrics, model's version or loop"
            )


def seed_faults(runs: ArmRecords, at_least: int = 0) -> Iterator[str]:
    """Name missing and repeated seeds, by which someone could favour the lucky ones."""
    seeds = Counter(record.run.seed for record in runs.records)
    wanted = max(at_least, runs.seeds_asked, len(seeds))
    missing = [seed for seed in range(wanted) if seed not in seeds]
    if missing:
        shown = ", ".join(map(str, missing[:10])) + (", ..." if missing[10:] else "")
        yield f"it lacks {'seeds' if missing[1:] else 'seed'} {shown}"
    if repeated := [seed for seed, count in seeds.items() if count > 1]:
        yield f"it has seed {repeated[0]} more than once"
