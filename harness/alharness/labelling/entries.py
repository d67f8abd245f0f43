"""The lines of a progress file, which are JSON objects.

A text's key is `t` and 16 digits of its SHA-256. A file of an older format goes on in today's,
after another `opened` line.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

FORMAT = 3

Purpose = Literal["train", "check"]
"""Why a text is asked about: to train on it, or as a random check that measures the model."""


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Opened(_Entry):
    """The first line, and the first after a change of format."""

    model_config = ConfigDict(extra="ignore")
    event: Literal["opened"] = "opened"
    format: int = FORMAT
    seed: NonNegativeInt = 0


class Choices(_Entry):
    """The options that `label` remembers, each of which holds until a later call changes it."""

    event: Literal["choices"] = "choices"
    model: str = "logreg"
    first: str = "random"
    sampler: str = "margin"
    augmenter: str = "none"
    assistant: str = "none"
    start: PositiveInt | None = None
    batch: PositiveInt = 12
    plugins: tuple[str, ...] = ()
    text_column: tuple[str, ...] = ()
    label_column: str | None = None


class Classes(_Entry):
    """The names of all the classes, from this line on."""

    event: Literal["classes"] = "classes"
    names: tuple[str, ...]


class OwnLabel(_Entry):
    """The class that one of the file's own labels means, while these texts have that label."""

    name: str
    keys: tuple[str, ...] = ()


class Renamed(_Entry):
    """A class has a new name.

    The file and its sheets are never changed, and keep the former one.
    """

    event: Literal["renamed"] = "renamed"
    old: str
    new: str
    own: dict[str, OwnLabel] | None = None
    """The file's own labels that this affects, each with its class before.

    It is None before format 3.
    """
    sheets: tuple[str, ...] = ()
    """The titles of the sheets that lay beside the file, such as `batch-1`."""


class Sealed(_Entry):
    """From this line on, no text with a rank in this range is trained on, even if it is picked."""

    event: Literal["sealed"] = "sealed"
    after: str
    up_to: str
    """Both ends are ranks in hexadecimal. Texts that the file gains may fall between them."""


class BatchAsked(_Entry):
    """A batch of texts has been chosen to ask about."""

    event: Literal["asked"] = "asked"
    roles: dict[str, Purpose]
    """Each text's purpose, by its key.

    A check that the sampler picks is listed again, to train on.
    """
    drawn_from: PositiveInt | None = None
    """The number of texts in the file, if the picks too were drawn at random from all of them."""


class HandedOut(_Entry):
    """A sheet is about to be written. Its texts go to nobody else, except those in common."""

    event: Literal["handed out"] = "handed out"
    title: str
    """The part of the sheet's name such as `batch-1`, which no other sheet has."""
    person: str
    """Whom it is for, which is an empty string for a sheet without a name."""
    keys: tuple[str, ...]
    common: tuple[str, ...] = ()
    """Those of its texts that other people are to answer too."""


class Released(_Entry):
    """The texts that a person has left open may go to others."""

    event: Literal["released"] = "released"
    person: str


class Answered(_Entry):
    """A person has labelled or skipped a text."""

    event: Literal["answered"] = "answered"
    key: str
    label: str | None
    """The name of the class, or None for a text that is skipped."""
    sheet: str | None = None
    """The batch file that the answer was read from."""
    reviewed: bool = False
    person: str = ""
    """Whose sheet that is, if it has a name."""


class Undone(_Entry):
    """An answer has been taken back."""

    event: Literal["undone"] = "undone"
    key: str
    sheet: str | None = None
    """The batch file in which it was cleared. The answer stands if another one gives it too."""
    person: str = ""


class Disputed(_Entry):
    """Answers without a name that disagree. None of them counts, and the text is asked again."""

    event: Literal["disputed"] = "disputed"
    key: str
    labels: dict[str, str | None]
    """Each answer by the name of its sheet, which is an empty string for the terminal."""


class Written(_Entry):
    """An output file has been written."""

    event: Literal["written"] = "written"
    sha256: str
    """The hash of its content. The file may be replaced for as long as it still has that hash."""


Entry = Annotated[
    Opened
    | Choices
    | Classes
    | Renamed
    | Sealed
    | BatchAsked
    | HandedOut
    | Released
    | Answered
    | Undone
    | Disputed
    | Written,
    Field(discriminator="event"),
]
