"""The interfaces that plugins implement, and the query that a sampler answers.

No base class is needed. A constructor's typed keyword arguments are the plugin's parameters, and
the first line of its docstring is its help. A constructor only checks and stores its arguments
(raising `ValueError` for a bad one), because it also runs when a command is checked.

Any plugin may also offer:

- `fetch()`, which is called once before the runs, for downloads;
- `check_texts(texts)`, which is called once for each data set before the runs, and raises
  `UsageError` for texts that the plugin cannot read;
- `version`, a class attribute that stands for its behaviour in place of its source text;
- `neutral_parameters`, the names of those parameters that change no result, such as a price;
- `weights_digest()`, which names its pretrained weights.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    import pandas as pd

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]

Metric: TypeAlias = Callable[[Integers, Floats], float]
"""From the true labels and the predicted probabilities to a score, in which higher is better."""

Importable: TypeAlias = Annotated[Any, "importable"]
"""A parameter that is written `module:name` or `file.py:name` and arrives as the object itself.

The object's code becomes part of the run's identity.
"""

NO_ANSWER = -1
"""Stands for an abstention in an array of classes."""


class Examples:
    """Some of a query's texts, with what is known about them apart from labels.

    Each array is computed when it is first read.
    """

    def __init__(
        self,
        ids: Integers,
        texts: list[str] | Callable[[], list[str]],
        *,
        probabilities: Callable[[], Floats],
        vectors: Callable[[], Floats],
        embeddings: Callable[[], Floats],
        suggestions: Integers | None = None,
        part: Callable[[Integers], Examples] | None = None,
    ) -> None:
        self.ids = ids
        self.suggestions = np.full(len(ids), NO_ANSWER) if suggestions is None else suggestions
        """The assistant's class for each text, or `NO_ANSWER`."""
        self._texts = texts
        self._probabilities = probabilities
        self._vectors = vectors
        self._embeddings = embeddings
        self._part = part or self._rows

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, positions: ArrayLike) -> Examples:
        """These texts alone. Their arrays are computed for them alone too."""
        chosen = np.asarray(positions)
        return self._part(np.arange(len(self))[chosen if chosen.size else slice(0)])

    def _rows(self, positions: Integers) -> Examples:
        return Examples(
            self.ids[positions],
            [self.texts[position] for position in positions.tolist()],
            probabilities=lambda: self.probabilities[positions],
            vectors=lambda: self.vectors[positions],
            embeddings=lambda: self.embeddings[positions],
            suggestions=self.suggestions[positions],
        )

    @cached_property
    def texts(self) -> list[str]:
        """The texts themselves, in the order of `ids`."""
        return self._texts() if callable(self._texts) else self._texts

    @cached_property
    def probabilities(self) -> Floats:
        """The current model's prediction: a row per text, a column per class."""
        return self._probabilities()

    @cached_property
    def vectors(self) -> Floats:
        """TF-IDF reduced to 100 dimensions, of unit length; zero for a text without words."""
        return self._vectors()

    @cached_property
    def embeddings(self) -> Floats:
        """The current model's own representation, or `vectors` where it has none."""
        return self._embeddings()


@dataclass(frozen=True)
class Query:
    """All that a sampler or `expand` may know. It has neither pool labels nor test texts."""

    n: int
    """How many texts to pick: at least 1, and never more than the pool holds. 0 in `expand`."""
    pool: Examples
    """The texts that have not been picked yet."""
    labelled: Examples
    labels: Integers
    """The class of each labelled text, from 0 to `n_classes - 1`."""
    n_classes: int
    round: int
    """The round whose batch is being chosen. Round 0 is the starting set."""
    rng: np.random.Generator
    """The only source of randomness that keeps a run repeatable."""
    train: Callable[[ArrayLike], Model]
    """Fit a fresh model on these positions in `labelled`, which may repeat."""
    classes: tuple[str, ...]
    """The classes' names."""
    _model: Callable[[], Model]

    @property
    def model(self) -> Model:
        """The current model. In `expand`, it is fitted without any extra examples."""
        return self._model()


@dataclass(frozen=True)
class Extra:
    """Examples for one round's fit, which cost nothing and add no weight to the total."""

    texts: Sequence[str]
    labels: ArrayLike
    share: float
    """The fraction of the total weight that moves to them from the bought examples. Below 1."""
    weights: ArrayLike | None = None
    """How they divide that share. Without weights, they divide it equally."""


class Sampler(Protocol):
    """Chooses the texts to label next.

    One that reads `suggestions` sets `needs = ("assistant",)`, and then runs only in arms with one.
    """

    def select(self, query: Query) -> ArrayLike:
        """Return `query.n` distinct positions in `query.pool`."""


