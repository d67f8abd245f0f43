"""`alharness report`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from alharness.cli import options
from alharness.notices import notice


@click.command()
@options.study_folder
@options.study
@click.option("--out", required=True, metavar="SITE", help="The folder for the pages.")
@options.test
@options.baseline
@options.metric
@click.option("--explain", is_flag=True, help="Add what explain says. It shows some of your texts.")
@options.recorded_arms
@options.jobs
@options.device
def report(
    folder: str | None,
    study: str | None,
    out: str,
    test: Any,
    baseline: str | None,
    metric: str | None,
    explain: bool,
    trusted: tuple[str, ...],
    **values: Any,
) -> None:
    """Make web pages of a results folder, with tables and figures for papers.

    The options after --explain serve it, and are those of the command explain.
    """
    from alharness.analysis.table import View
    from alharness.cli.replaying import Replaying
    from alharness.explaining.entry import explanation_of
    from alharness.explaining.evidence import Evidence
    from alharness.registry.discovery import Registry
    from alharness.site.folder import write_site
    from alharness.site.site import site_files

    replaying = Replaying(study, trusted, options.typed_by_user(values))
    results, view = replaying.results(folder), View(test, baseline, metric)
    evidence: Sequence[Evidence] = ()
    if explain:
        with replaying.study.machines.workers() as workers:
            evidence = explanation_of(results, replaying.rebuilder(), workers, view).evidence
    site = Path(out).expanduser()
    write_site(site, dict(site_files(Registry(), results.arms, view, evidence)))
    notice(f"Open {site / 'index.html'} in a browser.")
