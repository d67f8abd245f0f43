"""Opens a file for labelling, in one command at a time."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from alharness.data.labels import SOURCE_COLUMN
from alharness.errors import UsageError
from alharness.labelling.journal import Journal
from alharness.labelling.session import Session
from alharness.labelling.sheets import take_back
from alharness.labelling.source import Source
from alharness.loop.learner import Strategy
from alharness.notices import counted, notice
from alharness.registry.choice import choose
from alharness.registry.discovery import Kind, Registry
from alharness.workers.devices import worker_environment


def strategy_for(registry: Registry, names: Mapping[Kind, str]) -> Strategy:
    os.environ.update(worker_environment("auto"))  # Here the models train in this process.
    choices = {kind: choose(registry, kind, name) for kind, name in names.items()}
    for choice in choices.values():
        choice.fetched()
    return Strategy(choices["sampler"], choices["augmenter"], choices["model"])


@contextmanager
def opened(
    source: Source, strategy: Strategy, classes: Sequence[str], seed: int
) -> Iterator[Session]:
    """A session that has every stored answer, those in batch files too."""
    with ExitStack() as held:
        _lock(held, source.beside("lock"))
        session = Session(source, Journal(source.beside("progress.jsonl"), seed), strategy, classes)
        notice(source.notice)
        if taken := take_back(session):
            notice(f"Took {counted(taken, 'answer')} from the batch files.")
        if session.orphans:
            notice(
                f"{counted(session.orphans, 'answer')} cannot be used: {source.path} no longer "
                "holds those texts, letter for letter. They count again if the texts come back."
            )
        if source.by_model:
            notice(
                f"{counted(source.by_model, 'label')} in {source.path} came from the model, so "
                f"they count as missing. Where you corrected one, set {SOURCE_COLUMN} to person."
            )
        yield session


def _lock(held: ExitStack, path: Path) -> None:
    try:
        held.enter_context(FileLock(path.with_name(f".{path.name}"), timeout=0))
    except Timeout:
        raise UsageError("Another alharness label has this file open.") from None
    except OSError as error:
        raise UsageError(
            f"Answers are saved beside the file, but {path.parent} cannot be written: "
            f"{error.strerror}. Copy the file to a folder of your own."
        ) from None
