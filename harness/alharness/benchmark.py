"""`alharness.bench`: plan, run what has no record yet, and store it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from alharness.errors import AlharnessError, UsageError, summarise
from alharness.notices import counted, notice
from alharness.progress import showing_progress
from alharness.records import Checkpoint, Record, Run
from alharness.registry.discovery import Registry
from alharness.results.store import ArmRecords, Store
from alharness.results.view import Results
from alharness.running.devices import Device
from alharness.running.dispatch import Assignment, dispatch
from alharness.running.machines import Machines
from alharness.running.plan import Plan, Request, make_plan
from alharness.running.protocol import DEFAULT
from alharness.running.simulation import Job
from alharness.running.task import Failure, Outcome, Task
from alharness.running.workers import Workers


class RunsFailedError(AlharnessError):
    """Some runs failed. `results` holds those that did not."""

    def __init__(self, message: str, results: Results) -> None:
        super().__init__(message)
        self.results = results


def bench(
    *,
    sampler: object = None,
    augmenter: object = None,
    model: object = None,
    policy: object = None,
    dataset: object = None,
    protocol: str | Path = DEFAULT,
    set: Mapping[str, object] | None = None,
    seeds: int | None = None,
    out: str | Path = "results",
    jobs: int | None = None,
    device: Device = "auto",
    plugin: str | Path | Iterable[str | Path] = (),
    baselines: bool = True,
    scheduler: str | None = None,
    generated: str | Path | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
) -> Results:
    """Run every combination of the choices, as `alharness bench` does.

    Each of the first five takes a name such as `"ee:alpha=0.5"`, a class, an object, a list of
    those, or a dictionary that names them. A data set may also be a path or a DataFrame.
    Raises `UsageError` before any run, and `RunsFailedError` after all have ended.
    """
    request = Request(
        sampler=sampler,
        augmenter=augmenter,
        model=model,
        policy=policy,
        dataset=dataset,
        protocol=protocol,
        overrides=set or {},
        seeds=seeds,
        baselines=baselines,
        generated=generated,
        text_column=text_column,
        label_column=label_column,
    )
    registry = Registry([plugin] if isinstance(plugin, str | Path) else plugin)
    machines = Machines(jobs, device, scheduler)
    with machines.workers() as workers:
        return Benchmark(registry, request, Store(out), device).run(workers)


class Benchmark:
    """Making one checks the request and finds what is stored; it changes nothing."""

    def __init__(self, registry: Registry, request: Request, store: Store, device: Device) -> None:
        if store.folder.is_file():
            raise UsageError(f"--out must name a folder, and {store.folder} is a file.")
        self.plan: Plan = make_plan(registry, request)
        self._registry = registry
        self._store = store
        self._device = device
        found = (store.record(job.run) for job, _ in self.plan.jobs)
        self._records = {store.path(record.run): record for record in found if record}
        self._failures: dict[str, list[Run]] = {}

    def _is_stored(self, run: Run) -> bool:
        return self._store.path(run) in self._records

    def run(self, workers: Workers) -> Results:
        assignments = [
            Assignment(job.run, self._task(job), split)
            for job, split in self.plan.jobs
            if not self._is_stored(job.run)
        ]
        if assignments:
            self._fetch()
        self._store.mark_asked(self.plan.arms, self.plan.seeds)
        notice(self._summary())
        if assignments:
            self._carry_out(assignments, workers)
        results = self._results()
        if self._failures:
            raise RunsFailedError(self._failure_summary(), results)
        return results

    def describe(self) -> Iterator[str]:
        """What `run` would do, a line per arm."""
        to_make = Counter(
            j.run.arm.identity for j, _ in self.plan.jobs if not self._is_stored(j.run)
        )
        for arm in self.plan.arms:
            budgets = arm.protocol.budgets
            yield (
                f"{arm}: {counted(to_make[arm.identity], 'run')} to make, with "
                f"{counted(len(budgets), 'score')} up to {arm.protocol.spell(budgets[-1])}"
            )
        yield self._summary()

    def _summary(self) -> str:
        plan = self.plan
        sizes = (counted(len(plan.arms), "arm"), counted(plan.seeds, "seed"))
        stored = f", of which {len(self._records):,} stored already" if self._records else ""
        return f"{' × '.join(sizes)}: {counted(len(plan.jobs), 'run')}{stored}."

    def _task(self, job: Job) -> Task:
        checkpoint = self._store.checkpoint(job.run)
        return Task.of(job, self._registry, self._device, checkpoint=checkpoint)

    def _fetch(self) -> None:
        for choice in self.plan.choices:
            knows_devices = hasattr(choice.fetched(), "device")
            if self._device == "gpu" and choice.kind == "model" and not knows_devices:
                notice(f"The {choice} does not use a GPU: it runs on the CPU.")

    def _carry_out(self, assignments: list[Assignment], workers: Workers) -> None:
        ended, played = 0, 0.0
        total = sum(1 - _share_done(each.run, each.task.checkpoint) for each in assignments)
        with showing_progress(len(assignments), total) as show:
            for event in dispatch(assignments, workers):
                run, outcome = event.run, event.outcome
                if isinstance(outcome, Failure):
                    self._store.save_log(run, f"{run}\n{outcome.cause}\n\n{outcome.traceback}")
                    self._failures.setdefault(outcome.cause, []).append(run)
                elif isinstance(outcome, Checkpoint | Record):
                    self._keep(run, outcome, len(event.before.rounds))
                ended += not isinstance(outcome, Checkpoint)
                played += _share_done(run, outcome) - _share_done(run, event.before)
                show(ended, played)

    def _keep(self, run: Run, outcome: Checkpoint | Record, rounds_before: int) -> None:
        if isinstance(outcome, Checkpoint):
            self._store.save_checkpoint(run, outcome)
        else:
            self._store.save_record(outcome)
            self._records[self._store.path(run)] = outcome
        for round_ in outcome.rounds[rounds_before:]:
            for evaluation in round_.evaluations:
                scores = {"labels": round_.labels, "cost": round_.cost, **evaluation.scores}
                self._tell("alharness_round_finished", run=run, scores=scores)
        if isinstance(outcome, Record):
            self._tell("alharness_run_finished", record=outcome.model_copy(deep=True))

    def _tell(self, hook: str, **arguments: object) -> None:
        try:
            getattr(self._registry.hooks, hook)(**arguments)
        except Exception as error:  # An observer's fault is no reason to lose a night's runs.
            notice(f"Warning: an observer failed in {hook}: {summarise(error)}")

    def _results(self) -> Results:
        by_arm: dict[str, list[Record]] = {arm.identity: [] for arm in self.plan.arms}
        for record in sorted(self._records.values(), key=lambda record: record.run.seed):
            by_arm[record.run.arm.identity].append(record)
        return Results([ArmRecords(a, by_arm[a.identity], self.plan.seeds) for a in self.plan.arms])

    def _failure_summary(self) -> str:
        failed = sum(map(len, self._failures.values()))
        lines = [f"{counted(failed, 'run')} of {len(self.plan.jobs):,} failed."]
        for cause, runs in self._failures.items():
            lines += [cause, *(f"  {run}: see {self._store.path(run, '.log')}" for run in runs)]
        return "\n".join(lines)


def _share_done(run: Run, outcome: Outcome) -> float:
    if not isinstance(outcome, Checkpoint):
        return 1
    return outcome.rounds[-1].cost / run.arm.protocol.budgets[-1] if outcome.rounds else 0
