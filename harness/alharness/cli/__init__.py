"""The `alharness` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import io
import sys

import click

from alharness.cli.augment import augment
from alharness.cli.bench import bench
from alharness.cli.data import data
from alharness.cli.explain import explain
from alharness.cli.export import export
from alharness.cli.forecast import forecast
from alharness.cli.label import label
from alharness.cli.leaderboard import leaderboard
from alharness.cli.list import list_plugins
from alharness.cli.plugin import plugin
from alharness.cli.report import report
from alharness.cli.submit import submit
from alharness.cli.time import time
from alharness.cli.verify import verify
from alharness.errors import AlharnessError, UsageError
from alharness.notices import notice

INTERRUPTED = 130


@click.group(
    commands=[
        bench,
        data,
        leaderboard,
        explain,
        forecast,
        export,
        time,
        report,
        submit,
        verify,
        list_plugins,
        augment,
        label,
        plugin,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="alharness")
def alharness() -> None:
    """Find out which way of choosing and augmenting examples gives the better text classifier
    for the same labelling budget, and whether the difference is real.

    Start with: alharness bench --sampler margin
    """


def main() -> None:
    """Run a command, and turn each expected error into its message and exit status."""
    # Searching the libraries for cycles, as they load and at exit, takes a third of their import.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        sys.exit(alharness.main(prog_name="alharness", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        notice(f"Error: {' '.join(error.format_message().split())}")
        sys.exit(error.exit_code)
    except AlharnessError as error:
        for line in f"Error: {error}".split("\n"):
            notice(line)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except (MemoryError, ImportError) as error:
        # Under a limit on memory, a library may be what no longer fits.
        if isinstance(error, ImportError) and "failed to map segment" not in str(error):
            raise
        notice("Error: The data do not fit in the memory that this command may use.")
        sys.exit(1)
    except click.Abort:
        notice("Stopped. What is finished is stored: run the same command again to go on.")
        sys.exit(INTERRUPTED)
