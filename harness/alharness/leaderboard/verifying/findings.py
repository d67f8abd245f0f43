"""What `verify` found, and how it says so."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from alharness.analysis.settings import Setting
from alharness.leaderboard.verifying.agreement import Agreement
from alharness.notices import counted, printable
from alharness.render.formats import TABLE_FORMATS
from alharness.render.tables import TextTable, number_cell
from alharness.store.files import ArmRecords

Outcome = Literal["verified", "not verified", "failed"]


@dataclass(eq=False)
class Finding:
    """What `verify` found out about one arm."""

    runs: ArmRecords
    folder: Path
    """The results folder or leaderboard whose tables it is in."""
    is_entry: bool
    """Whether it lies in a leaderboard."""
    faults: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """The figures and verdicts that the replay would change."""
    obstacle: str | None = None
    """Why it could not be replayed."""
    agreement: Agreement = field(default_factory=Agreement)
    remarks: list[str] = field(default_factory=list)

    @property
    def outcome(self) -> Outcome:
        if self.faults or any(self.agreement.faults()):
            return "failed"
        is_open = self.obstacle or self.agreement.doubt or self.doubts
        return "not verified" if is_open else "verified"

    @property
    def reasons(self) -> list[str]:
        doubts = filter(None, (self.obstacle, self.agreement.doubt, *self.doubts))
        return [*self.faults, *self.agreement.faults(), *doubts][:3] + self.remarks


@dataclass
class Findings:
    arms: list[Finding] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """The faults in the files that belong to no single arm."""
    are_replayed: bool = False
    is_of_a_study: bool = False
    """Whether the arms are a study's, whose verdicts do not depend on the folder's others."""

    @property
    def all_pass(self) -> bool:
        return not self.faults and all(finding.outcome == "verified" for finding in self.arms)

    def render(self) -> str:
        parts = [*map(TABLE_FORMATS["table"], self._tables())]
        # Not wrapped, so that a path or command in them can be copied.
        parts.append("\n".join([*(f"Failed: {printable(f)}." for f in self.faults), self._tally()]))
        return "\n\n\n".join(parts)

    def _tables(self) -> Iterator[TextTable]:
        groups = defaultdict(list)
        for finding in (each for each in self.arms if self.are_replayed or each.faults):
            groups[Setting.of(finding.runs.arm).title].append(finding)
        for title, findings in groups.items():
            yield TextTable(
                title,
                ["arm", "scores replayed", "mean gap", "largest gap", "picks shared", "result"],
                list(map(_row, findings)),
                remarks=list(_remarks(findings)),
                text_columns=(0, 5),
            )

    def _tally(self) -> str:
        counts = Counter(finding.outcome for finding in self.arms)
        found = ", ".join(f"{counts[word]:,} {word}" for word in get_args(Outcome) if counts[word])
        if not self.are_replayed:
            found = found.replace("verified", "in order, but not replayed")
        files = f" {counted(len(self.faults), 'fault')} in the files." if self.faults else ""
        return f"{counted(len(self.arms), 'arm')}: {found or 'none verified'}.{files}"


def _row(finding: Finding) -> list[str]:
    agreement = finding.agreement
    scored = sum(bool(r.evaluations) for record in finding.runs.records for r in record.rounds)
    return [
        finding.runs.arm.label,
        f"{agreement.rounds_scored} of {scored}",
        number_cell(agreement.mean_gap, "+.4f"),
        number_cell(agreement.largest_gap, ".4f"),
        number_cell(agreement.mean_overlap, ".0%"),
        finding.outcome,
    ]


def _remarks(findings: list[Finding]) -> Iterator[str]:
    """Give each reason once, with the arms that it applies to."""
    arms = defaultdict(list)
    for finding in findings:
        for reason in finding.reasons:
            arms[reason].append(finding.runs.arm.label)
    for reason, labels in arms.items():
        subject = "Each arm" if len(labels) == len(findings) > 1 else ", ".join(labels)
        yield f"{subject}: {reason}."
