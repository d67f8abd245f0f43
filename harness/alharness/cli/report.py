"""`alharness report`."""

from pathlib import Path
from typing import Any

import click

from alharness.cli import options
from alharness.notices import notice


@click.command()
@options.folder
@click.option("--out", required=True, metavar="SITE", help="The folder for the pages.")
@options.test
@options.baseline
@options.metric
def report(folder: str, out: str, **view: Any) -> None:
    """Make web pages of a results folder, with tables and figures for papers."""
    from alharness.registry.discovery import Registry
    from alharness.reporting.folder import write_site
    from alharness.reporting.site import site_files
    from alharness.results.contests import View
    from alharness.results.store import Store

    site = Path(out).expanduser()
    write_site(site, dict(site_files(Registry(), Store(folder), View(**view))))
    notice(f"Open {site / 'index.html'} in a browser.")
