PYTHON ?= python3
# For another summariser: make demo LLM=HuggingFaceTB/SmolLM2-135M-Instruct
LLM ?=

BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo demo-train test test-firefox test-install test-slow lint setup readers

demo: $(READY)
	$(BIN)/procedural graph examples/repot --out out/demo $(if $(LLM),--llm "$(LLM)")

demo-train: $(READY)
	$(BIN)/procedural train examples/training/articles.jsonl --out out/toy-model
	@cat examples/training/shuffled.jsonl
	$(BIN)/procedural order examples/training/shuffled.jsonl --model out/toy-model

# One process has the tests that need Ray, and the other starts on the rest.
test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup

# Needs the network: the lock must have wheels for each platform, and ours must run once installed.
test-install: $(READY)
	$(BIN)/pytest -m install

test-firefox: $(READY)
	TEST_BROWSER=firefox $(BIN)/pytest tests/test_page.py tests/test_editor.py

test-slow: $(READY)
	$(BIN)/pytest -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(READY)

# Programs that the tests read our exports and pages with.
readers:
	npm install --prefix . --no-save --no-audit --no-fund --ignore-scripts --silent \
		axe-core@4.14.1 bpmn-js@18.33.1 mermaid@13.0.0

$(READY): pyproject.toml requirements-dev.txt
	@$(PYTHON) -I procedural/core/platforms.py
	@echo "Downloading PyTorch and the other packages in requirements-dev.txt to .venv. This takes a few minutes."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements-dev.txt -e '.[dev]'
	@touch $@
