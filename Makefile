PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint pins.txt
MAIN_COMMAND := alharness bench --sampler ee --augmenter plsda --model cnn

.PHONY: demo site test verify lint bench bench-smoke gpu-check wheel-check pins

demo: .venv/.base
	$(BIN)/$(MAIN_COMMAND)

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

# Needs an NVIDIA card.
gpu-check: .venv/.gpu
	$(BIN)/python benchmarks/gpu.py

# Does what a user does: installs a wheel with the newest libraries that it allows, into a new
# environment of $(PYTHON), and runs the main command outside this folder.
wheel-check:
	fresh=$$(mktemp -d) && trap 'rm -r $$fresh' EXIT && \
	$(PYTHON) -m venv $$fresh/env && \
	$$fresh/env/bin/python -m pip wheel --quiet --no-deps --wheel-dir $$fresh . && \
	$$fresh/env/bin/python -m pip install --quiet $$fresh/*.whl && \
	cd $$fresh && env/bin/python --version && env/bin/$(MAIN_COMMAND)

# Needs uv. Moves every pin to the newest version that pyproject.toml allows, apart from PyTorch.
# h5py gets no pin: TensorFlow confines it, and to another version in its wheel for Python 3.14.
pins:
	echo "torch==2.13.0; python_version < '3.15'" | uv pip compile pyproject.toml --quiet \
		--universal --python-version 3.11.4 --all-extras --upgrade --constraints - \
		--no-emit-package h5py --no-annotate \
		--custom-compile-command 'make pins' --output-file pins.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml pins.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

# The stamp's name is the extra's.
.venv/.%: pyproject.toml pins.txt | $(BIN)/python
	$(INSTALL) --editable '.[$*]'
	touch $@
