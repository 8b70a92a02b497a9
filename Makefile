# Each target makes the environment that it needs in .venv, or in .venv-3.13 for PYTHON=python3.13.
ifeq ($(origin PYTHON),command line)
VENV := .venv-$(shell "$(PYTHON)" -c 'import sys; print(*sys.version_info[:2], sep=".")')
endif
PYTHON ?= $(firstword $(foreach name,python3 python3.14 python3.13 python3.12 python3.11,\
	$(shell $(name) -c 'import sys; sys.version_info >= (3, 11) and print(sys.executable)' 2>/dev/null)))
VENV ?= .venv
BIN = $(VENV)/bin
KERNEL = $(wildcard src/rorqual/read/kernel/*.[ch])

.PHONY: demo test test-all pin lint benchmark

demo: $(VENV)/.base
	@$(BIN)/rorqual demo $(if $(value URL),"$$RORQUAL_DEMO_URL")
demo: export RORQUAL_DEMO_URL = $(value URL)

test: $(VENV)/.test
	$(BIN)/pytest -n 4 --dist worksteal -m 'not slow' $(ARGS)

test-all: $(VENV)/.test
	$(BIN)/pytest -n 4 --dist worksteal $(ARGS)

pin: $(VENV)/.test
	$(BIN)/pytest tests/test_surface.py --pin

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.bench
	$(BIN)/python -m benchmarks.race $(ARGS)

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Rorqual needs Python 3.11 or later; name one with PYTHON=..."; exit 1; }
	"$(PYTHON)" -m venv $(VENV)

$(VENV)/.base $(VENV)/.test $(VENV)/.lint $(VENV)/.bench: $(VENV)/.%: pyproject.toml constraints.txt $(KERNEL) | $(BIN)/pip
	$(BIN)/pip install --quiet $(if $(CI),--no-compile) --constraint constraints.txt --editable '.$(if $(filter base,$*),,[$*])'
	@touch $@
