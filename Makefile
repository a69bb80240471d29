PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml

export MLFLOW_DISABLE_TELEMETRY := true

.PHONY: demo test test-faults lint e2e bench bench-commands bench-population bench-monitor bench-shift bench-speed bench-operator bench-scale dist generate lock

demo: $(READY)
	@$(BIN)/fairautoml run examples/adult.yaml

test: lint
	$(BIN)/pytest -n 2 --dist loadfile -m "not faults"

test-faults: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile -m faults

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

e2e: $(READY)
	hack/e2e

bench: $(READY)
	$(BIN)/python -m benchmarks $(or $(DATA),$(error Name the folder of tables: make bench DATA=folder)) $(ARGS)

bench-population: $(READY) .venv-peers/.ready .venv-ceiling/.ready
	$(BIN)/python -m benchmarks.population $(or $(DATA),$(error Name the folder of tables: DATA=folder)) $(ARGS)

# Other tools' environments. error-parity has its own, as it needs older libraries than the rest.
.venv-%/.ready: requirements/%.txt $(READY)
	$(PYTHON) -m venv $(@D)
	$(BIN)/uv pip install --quiet --python $(@D) --no-deps -r $<
	@touch $@

bench-monitor: $(READY)
	$(BIN)/python -m benchmarks.alarms
	$(BIN)/python -m benchmarks.monitor $(or $(DATA),$(error Name the folder of tables: DATA=folder)) $(ARGS)

bench-shift: $(READY)
	$(BIN)/python -m benchmarks.shift $(or $(DATA),$(error Name the folder of tables: DATA=folder)) $(ARGS)

bench-speed: $(READY)
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.serving

bench-commands: $(READY)
	$(BIN)/python -m benchmarks.commands $(ARGS)

bench-operator: $(READY)
	$(BIN)/python -m benchmarks.cluster

bench-scale: $(READY)
	$(BIN)/python -m benchmarks.scale $(ARGS)

dist: $(READY)
	hack/dist $(IMAGE)

generate: $(READY)
	$(BIN)/python -m fairautoml_api.generate
	$(BIN)/python -m fairautoml_trainer.audit.card.schema > docs/model-card.schema.json

lock:
	$(LOCK) --extra ray --extra ui --group dev -o requirements/dev.txt
	$(LOCK) --constraint requirements/dev.txt -o requirements/runtime.txt
	$(LOCK) --extra ray --constraint requirements/dev.txt -o requirements/runtime-ray.txt
	for tools in peers ceiling; do \
	  $(BIN)/uv pip compile --quiet --python-version 3.11 --no-header --no-annotate requirements/$$tools.in -o requirements/$$tools.txt; \
	done

$(READY): pyproject.toml requirements/dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	@echo "Setting up .venv, which takes a few minutes the first time"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps -r requirements/dev.txt -e .
	@touch $@
