"""Replays the arms whose files are in order."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from alharness.notices import counted, notice
from alharness.progress import showing_progress
from alharness.records import Record
from alharness.running.devices import Device
from alharness.running.dispatch import Assignment, dispatch
from alharness.running.replay import Replayed, Script
from alharness.running.task import Failure, Task
from alharness.running.workers import Workers
from alharness.verifying.agreement import Agreement
from alharness.verifying.books import book_faults
from alharness.verifying.findings import Finding, Findings
from alharness.verifying.rebuild import MissingError, Rebuilder, Rebuilt
from alharness.verifying.sample import everything, sample
from alharness.verifying.tolerances import Tolerance


@dataclass
class Verifier:
    rebuilder: Rebuilder
    workers: Workers
    device: Device = "auto"
    rng: np.random.Generator = field(default_factory=np.random.default_rng)
    """Unseeded, so that whoever submits cannot know which rounds are looked at."""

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

    def _prepare(self, finding: Finding) -> Rebuilt | None:
        """The arm, if it is fit to be replayed."""
        arm = finding.runs.arm
        try:
            finding.faults += book_faults(finding.runs, self.rebuilder.stage(arm))
            rebuilt = None if finding.faults else self.rebuilder.rebuild(arm)
        except MissingError as error:
            finding.obstacle = str(error)
            return None
        if rebuilt:
            (finding.faults if finding.is_entry else finding.remarks).extend(rebuilt.other_names)
            finding.remarks += rebuilt.other_releases
        return rebuilt

    def _replay(
        self, ready: dict[Finding, Rebuilt], choose: Callable[[list[Record]], dict[int, Script]]
    ) -> None:
        assignments, owners = [], {}
        for finding, rebuilt in ready.items():
            arm = rebuilt.arm
            tolerance = Tolerance.of(is_network=rebuilt.is_network, test_texts=arm.dataset.test)
            finding.agreement = Agreement(arm.protocol.metrics[0], tolerance)
            finding.obstacle = None
            for seed, script in choose(finding.runs.records).items():
                job = rebuilt.job(seed)
                task = Task.of(job, self.rebuilder.registry, self.device, script=script)
                assignments.append(Assignment(job.run, task, rebuilt.stage.split))
                owners[id(job.run)] = finding  # Two paths may hold equal runs.
        if not assignments:
            return
        with showing_progress(len(assignments), len(assignments)) as show:
            for ended, event in enumerate(dispatch(assignments, self.workers), 1):
                finding, outcome = owners[id(event.run)], event.outcome
                if isinstance(outcome, Replayed):
                    finding.agreement.add(event.run.seed, outcome)
                elif isinstance(outcome, Failure):
                    finding.obstacle = f"its replay failed ({outcome.cause})"
                show(ended, ended)
