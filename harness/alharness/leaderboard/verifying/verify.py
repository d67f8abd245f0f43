"""Replays the arms whose files are in order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from alharness.data.split import remembered_split
from alharness.errors import MissingError
from alharness.leaderboard.verifying.agreement import Agreement
from alharness.leaderboard.verifying.answers import answer_faults
from alharness.leaderboard.verifying.conclusions import check_conclusions
from alharness.leaderboard.verifying.findings import Finding, Findings
from alharness.leaderboard.verifying.replay import (
    Script,
    everything,
    is_network,
    replay_run,
    sample,
)
from alharness.leaderboard.verifying.spending import spending_faults
from alharness.leaderboard.verifying.tolerances import Tolerance
from alharness.notices import counted, notice
from alharness.records import Record, Run
from alharness.study.rebuild import Rebuilder, Rebuilt, check_loop
from alharness.workers.local import Workers
from alharness.workers.progress import carry_out
from alharness.workers.task import Failure, Task


@dataclass
class Verifier:
    rebuilder: Rebuilder
    workers: Workers
    rng: np.random.Generator = field(default_factory=np.random.default_rng)
    """Samples the rounds. It is unseeded, so that a submitter cannot know which are replayed."""

    def verify(self, findings: Findings, *, every_round: bool) -> None:
        """Take up what the inspection of the files found, and add to it."""
        findings.are_replayed = True
        sound = [finding for finding in findings.arms if not finding.faults]
        ready = {finding: rebuilt for finding in sound if (rebuilt := self._prepare(finding))}
        if not every_round:
            self._replay(ready, lambda records: sample(records, self.rng))
            # Skipping rounds misleads a plugin that keeps state, and a sample can be unlucky.
            ready = {f: ready[f] for f in ready if f.obstacle or not f.agreement.is_close}
            if ready:
                notice(f"The sample differs for {counted(len(ready), 'arm')}: replaying in full.")
        self._replay(ready, everything)
        check_conclusions(findings)

    def _prepare(self, finding: Finding) -> Rebuilt | None:
        """Rebuild the arm from its records, or note why it cannot be replayed and return None."""
        arm = finding.runs.arm
        try:
            check_loop(arm)  # Another version may have drawn other splits.
            finding.faults += spending_faults(finding.runs, self.rebuilder.prepared(arm))
            rebuilt = None if finding.faults else self.rebuilder.rebuild(arm, finding.runs.records)
        except MissingError as error:
            finding.obstacle = str(error)
            return None
        if rebuilt:
            (finding.faults if finding.is_entry else finding.remarks).extend(rebuilt.other_names)
            finding.faults += answer_faults(rebuilt, finding.runs.records)
        return rebuilt

    def _replay(
        self, ready: dict[Finding, Rebuilt], choose: Callable[[Sequence[Record]], dict[int, Script]]
    ) -> None:
        tasks, owners = [], {}
        for finding, rebuilt in ready.items():
            arm = rebuilt.arm
            test = remembered_split(rebuilt.splitter, 0).test  # Class sizes hardly vary by seed.
            tolerance = Tolerance.of(is_network=is_network(rebuilt.setup), test_labels=test.labels)
            finding.agreement = Agreement(arm.protocol.metrics[0], tolerance, arm.first is not None)
            finding.obstacle = None
            for seed, script in choose(finding.runs.records).items():
                work = partial(replay_run, rebuilt.setup, script)
                task = Task.of(Run(arm=arm, seed=seed), work, self.rebuilder.registry)
                tasks.append((task, rebuilt.splitter))
                owners[task.name] = finding
        for event in carry_out(tasks, self.workers):
            finding = owners[event.task.name]
            if isinstance(event.outcome, Failure):
                finding.obstacle = f"its replay failed ({event.outcome.cause})"
            else:
                finding.agreement.add(event.task.run.seed, event.outcome)
