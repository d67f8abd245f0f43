"""Deals the next texts out to several people, and has the texts on which they are tied decided."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import islice

from alharness.errors import UsageError, suggest
from alharness.labelling.entries import Released
from alharness.labelling.people import name_of, same_person, shown
from alharness.labelling.review import Doubt
from alharness.labelling.session import Session
from alharness.labelling.sheets import Hand, adopt_older_sheets, write_review
from alharness.labelling.terminal import review_in_terminal
from alharness.labelling.trainer import Trainer, ask
from alharness.labelling.votes import UNNAMED
from alharness.notices import counted, notice

ONE_IN_COMMON_PER = 10


def deal(session: Session, trainer: Trainer, n: int, names: Sequence[str]) -> list[Hand]:
    """Choose `n` texts for each person, or as many as are left. No names mean one plain sheet."""
    if not names:
        if len(session.pending) < n:
            ask(session, trainer, n - len(session.pending))
        return [Hand(UNNAMED, session.pending[:n])]
    people = _people(session, names)
    adopt_older_sheets(session)
    n = min(n, len(session.source.keys))
    # A trial with stand-ins shows how many new texts it takes, so that they are picked at once.
    stand_ins = [str(number) for number in range(n * len(people))]
    trial = _hands(session, n, people, _free(session) + stand_ins)
    if missing := len(_texts_in(trial).intersection(stand_ins)):
        ask(session, trainer, missing)
    free = _free(session)
    if any(len(hand.keys) < n for hand in _hands(session, n, people, free)):
        n = _even_share(session, n, people, free)
    return _hands(session, n, people, free)


def release(session: Session, names: Sequence[str]) -> None:
    """Stop waiting for these people, so that the texts which they have left open go to others."""
    journal = session.journal
    people = [same_person(name, journal.handed_to) for name in names]
    for person in people:
        if person not in journal.handed_to:
            hint = suggest(person, journal.people)
            raise UsageError(f"Nobody called {person!r} has been given a sheet. {hint}")
    for person in people:
        freed = counted(len(session.open_with(person)), "open text")
        journal.append(Released(person=person))
        notice(f"Released {freed} of {shown(person)}. Answers that still come back will count.")


def review_ties(session: Session, sheet_size: int | None) -> str:
    """Have the user decide the ties, in the terminal or in a sheet, and say what came of it.

    The model's guess is not shown, since a tie may be one of the checks that measure it.
    """
    ties = [Doubt(key, _sides(session, key), "", 0) for key in session.ties[:sheet_size]]
    if sheet_size:
        return (
            f"Wrote {counted(len(ties), 'tie')} to {write_review(session, ties)}. Fill in its "
            "label column to decide them, save it, and run label again."
        )
    review_in_terminal(session, ties)
    return f"{counted(len(ties) - len(session.ties), 'tie')} decided."


def _people(session: Session, names: Sequence[str]) -> list[str]:
    """Return each of these people once, in the spelling with which their name was first given."""
    people: list[str] = []
    for name in names:
        if not name_of(name):
            raise UsageError("--for takes a person's name.")
        if "," in name and ", " not in name:  # As one would write --classes.
            notice(f"{name!r} is taken for one person. For several people, repeat --for.")
        people.append(same_person(name, [*session.journal.people, *people]))
    return list(dict.fromkeys(people))


def _free(session: Session) -> list[str]:
    """Return the texts that wait for their first answer, and are in nobody's sheet."""
    in_plain_sheets = set(session.open_with(UNNAMED))
    return [key for key in session.pending if key not in in_plain_sheets]


def _even_share(session: Session, n: int, people: Sequence[str], free: Sequence[str]) -> int:
    """Return the smallest size of sheet that holds the file's last texts as well as `n` does."""
    unanswered = set(session.journal.purposes) - session.journal.answers.keys()

    def covered(size: int) -> int:
        return len(_texts_in(_hands(session, size, people, free)) & unanswered)

    most = covered(n)
    return bisect_left(range(n), most, key=covered) if most else n


def _texts_in(hands: Sequence[Hand]) -> set[str]:
    return {key for hand in hands for key in hand.keys}


def _hands(session: Session, n: int, people: Sequence[str], free: Sequence[str]) -> list[Hand]:
    """Give each person their own open texts, then ties, then common texts, and then free ones."""
    journal = session.journal
    common = dict.fromkeys(key for sheet in journal.handouts.values() for key in sheet.common)
    out = {key for person in journal.people for key in session.open_with(person)}
    ties = [key for key in session.ties if key not in out]
    dealt: set[str] = set()
    hands = []
    for person in people:
        keys = session.open_with(person)[:n]
        keys += islice(_new_to(session, person, ties, {*keys, *dealt}), n - len(keys))

        wanted = max(round(n / ONE_IN_COMMON_PER), 1) if n > 1 else 0
        wanted = max(min(wanted - len(common.keys() & keys), n - len(keys)), 0)
        shared = list(islice(_new_to(session, person, [*common][::-1], {*keys}), wanted))
        keys += shared[::-1]
        dealt.update(keys)

        fresh = list(islice(_new_to(session, person, free, dealt), n - len(keys)))
        common |= dict.fromkeys(fresh[: wanted - len(shared)])
        keys += fresh
        dealt.update(fresh)
        hands.append(Hand(person, keys, [key for key in keys if key in common]))
    return hands


def _new_to(session: Session, person: str, keys: Sequence[str], taken: set[str]) -> Iterator[str]:
    """Yield those of the texts that are not taken, and on which this person's vote could count."""
    journal = session.journal
    for key in keys:
        is_gone = key in journal.purposes and not session.needs_label(key)
        if not (key in taken or is_gone or key in journal.reviewed or person in journal.votes(key)):
            yield key


def _sides(session: Session, key: str) -> str:
    votes = session.journal.votes(key).items()
    return ", ".join(f"{label} ({shown(person)})" for person, label in votes if label)
