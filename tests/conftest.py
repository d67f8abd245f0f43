import os

import pytest
from hypothesis import settings

from alharness.workers.devices import worker_environment
from support import toy_frame

# Tests that train in this process get a worker's single thread and silence.
os.environ.update(worker_environment("cpu"))

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("pretrained") and not os.environ.get("CI"):
        pytest.skip("downloads a model: set CI=true to run it")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ALHARNESS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder with toy.csv in it."""
    monkeypatch.chdir(tmp_path)
    toy_frame().to_csv("toy.csv", index=False)
    return tmp_path
