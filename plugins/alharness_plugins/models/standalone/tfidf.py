"""TF-IDF and logistic regression, on a vocabulary that holds hashes in place of words."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(
    rf"[{_UNSPACED}&&\p{{L}}]\p{{M}}*|\p{{Extended_Pictographic}}"
    rf"|[[\p{{L}}\p{{N}}]--{_UNSPACED}][[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]*",
    regex.VERSION1,
)
_LINE_BREAK = re.compile(r"<br[^\S\x1c-\x1f]*/?>")


def words(text: str) -> list[str]:
    """Return the lower-cased words. An emoji is one, and so is a character of Chinese or Thai."""
    return _WORD.findall(unicodedata.normalize("NFC", _LINE_BREAK.sub(" ", text.lower())))


def hashed(vocabulary: Iterable[str]) -> NDArray[np.uint64]:
    """Return a hash of each word. With 64 bits, it is all but certain that no two share one."""
    digests = (hashlib.blake2b(word.encode(), digest_size=8).digest() for word in vocabulary)
    return np.frombuffer(b"".join(digests), "<u8")


def sparse_rows(
    texts: Sequence[str], hashes: NDArray[Any], idf: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Return rows of unit length, as their weights, their columns and where each row starts.

    `hashes` is sorted, and has one for each column. Other words are dropped.
    """
    counted = [Counter(words(text)) for text in texts]
    rows = np.arange(len(texts)).repeat(list(map(len, counted)))
    counts = np.fromiter(chain.from_iterable(map(Counter.values, counted)), float)
    wanted = hashed(chain.from_iterable(counted))
    columns = hashes.searchsorted(wanted)
    is_known = columns < hashes.searchsorted(wanted, side="right")
    rows, columns = rows[is_known], columns[is_known]
    weights = (1 + np.log(counts[is_known])) * idf[columns]
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    return weights, columns, rows.searchsorted(np.arange(len(texts) + 1))


def predict_proba(texts: Sequence[str]) -> NDArray[Any]:
    """Return a row for each text and a column for each class."""
    arrays = _arrays()
    weights, columns, starts = sparse_rows(texts, arrays["hashes"], arrays["idf"])
    coefficients, places = arrays["coefficients"], arrays["places"][columns]
    sums = [weights[start:end] @ coefficients[places[start:end]] for start, end in pairwise(starts)]
    scores = np.array(sums) + arrays["intercepts"]
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


@cache
def _arrays() -> dict[str, NDArray[Any]]:
    with np.load(Path(__file__).with_name("weights.npz")) as file:
        return dict(file)