class Augmenter(Protocol):
    """Makes free training examples from labelled ones.

    It may also be an `Expander`, and may set `is_placebo` to say that it adds nothing new.
    """

    def augment(
        self, texts: Sequence[str], labels: Integers, rng: np.random.Generator
    ) -> list[list[str]]:
        """Return a list of variants, perhaps empty, for each text. They inherit its label."""


class Expander(Protocol):
    """An augmenter that sees the pool, the model and the classes' names.

    It may offer `check_classes(classes)`, which raises `UsageError` for names that it cannot use.
    For the verdict `better`, it must also beat its placebo: the same examples with empty texts.
    """

    def expand(self, query: Query) -> Extra:
        """Return examples for this round's fit alone."""


class Model(Protocol):
    """A text classifier.

    It may also offer:

    - `prepare(pool_texts)`, called before the first fit, for work that needs no labels;
    - `embed(texts)`, a vector per text, and `embeds_before_fit` if that needs no training;
    - a `weights` argument of `fit`, which sums to the labels bought, an assistant's too;
    - `ignores_weights = True`, if it takes that argument but cannot use it;
    - `fit_together(models, texts, labels, *, n_classes, rngs, weights)`, for a round's restarts;
    - `device` (`"cpu"` or `"gpu"`), `precision` and `hardware`, which say where it trained;
    - `missing_gpu()`, which returns advice where it would find no GPU;
    - `export(folder)`, which writes a `model.py` that predicts without alharness;
    - `use_full_precision()`, which is called after a fit whose predictions go to users.
    """

    def fit(
        self, texts: Sequence[str], labels: Integers, *, n_classes: int, rng: np.random.Generator
    ) -> object:
        """Train from scratch. Some classes may be absent from `labels`."""

    def predict_proba(self, texts: Sequence[str]) -> Floats:
        """Return a row per text and a column for each of the `n_classes` classes."""


@dataclass(frozen=True)
class Label:
    """An order to have `n` pool texts labelled. A run's first such batch is its starting set."""

    n: int
    sampler: Sampler | None = None
    """Chooses in place of the run's own sampler."""


@dataclass(frozen=True)
class Generate:
    """An order to have `n` examples of the positive class written."""

    n: int
    negatives: int = 0
    """How many random pool texts come with each, free and unchecked, as negatives."""


@dataclass(frozen=True)
class Purchase:
    """What one round brought in."""

    generated: bool
    labels: Integers
    """The labels that were bought. Where one class stands against the rest, that class is 1."""
    cost: float


@dataclass(frozen=True)
class History:
    """All that a policy may know."""

    purchases: tuple[Purchase, ...]
    batch: int
    """The protocol's size for the next batch."""
    label_price: float
    generate_price: float | None
    cross_validate: Callable[[int, int], float]
    """`cross_validate(k, folds)` gives the positive class's F1 on the first k rounds' examples."""


class Policy(Protocol):
    """Decides how to spend.

    It may also offer:

    - `training_set(history, rng)`, the positions to train on among all the purchases' examples;
    - `needs`, a tuple with `"positive"` or `"generated"`, which is checked before any run.
    """

    def next(self, history: History) -> Label | Generate:
        """Return the next order. It is shortened to what the budget and the supply allow."""


@dataclass(frozen=True)
class LabelRequest:
    """The texts that a labeller is asked about, and all else that it may know."""

    texts: list[str]
    classes: tuple[str, ...]
    """The classes' names."""
    random: Callable[[], Floats]
    """Each call draws a number from 0 to 1 for each text, fixed by the seed, role and text."""
    columns: Mapping[str, Integers]
    """The columns of the data that the labeller asks for, with a class or `NO_ANSWER` per text."""
    truth: Integers | None
    """The data set's own labels. Only a labeller that `simulates` gets them."""


@dataclass(frozen=True)
class Answer:
    """What a labeller says of one text."""

    label: int | str | None
    """A class, by its number or its name. None is an abstention."""
    confidence: float | None = None
    cost: float | None = None
    """In dollars, if it is known."""


class Labeller(Protocol):
    """Labels texts, either as the labeller of a sampler's picks or as an assistant.

    It is asked once for each text, before the runs and from several threads, and its answers are
    stored (see docs/llm.md). Two kinds are asked anew in each run instead:

    - one that sets `simulates = True`, which is shown the true labels;
    - one that sets `columns` to a column's name, or to a pattern with `*`, which is shown those.
    """

    def label(self, request: LabelRequest) -> Iterable[Answer | int | str | None] | Integers:
        """Return an answer for each text: an `Answer`, or just its `label`."""


class Dataset(Protocol):
    """A source of labelled texts."""

    def load(self) -> pd.DataFrame:
        """Return the columns `text`, `label` and perhaps `split` (`train` or `test`)."""
