"""The lines of a progress file, which are JSON objects.

A text's key is `t` and 16 digits of its SHA-256. A file of an older format goes on in today's,
after another `opened` line.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

FORMAT = 3

Purpose = Literal["train", "check"]
"""A check is drawn at random and kept out of training, to measure the model."""


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Opened(_Entry):
    """The first line, and the first after a change of format."""

    model_config = ConfigDict(extra="ignore")
    event: Literal["opened"] = "opened"
    format: int = FORMAT
    seed: NonNegativeInt = 0


class Choices(_Entry):
    """All that calls were told, which holds until one is told otherwise."""

    event: Literal["choices"] = "choices"
    model: str = "logreg"
    first: str = "random"
    sampler: str = "margin"
    augmenter: str = "none"
    start: PositiveInt | None = None
    batch: PositiveInt = 12
    plugins: tuple[str, ...] = ()
    text_column: tuple[str, ...] = ()
    label_column: str | None = None


class Classes(_Entry):
    event: Literal["classes"] = "classes"
    names: tuple[str, ...]


class OwnLabel(_Entry):
    """What one of the file's own labels means, for as long as these texts have that label."""

    name: str
    keys: tuple[str, ...] = ()


class Renamed(_Entry):
    """The file and its sheets are never changed, so they go on using the former name."""

    event: Literal["renamed"] = "renamed"
    old: str
    new: str
    own: dict[str, OwnLabel] | None = None
    """Those of the file's labels that it concerns, each with its class before. Since format 3."""
    sheets: tuple[str, ...] = ()
    """The titles of the sheets that lay beside the file, such as `batch-1`."""


class BatchAsked(_Entry):
    event: Literal["asked"] = "asked"
    roles: dict[str, Purpose]
    """By the text's key. A check that the sampler picks is asked again, for training."""
    drawn_from: PositiveInt | None = None
    """The number of texts in the file, if the picks too were drawn at random from all of them."""


class Answered(_Entry):
    event: Literal["answered"] = "answered"
    key: str
    label: str | None
    """None for a text that is skipped."""
    sheet: str | None = None
    """The batch file that the answer was read from."""
    reviewed: bool = False


class Undone(_Entry):
    event: Literal["undone"] = "undone"
    key: str
    sheet: str | None = None
    """The batch file in which it was cleared. The answer stands if another one gives it too."""


class Disputed(_Entry):
    """Answers that disagree. None of them counts, and the text is asked again."""

    event: Literal["disputed"] = "disputed"
    key: str
    labels: dict[str, str | None]
    """By batch file. The terminal's has no name."""


class Written(_Entry):
    event: Literal["written"] = "written"
    sha256: str
    """Of an output file, which may be replaced for as long as nobody has edited it."""


Entry = Annotated[
    Opened | Choices | Classes | Renamed | BatchAsked | Answered | Undone | Disputed | Written,
    Field(discriminator="event"),
]
