"""Opens a file for labelling, with its stored answers and choices, for one command at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from alharness.errors import UsageError
from alharness.labelling.assistant import assistant_answers, suggestions_among
from alharness.labelling.choices import (
    Consent,
    as_options,
    plugins_for,
    registry_for,
    with_full_paths,
)
from alharness.labelling.classes import expected_classes, settle_classes
from alharness.labelling.entries import Choices, Opened
from alharness.labelling.journal import Journal
from alharness.labelling.session import Session
from alharness.labelling.sheets import read_sheets
from alharness.labelling.source import Source, beside, mode_for
from alharness.labelling.trainer import Trainer
from alharness.loop.learner import Plugins
from alharness.loop.ledger import Pool
from alharness.notices import counted, notice
from alharness.study.checks import check_can_start, check_classes

_MOST_LISTED = 20


@dataclass(frozen=True)
class LabelOptions:
    """The options that one call of `label` was given."""

    given: Mapping[str, object] = field(default_factory=dict)
    """The fields of `Choices` that this call sets. The others stay as they were stored."""
    results: Path | None = None
    """The folder of a benchmark, whose best arm supplies the plugins that are not given."""
    classes: Sequence[str] = ()
    renames: Sequence[tuple[str, str]] = ()
    seed: int | None = None
    writes: bool = True
    only_predicts: bool = False
    """Whether the call only predicts, so that the texts need no check that the model reads them."""
    agree: Callable[[], bool] | None = None
    """Asks the user whether an assistant may be sent the texts, once the cost has been shown."""


@contextmanager
def opened(file: Path, call: LabelOptions) -> Iterator[tuple[Session, Trainer]]:
    """Yield a session with every stored answer, those in sheets too, and a trainer for it."""
    with ExitStack() as held:
        if call.writes:
            _lock(held, beside(file, "lock"))
        journal = Journal(beside(file, "progress.jsonl"), mode_for(file) if call.writes else None)
        given = with_full_paths(call.given)
        consent = Consent(file, given)
        choices, plugins = _choose(file, journal.choices, given, call.results, consent)
        expected = expected_classes(journal, call.classes, call.renames)
        source = Source(
            file,
            choices.text_column,
            choices.label_column,
            expected,
            is_from_format_2=journal.began_before_format_3,
        )
        notice(source.notice)
        _settle_seed(journal, call.seed)
        settle_classes(source, journal, call.classes, call.renames)
        pool = Pool(np.arange(len(source.texts)), source.texts, journal.classes)
        check_classes(plugins["augmenter"], journal.classes)
        is_checked = journal.purposes and _text_checks_depend_on(choices) == _text_checks_depend_on(
            journal.choices
        )
        if not is_checked and not call.only_predicts:
            plugins["model"].check_texts(source.texts)
            plugins["augmenter"].check_texts(source.texts)
        session, answers = Session(source, journal), None
        if assistant := plugins.get("assistant"):
            is_given = "assistant" in given
            answers = assistant_answers(session, assistant, is_given=is_given, agree=call.agree)
            pool = replace(pool, suggestions=suggestions_among(session, answers))
        if choices != journal.choices:
            if "first" in plugins:
                check_can_start(plugins["first"], pool)
            journal.append(choices)
        if call.writes:
            consent.remember()
            notice(f"Remembered for {file}: {as_options(choices)}")
        read_sheets(session)
        for label, name in sorted(session.reused.items()):
            notice(f"In {file}, {label!r} still means the class that is now called {name!r}.")
        for line in _unused_answers(session):
            notice(line)
        yield session, Trainer(plugins, pool, journal.seed, choices.start, answers)


def _choose(
    file: Path, before: Choices, given: dict[str, object], results: Path | None, consent: Consent
) -> tuple[Choices, Plugins]:
    choices = Choices.model_validate(dict(before) | given)
    registry = registry_for(choices, consent)
    if results:
        from alharness.labelling.winner import winning_choices

        winner = winning_choices(results, file, registry, given)
        choices = Choices.model_validate(dict(before) | winner | given)
    return choices, plugins_for(registry, choices, consent)


def _text_checks_depend_on(choices: Choices) -> tuple[object, ...]:
    """Return the choices that decide whether the plugins can read the texts."""
    return choices.model, choices.augmenter, choices.text_column


def _settle_seed(journal: Journal, seed: int | None) -> None:
    if seed is not None and seed != journal.seed:
        if journal.purposes:
            raise UsageError(f"The checks were drawn with --seed {journal.seed}, which must stay.")
        journal.append(Opened(seed=seed))


def _unused_answers(session: Session) -> Iterator[str]:
    journal, file = session.journal, session.source.path
    if orphans := len(journal.answers.keys() - session.position_of.keys()):
        yield (
            f"{counted(orphans, 'answer')} cannot be used: {file} no longer holds those texts, "
            "letter for letter. They count again if the texts come back."
        )
    answered = session.answered.items()
    if overruled := sum(session.own_labels.get(key, label) != label for key, label in answered):
        yield f"For {counted(overruled, 'answer')}, {file} now has another label, which counts."
    if disputed := [key for key in session.pending if key in journal.disputes]:
        yield f"Answers disagree on {counted(len(disputed), 'text')}, to be asked again:"
        for key in disputed[:_MOST_LISTED]:
            sides = journal.disputes[key].items()
            votes = (f"{label} in {sheet or 'the terminal'}" for sheet, label in sides if label)
            yield f"  {session.text(key)[:60]!r}: {', '.join(votes)}"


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
