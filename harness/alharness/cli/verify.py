"""`alharness verify`."""

from typing import Any

import click

from alharness.cli import options
from alharness.errors import UsageError


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--all", "every_round", is_flag=True, help="Replay every round, not a sample.")
@click.option("--no-replay", is_flag=True, help="Check only the files, with no data or training.")
@options.supplies
@options.jobs
@options.device
def verify(
    paths: tuple[str, ...],
    every_round: bool,
    no_replay: bool,
    plugins: tuple[str, ...],
    jobs: int | None,
    device: Any,
    **supplies: Any,
) -> int:
    """Check a leaderboard or results folder, and replay its runs.

    PATH may also be a part of one. Nothing that a record names is installed or imported.
    The exit status is 0 only if every arm is verified.
    """
    from alharness.leaderboard.verifying.inspection import inspect_files
    from alharness.leaderboard.verifying.verify import Verifier
    from alharness.study.rebuild import Rebuilder, Supplies, registry_for
    from alharness.workers.machines import Machines

    if every_round and no_replay:
        raise UsageError("Give --all or --no-replay, not both.")
    registry = registry_for(plugins)
    findings = inspect_files(registry, paths)
    if not no_replay:
        with Machines(jobs, device).workers() as workers:
            verifier = Verifier(Rebuilder(registry, Supplies(**supplies)), workers)
            verifier.verify(findings, every_round=every_round)
    click.echo(findings.render())
    return 0 if findings.all_pass else 1
