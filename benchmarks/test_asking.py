"""Asking `llm` about 5,000 texts, from a server on loopback that takes 200 ms an answer."""

import time

import pytest

from alharness.registry.choice import choose
from alharness.registry.discovery import Registry
from alharness.study.asking import Inquiry
from chat_server import ChatServer, right_answer
from support import TOPICS, toy_frame


def slow_answer(text):
    time.sleep(0.2)
    return right_answer(text)


@pytest.mark.parametrize("concurrency", [None, 64])
def test_asking(benchmark, smoke, tmp_path, monkeypatch, concurrency):
    texts = toy_frame(50 if smoke else 5_000).text.tolist()
    benchmark.group = f"{len(texts):,} answers of 200 ms"
    benchmark.extra_info["who"] = f"concurrency={concurrency}" if concurrency else "the defaults"
    monkeypatch.setenv("ALHARNESS_CACHE", str(tmp_path))
    with ChatServer(slow_answer) as server:
        more = f",concurrency={concurrency}" if concurrency else ""
        labeller = choose(Registry(), "labeller", f"llm:model=slow,url={server.url}{more}")
        inquiry = Inquiry(labeller)
        inquiry.add(labeller, texts, tuple(TOPICS))
        benchmark.pedantic(inquiry.ask, rounds=1)
    assert sorted(server.texts) == sorted(texts)
    assert not inquiry.open_questions()
