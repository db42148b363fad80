# Each target sets up what it needs, given Python 3.11 or later, git and make.
PYTHON ?= python3
BASE ?= origin/main
BIN := $(CURDIR)/.venv/bin
NODE := tests/node/node_modules/.ok
OTHER_NODE_VERSIONS := tests/node/oldest/node_modules/.ok tests/node/newest/node_modules/.ok
export PATH := $(BIN):$(PATH)
# Or each of the many processes that the tests start would compile our code and pytest's plugins again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow end-to-end lint gate bench lock reference

demo: .venv/demo.ok  ## Judge the example shop: first green, then red
	@python examples/demo.py

test: .venv/dev.ok $(NODE)  ## Run the tests, leaving reports for `make gate`
	@rm -f reports/junit*.xml
	pytest -n auto --dist worksteal -m "not slow" --junitxml=reports/junit.xml --cov --cov-report=xml:reports/coverage.xml

test-slow: .venv/dev.ok $(NODE) $(OTHER_NODE_VERSIONS)  ## Run the tests that need heavy toolchains, or take seconds
	pytest -n auto --dist loadfile -m slow --ignore tests/end_to_end --junitxml=reports/junit-slow.xml

end-to-end: .venv/dev.ok  ## Play init's workflow against Gitea with the built image; run the composite actions under act
	pytest tests/end_to_end --junitxml=reports/junit-end-to-end.xml

lint: .venv/dev.ok
	ruff check .
	ruff format --check .
	mypy
	lint-imports

gate: .venv/dev.ok  ## Prove the change since BASE, and judge it by this project's own laws
	-evidence-ladder prove all --base $(BASE)
	evidence-ladder check --base $(BASE)

bench: .venv/dev.ok
	python -m bench

reference: .venv/dev.ok  ## Write the docs and schemas that come from the code
	python -m docs.reference

lock:  ## Pin the dependencies afresh; needs uv
	uv pip compile -q --universal --python-version 3.11 --generate-hashes --no-header pyproject.toml requirements/platforms.in -o requirements/runtime.txt
	uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate requirements/dev.in -o requirements/dev.txt

.venv/runtime.ok: pyproject.toml requirements/runtime.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q --no-deps --require-hashes -r requirements/runtime.txt
	$(BIN)/pip install -q --no-deps -e .
	$(BIN)/pip check -q
	@touch $@

.venv/demo.ok: .venv/runtime.ok requirements/dev.txt
	$(BIN)/pip install -q -c requirements/dev.txt pytest
	@touch $@

.venv/dev.ok: .venv/runtime.ok requirements/dev.txt
	$(BIN)/pip install -q -r requirements/dev.txt
	@touch $@

# Without npm, the tests that need Vitest or Jest skip and say so.
%/node_modules/.ok: %/package-lock.json
	@if command -v npm >/dev/null; then cd $* && npm ci --no-audit --no-fund && touch node_modules/.ok; fi
