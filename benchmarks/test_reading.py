"""Reading and cleaning a file, at sizes that are ten times apart."""

import pandas as pd
import pytest

from alharness.data.clean import clean
from alharness.data.read import read

TEXT = "the café was, on the whole, rather good and we would go again"


@pytest.mark.parametrize("rows", [20_000, 200_000])
@pytest.mark.parametrize("ending", ["csv", "jsonl"])
def test_read_and_clean(benchmark, tmp_path, smoke, ending, rows):
    rows //= 1_000 if smoke else 1
    benchmark.group, benchmark.extra_info["who"] = f"reading {ending}", f"{rows:,} rows"
    path = tmp_path / f"data.{ending}"
    frame = pd.DataFrame({"text": f"{TEXT} {n}", "label": f"c{n % 3}"} for n in range(rows))
    if ending == "csv":
        frame.to_csv(path, index=False)
    else:
        frame.to_json(path, orient="records", lines=True, force_ascii=False)
    corpus = benchmark.pedantic(lambda: clean(read(str(path)), "data"), rounds=3)
    assert len(corpus.texts) == rows
