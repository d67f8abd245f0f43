"""`alharness time`."""

from typing import Any

import click

from alharness.cli import options
from alharness.notices import printable


@click.command()
@options.study_folder
@options.study
@click.option("--machine", metavar="NAME", help="What pages call this machine. [its system]")
@click.option(
    "--device",
    type=click.Choice(["cpu", "gpu"]),
    default="cpu",
    help="Where networks train. [cpu]",
)
@click.option("--replace", is_flag=True, help="Time all arms anew, in place of the stored times.")
@options.recorded_arms
def time(
    folder: str | None,
    study: str | None,
    machine: str | None,
    device: Any,
    replace: bool,
    trusted: tuple[str, ...],
    **values: Any,
) -> None:
    """Measure how long each arm takes from a cold start, for reports.

    It plays one seed of each arm again, alone and with nothing cached, and finds the data as
    verify does. Arms that have a time are not timed again.
    """
    from alharness.cli.replaying import Replaying
    from alharness.timing.measure import this_machine, time_arms

    replaying = Replaying(study, trusted, options.typed_by_user(values))
    store, arms = replaying.store(folder), replaying.results(folder).arms
    machine = machine or this_machine()
    for line in time_arms(store, arms, replaying.rebuilder(), machine, device, replace=replace):
        click.echo(printable(line))
