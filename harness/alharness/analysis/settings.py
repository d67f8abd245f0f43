"""Decides which arms may share a table, and what that table calls their setting."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from alharness.records import Arm, DataOrigin, DataSummary, ProtocolSummary, digest
from alharness.roles import Role, is_absent
from alharness.store.files import ArmRecords
from alharness.store.versions import SETTING_ROLES, setting_plugin


@dataclass(frozen=True)
class Setting:
    """What all arms of a table share: a data set, a protocol and a model, by their names."""

    dataset: str
    protocol: str
    plugins: tuple[tuple[Role, str], ...]
    """The name of the plugin in each role that has tables of its own."""

    @classmethod
    def of(cls, arm: Arm) -> "Setting":
        """Return the arm's setting by plain names, which do not tell versions apart."""
        plugins = tuple((role, setting_plugin(arm, role).label) for role in SETTING_ROLES)
        return cls(arm.dataset.name, arm.protocol.name, plugins)

    @property
    def title(self) -> str:
        return f"{self.learner} on {self.dataset}, protocol {self.protocol}"

    @property
    def model(self) -> str:
        return dict(self.plugins)["model"]

    @property
    def besides_model(self) -> tuple[str, ...]:
        """Its other plugins, each as its role and name. An absent role is left out."""
        return tuple(
            f"{role} {name}"
            for role, name in self.plugins
            if role != "model" and not is_absent(role, name)
        )

    @property
    def learner(self) -> str:
        """The model and any other plugin of the setting, as titles name them."""
        return " with ".join([self.model, *self.besides_model])

    @property
    def columns(self) -> dict[str, str]:
        """The columns with which each DataFrame starts."""
        plugins = {str(role): name for role, name in self.plugins}
        return {"dataset": self.dataset, "protocol": self.protocol, **plugins}


def by_setting(arms: Sequence[ArmRecords]) -> dict[Setting, list[ArmRecords]]:
    """Group the arms that may share a table.

    Where two data sets, protocols or models have one name, each gets `#` and a fingerprint added.
    """
    datasets = _dataset_names([runs.arm.dataset for runs in arms])
    protocols = _protocol_names(arms)
    names = {role: _plugin_names(arms, role, protocols) for role in SETTING_ROLES}
    groups = defaultdict(list)
    for index, runs in enumerate(arms):
        plugins = tuple((role, names[role][index]) for role in SETTING_ROLES)
        groups[Setting(datasets[index], protocols[index], plugins)].append(runs)
    return dict(groups)


def _dataset_names(datasets: Sequence[DataSummary]) -> list[str]:
    """Name each data set. Where one file was read in several ways, its columns tell them apart."""
    readings: defaultdict[str, dict[str, DataOrigin]] = defaultdict(dict)
    for data in sorted(datasets, key=lambda data: len(_columns(data.origin or DataOrigin()))):
        readings[data.name][data.fingerprint] = data.origin or DataOrigin()

    def name(data: DataSummary) -> str:
        ways = {key: _columns(origin) for key, origin in readings[data.name].items()}
        own = [c for c in ways[data.fingerprint] if not all(c in way for way in ways.values())]
        return f"{data.name} ({', '.join(own)})" if own else data.name

    return _told_apart([(name(data), data.fingerprint, "") for data in datasets])


def _columns(origin: DataOrigin) -> list[str]:
    return list(filter(None, [*origin.text_columns, origin.label_column, origin.group_column]))


def _protocol_names(arms: Sequence[ArmRecords]) -> list[str]:
    """Name each arm's protocol. An edit to a metric's code or files makes another protocol."""
    redrawn = {runs.arm.protocol.name for runs in arms if not runs.arm.protocol.has_fixed_split}
    named = []
    for runs, files in zip(arms, _edited_files(arms, "metric"), strict=True):
        fingerprint = runs.arm.protocol.fingerprint
        if runs.arm.metrics:
            fingerprint = digest([fingerprint, runs.arm.metrics, files])
        named.append((_protocol_name(runs.arm.protocol, redrawn), fingerprint, ""))
    return _told_apart(named)


def _plugin_names(arms: Sequence[ArmRecords], role: Role, protocols: Sequence[str]) -> list[str]:
    """Name each arm's plugin in this role. An edit to a file that it reads makes another plugin."""
    named = []
    for runs, protocol, files in zip(arms, protocols, _edited_files(arms, role), strict=True):
        plugin = setting_plugin(runs.arm, role)
        columns = [runs.arm.columns[role]] if role in runs.arm.columns else []
        fingerprint = digest([plugin.fingerprint, runs.arm.loop, *files, *columns])
        is_named = not is_absent(role, plugin.label)
        named.append((plugin.label, fingerprint if is_named else "", protocol))
    return _told_apart(named)


def _edited_files(arms: Sequence[ArmRecords], owner: str) -> list[list[str]]:
    """Return, for each arm, the digests of the files that this role or metric read.

    Only the files that have more than one version among these arms are listed.
    """
    read = [{used for used in runs.files_read if used.owner == owner} for runs in arms]
    versions = Counter(used.name for used in set().union(*read))
    return [sorted(used.digest for used in each if versions[used.name] > 1) for each in read]


def _told_apart(named: Sequence[tuple[str, str, str]]) -> list[str]:
    """Add a fingerprint to each name that stands for several things.

    Each thing is given as its name, its fingerprint, and the scope in which the name must be
    unique.
    """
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
