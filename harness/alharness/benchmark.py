"""`alharness.bench`: plan, run what has no record yet, and store it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from alharness.data.split import Splitter
from alharness.errors import AlharnessError, UsageError, summarise
from alharness.notices import counted, notice
from alharness.records import Checkpoint, Record, Run
from alharness.registry.discovery import Registry
from alharness.store.files import ArmRecords
from alharness.store.folder import Store
from alharness.study.editions import in_current_edition
from alharness.study.options import Options, Study
from alharness.study.plan import PlannedArm, check_plugins, make_plan
from alharness.study.questions import Questions
from alharness.workers.dispatch import Event
from alharness.workers.local import Workers
from alharness.workers.playing import ask_for_gpu, play
from alharness.workers.progress import carry_out
from alharness.workers.task import Failure, Task

if TYPE_CHECKING:
    from alharness.results import Results


class RunsFailedError(AlharnessError):
    """Some runs failed. `results` holds those that did not."""

    def __init__(self, message: str, results: Results) -> None:
        super().__init__(message)
        self.results = results


def bench(study: str | Path | None = None, **options: Unpack[Options]) -> Results:
    """Run every combination of the choices, or else a study file, as `alharness bench` does.

    The options are the command's, and win over those in the file. A role such as `sampler` takes a
    name such as `"ee:alpha=0.5"`, a class, an object, a list of those, or a dictionary that names
    them. A `dataset` may also be a path or a DataFrame. `set` takes a dictionary that changes the
    protocol's keys, or a list of those, each of which gives a protocol.

    Raises `UsageError` before any run, and `RunsFailedError` after all have ended.
    """
    asked = Study.of(study, options)
    with asked.machines.workers() as workers:
        return Benchmark(asked).run(workers)


class Benchmark:
    """The runs of a study that have no record yet. The constructor checks, and writes nothing."""

    def __init__(self, study: Study) -> None:
        if study.out.is_file():
            raise UsageError(f"--out must name a folder, and {study.out} is a file.")
        self._registry = registry = Registry(study.plugins)
        self._store = store = Store(study.out)
        self._device = study.machines.device
        self._plan = make_plan(registry, study.grids)
        self._arms = [in_current_edition(arm, registry, store.inputs) for arm in self._plan.arms]
        self._records = {
            each.arm.key: {run.seed: record for run in each.runs if (record := store.record(run))}
            for each in self._arms
        }
        self._questions = Questions({each: self._records[each.arm.key] for each in self._arms})
        self._failures: dict[str, list[Run]] = {}

    def run(self, workers: Workers) -> Results:
        """Ask the labellers, have the workers make the missing runs, and store each as it comes."""
        unfinished = [each for each in self._arms if self._to_make(each)]
        if unfinished and self._device == "gpu":
            self._require_gpu(workers)
        check_plugins(unfinished)
        for line in self._plan.notices:
            notice(line)
        self._questions.ask()
        tasks = [self._task(each, run) for each in unfinished for run in self._to_make(each)]
        self._store.mark_asked((each.arm, each.seeds) for each in self._arms)
        notice(self._summary())
        for event in carry_out(tasks, workers):
            self._take_in(event)
        from alharness.results import Results  # Only now, so that no run waits for SciPy.

        results = Results(list(map(self._arm_records, self._arms)))
        if self._failures:
            raise RunsFailedError(self._failure_summary(), results)
        return results

    def describe(self) -> Iterator[str]:
        """Say what `run` would do, in a line for each arm."""
        for line in self._plan.notices:
            notice(line)
        for each in self._arms:
            protocol, runs = each.arm.protocol, len(self._to_make(each))
            budgets = each.setup.spending.budgets
            yield (
                f"{each.arm}: {counted(runs, 'run')} to make, with "
                f"{counted(len(budgets), 'score')} up to {protocol.spell(budgets[-1])}"
            )
        yield self._summary()
        yield from self._questions.describe()

    def _to_make(self, planned: PlannedArm) -> list[Run]:
        return [run for run in planned.runs if run.seed not in self._records[planned.arm.key]]

    def _summary(self) -> str:
        seeds, stored = [each.seeds for each in self._arms], sum(map(len, self._records.values()))
        each = f" × {counted(seeds[0], 'seed')}" if len(set(seeds)) == 1 else ""
        already = f", of which {stored:,} stored already" if stored else ""
        return f"{counted(len(seeds), 'arm')}{each}: {counted(sum(seeds), 'run')}{already}."

    def _task(self, planned: PlannedArm, run: Run) -> tuple[Task, Splitter]:
        work = partial(play, self._questions.setup_with_answers(planned), self._device)
        checkpoint = None if self._questions.has_new_answers(run) else self._store.checkpoint(run)
        task = Task.of(run, work, self._registry, checkpoint)
        may_use_gpu = hasattr(planned.setup.plugins["model"].build(), "missing_gpu")
        return replace(task, may_use_gpu=may_use_gpu), planned.splitter

    def _require_gpu(self, workers: Workers) -> None:
        questions = []
        for each in {each.arm.model.label: each for each in self._arms}.values():
            model = each.setup.plugins["model"]
            if hasattr(model.build(), "missing_gpu"):
                task = Task.of(each.runs[0], partial(ask_for_gpu, model), self._registry)
                questions.append((task, each.splitter))
            elif not hasattr(model.build(), "device"):
                self._plan.notices.append(f"The {model} does not use a GPU: it runs on the CPU.")
        for event in carry_out(questions, workers):
            if advice := getattr(event.outcome, "cause", event.outcome):
                model_name = event.task.run.arm.model.label
                raise UsageError(f"--device gpu was given, but {model_name} finds no GPU. {advice}")

    def _take_in(self, event: Event) -> None:
        run, outcome = event.task.run, event.outcome
        if isinstance(outcome, Record) and (changed := self._changed_input(outcome)):
            outcome = Failure(f"{changed} changed during the benchmark: run the command again.")
        if isinstance(outcome, Failure):
            self._store.save_log(run, f"{run}\n{outcome.cause}\n\n{outcome.traceback}")
            self._failures.setdefault(outcome.cause, []).append(run)
            return
        if isinstance(outcome, Checkpoint):
            self._store.save_checkpoint(run, outcome)
        else:
            self._store.save_record(outcome)
            self._records[run.arm.key][run.seed] = outcome
        for round_ in outcome.rounds[len(event.task.checkpoint.rounds) :]:
            for evaluation in round_.evaluations:
                scores = {"labels": round_.labels, "cost": round_.cost, **evaluation.scores}
                self._tell("alharness_round_finished", run=run, scores=scores)
        if (
            isinstance(outcome, Record)
            and self._registry.hooks.alharness_run_finished.get_hookimpls()
        ):
            self._tell("alharness_run_finished", record=outcome.model_copy(deep=True))

    def _changed_input(self, record: Record) -> str | None:
        """Name a file that changed between two runs of one arm, which must then not be mixed."""
        others = self._records[record.run.arm.key].values() if record.inputs else ()
        inputs = {used for each in (record, *others) for used in each.inputs}
        versions = Counter((used.owner, used.name) for used in inputs)
        return next((name for (_, name), count in versions.items() if count > 1), None)

    def _tell(self, hook: str, **arguments: object) -> None:
        try:
            getattr(self._registry.hooks, hook)(**arguments)
        except Exception as error:  # An observer's fault is no reason to lose a night's runs.
            notice(f"Warning: an observer failed in {hook}: {summarise(error)}")

    def _arm_records(self, planned: PlannedArm) -> ArmRecords:
        records = [record for _, record in sorted(self._records[planned.arm.key].items())]
        return ArmRecords(planned.arm, records, planned.seeds)

    def _failure_summary(self) -> str:
        failed, runs = sum(map(len, self._failures.values())), sum(a.seeds for a in self._arms)
        lines = [f"{counted(failed, 'run')} of {runs:,} failed."]
        for cause, which in self._failures.items():
            lines += [cause, *(f"  {run}: see {self._store.path(run, '.log')}" for run in which)]
        return "\n".join(lines)
