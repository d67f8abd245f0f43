"""Decides which arms may share a table, and what that table calls their setting."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from alharness.records import Input, ProtocolSummary, digest
from alharness.store.files import ArmRecords


@dataclass(frozen=True)
class Setting:
    """What tables call a data set, a protocol and a model."""

    dataset: str
    protocol: str
    model: str


def by_setting(arms: Sequence[ArmRecords]) -> dict[Setting, list[ArmRecords]]:
    """Two data sets, protocols or model versions of one name get `#` and a fingerprint added.

    An edit to a metric's code makes another protocol. So does one to a file that a metric reads,
    and one to a file that a model reads makes another model.
    """
    everything = [runs.arm for runs in arms]
    redrawn = {arm.protocol.name for arm in everything if not arm.protocol.has_fixed_split}
    datasets = _told_apart([(arm.dataset.name, arm.dataset.fingerprint, "") for arm in everything])
    protocols = _told_apart(
        [
            (
                _protocol_name(arm.protocol, redrawn),
                digest([arm.protocol.fingerprint, arm.metrics, files])
                if arm.metrics
                else arm.protocol.fingerprint,
                "",
            )
            for arm, files in zip(everything, _edited_files(arms, "metric"), strict=True)
        ]
    )
    models = _told_apart(
        [
            (arm.model.label, digest([arm.model.fingerprint, arm.loop, *files]), protocol)
            for arm, protocol, files in zip(
                everything, protocols, _edited_files(arms, "model"), strict=True
            )
        ]
    )
    groups = defaultdict(list)
    for runs, *names in zip(arms, datasets, protocols, models, strict=True):
        groups[Setting(*names)].append(runs)
    return dict(groups)


def _edited_files(arms: Sequence[ArmRecords], owner: str) -> list[list[str]]:
    """For each arm, the digests of what this owner read, of the files that differ between arms."""

    def read_in(runs: ArmRecords) -> set[Input]:
        records = () if runs.file else runs.records  # A submission holds no inputs.
        inputs = {used for record in records for used in record.inputs}
        return {used for used in inputs if (used.type, used.owner) == ("file", owner)}

    read = list(map(read_in, arms))
    versions = Counter(used.name for used in set().union(*read))
    return [sorted(used.digest for used in each if versions[used.name] > 1) for each in read]


def _told_apart(named: Sequence[tuple[str, str, str]]) -> list[str]:
    """From each thing's name, its fingerprint, and the scope in which its name must be unique."""
    fingerprints = defaultdict(set)
    for name, fingerprint, scope in named:
        fingerprints[name, scope].add(fingerprint)
    return [
        name if len(fingerprints[name, scope]) == 1 else f"{name}#{fingerprint[:6]}"
        for name, fingerprint, scope in named
    ]


def _protocol_name(protocol: ProtocolSummary, redrawn: set[str]) -> str:
    if protocol.has_fixed_split and protocol.name in redrawn:
        return f"{protocol.name}{',' if ':' in protocol.name else ':'}split=fixed"
    return protocol.name
