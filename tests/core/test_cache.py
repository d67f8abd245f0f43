import numpy as np
import psutil
import pytest

from alharness import cache


@pytest.fixture(autouse=True)
def _forget():
    yield
    cache.begin_benchmark(None)


def test_a_second_worker_maps_the_first_one_s_array(tmp_path):
    cache.begin_benchmark(tmp_path)
    cache.shared(("key", ("a", "b")), lambda: np.arange(10**6))
    cache.begin_benchmark(tmp_path)
    again = cache.shared(("key", ("a", "b")), lambda: pytest.fail("computed twice"))
    assert any(str(tmp_path) in area.path for area in psutil.Process().memory_maps())
    assert not again.flags.writeable
    assert np.array_equal(again, np.arange(10**6))
    assert cache.shared(("key", ("a", "c")), lambda: 7) == 7


def test_a_new_benchmark_computes_anew():
    assert [cache.shared("key", lambda: 1), cache.shared("key", lambda: 2)] == [1, 1]
    cache.begin_benchmark(None)
    assert cache.shared("key", lambda: 2) == 2


def test_the_variable_moves_the_store(tmp_path, monkeypatch):
    monkeypatch.setenv("ALHARNESS_CACHE", str(tmp_path))
    with cache.store("mine", size_limit=10**6) as store:
        store["key"] = b"value"
    with cache.store("mine", size_limit=10**6) as store:
        assert store["key"] == b"value"
    assert (tmp_path / "mine").is_dir()
