"""`alharness verify`."""

from typing import Any

import click

from alharness.cli import options
from alharness.errors import UsageError


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1)
@options.study
@click.option("--all", "every_round", is_flag=True, help="Replay every round, not a sample.")
@click.option("--no-replay", is_flag=True, help="Check only the files, with no data or training.")
@options.recorded_arms
@options.jobs
@options.device
def verify(
    paths: tuple[str, ...],
    every_round: bool,
    no_replay: bool,
    study: str | None,
    trusted: tuple[str, ...],
    **values: Any,
) -> int:
    """Check a leaderboard or results folder, and replay its runs.

    PATH may also be a part of one. Nothing that a record names is installed or imported.
    The exit status is 0 only if every arm is verified.
    """
    from alharness.cli.replaying import Replaying
    from alharness.leaderboard.verifying.inspection import inspect_files
    from alharness.leaderboard.verifying.verify import Verifier

    if every_round and no_replay:
        raise UsageError("Give --all or --no-replay, not both.")
    if not paths and not study:
        raise UsageError("Name the folder to verify, or give --study.")
    replaying = Replaying(study, trusted, options.typed_by_user(values))
    findings = inspect_files(replaying.registry, paths or [replaying.study.out], replaying.plan)
    if not no_replay:
        with replaying.study.machines.workers() as workers:
            Verifier(replaying.rebuilder(), workers).verify(findings, every_round=every_round)
    click.echo(findings.render())
    return 0 if findings.all_pass else 1
