PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo site test verify lint bench bench-smoke gpu-check

demo: .venv/.base
	$(BIN)/alharness bench --sampler ee --augmenter plsda --model cnn

site: .venv/.base
	$(BIN)/alharness report leaderboard --out site

test: .venv/.test
	$(BIN)/pytest -n 2 --dist loadfile

# Checks the leaderboard's files, replays those of its arms that need no download and few seconds,
# and takes a fresh benchmark through submit and verify.
verify: .venv/.test
	$(BIN)/alharness verify leaderboard --no-replay
	$(BIN)/alharness verify $(foreach sampler,random margin ee, \
		$(wildcard leaderboard/rotten-tomatoes/*/logreg_$(sampler)_*))
	fresh=$$(mktemp -d) && trap 'rm -r $$fresh' EXIT && \
	$(BIN)/alharness bench --protocol standard --dataset rotten-tomatoes --sampler margin \
		--out $$fresh/results && \
	$(BIN)/alharness submit $$fresh/results --to $$fresh/board && \
	$(BIN)/alharness verify $$fresh/board

lint: .venv/.test .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.test .venv/.bench
	$(BIN)/pytest benchmarks

bench-smoke: .venv/.test .venv/.bench
	$(BIN)/pytest benchmarks --smoke

# Needs an NVIDIA card. For JAX: KERAS_BACKEND=jax make gpu-check
gpu-check: .venv/.$(if $(filter jax,$(KERAS_BACKEND)),gpu-jax,gpu)
	$(BIN)/python benchmarks/gpu.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# The version that the tests run on. The extras would otherwise take the newest.
.venv/.torch: | $(BIN)/python
	$(BIN)/python -m pip install --quiet torch==2.13.0
	touch $@

.venv/.test .venv/.bench: | .venv/.torch

# The stamp's name is the extra's.
.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
