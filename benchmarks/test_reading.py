"""Reading a file and finding its groups, at sizes that are ten times apart."""

import numpy as np
import pandas as pd
import pytest

from alharness.data.corpus import clean
from alharness.data.groups import grouped
from alharness.readers.read import read


@pytest.fixture(scope="module", params=[20_000, 200_000, 2_000_000])
def messages(request, smoke, reviews):
    """Twelve words of a review each, with a ticket's number in every second, in threads of five."""
    rows, rng = request.param // (1_000 if smoke else 1), np.random.default_rng(0)
    words = " ".join(reviews[2]).split()
    starts = rng.integers(len(words), size=(rows, 2)).tolist()
    texts = [" ".join(words[a : a + 6] + words[b : b + 6]) for a, b in starts]
    texts[::2] = [f"{text} (ticket {number})" for number, text in enumerate(texts[::2])]
    labels = rng.choice(["a", "b", "c"], rows)
    return pd.DataFrame({"text": texts, "label": labels, "thread_id": np.arange(rows) // 5})


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
@pytest.mark.parametrize("step", ["reading and cleaning", "grouping"])
def test_reading(benchmark, tmp_path, messages, ending, step):
    benchmark.group, benchmark.extra_info["who"] = f"{len(messages):,} rows of {ending}", step
    path = tmp_path / f"data.{ending}"
    if ending == "csv":
        messages.to_csv(path, index=False)
    else:
        messages.to_json(path, orient="records", lines=True, force_ascii=False)
    if step == "grouping":
        corpus = benchmark.pedantic(grouped, [clean(read(str(path)), "data")], rounds=3)
    else:
        corpus = benchmark.pedantic(lambda: clean(read(str(path)), "data"), rounds=3)
    assert len(corpus.texts) > 0.99 * len(messages)
