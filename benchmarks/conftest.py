"""Each benchmark names its piece of work (`group`) and `who` did it. The summary gives ratios."""

import os
from collections import defaultdict

import pytest
from threadpoolctl import threadpool_limits

from alharness.workers.devices import worker_environment

USERS_ENVIRONMENT = dict(os.environ)
os.environ.update(worker_environment("cpu"))


def pytest_addoption(parser):
    parser.addoption("--smoke", action="store_true", help="Tiny sizes: only check that all runs.")


@pytest.fixture(scope="session")
def smoke(request):
    return request.config.getoption("--smoke")


@pytest.fixture(scope="session")
def users_environment():
    """For whole commands, which choose their own thread counts."""
    return USERS_ENVIRONMENT


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def reviews(smoke):
    """Training texts and labels, and texts and labels to predict: 1,000 and 5,000 reviews."""
    from alharness_plugins.datasets.embedded import Imdb

    train, test = (40, 20) if smoke else (1000, 5000)
    frame = Imdb().load().drop_duplicates("text").sample(train + test, random_state=0)
    texts, labels = frame.text.tolist(), (frame.label == "positive").to_numpy(int)
    return texts[:train], labels[:train], texts[train:], labels[train:]


def pytest_terminal_summary(terminalreporter, config):
    groups = defaultdict(list)
    for benchmark in config._benchmarksession.benchmarks:
        if benchmark.stats.data:
            groups[benchmark.group].append(benchmark)
    terminalreporter.section("median seconds, and their ratio to the group's first")
    for group, benchmarks in groups.items():
        terminalreporter.line(group)
        for benchmark in benchmarks:
            extra = dict(benchmark.extra_info)
            who, seconds = extra.pop("who"), benchmark.stats.median
            ratio = seconds / benchmarks[0].stats.median
            details = ", ".join(f"{key} {value:.4g}" for key, value in extra.items())
            terminalreporter.line(f"    {who:32}{seconds:10.4f} s {ratio:8.2f}×  {details}")
