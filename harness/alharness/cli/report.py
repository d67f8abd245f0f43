"""`alharness report`."""

from pathlib import Path
from typing import Any

import click

from alharness.cli import options
from alharness.cli.explain import explained
from alharness.notices import notice


@click.command()
@options.folder
@click.option("--out", required=True, metavar="SITE", help="The folder for the pages.")
@options.test
@options.baseline
@options.metric
@click.option("--explain", is_flag=True, help="Add what explain says. It shows some of your texts.")
@options.supplies
@options.jobs
@options.device
def report(
    folder: str,
    out: str,
    test: Any,
    baseline: str | None,
    metric: str | None,
    explain: bool,
    plugins: tuple[str, ...],
    jobs: int | None,
    device: Any,
    **supplies: Any,
) -> None:
    """Make web pages of a results folder, with tables and figures for papers.

    The options after --explain serve it, and are those of the command explain.
    """
    from alharness.analysis.contests import View
    from alharness.registry.discovery import Registry
    from alharness.site.folder import write_site
    from alharness.site.site import site_files
    from alharness.store.folder import Store

    site, view = Path(out).expanduser(), View(test, baseline, metric)
    evidence = explained(folder, view, plugins, supplies, jobs, device).evidence if explain else ()
    write_site(site, dict(site_files(Registry(), Store(folder), view, evidence)))
    notice(f"Open {site / 'index.html'} in a browser.")
