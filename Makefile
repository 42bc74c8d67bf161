# Each target first builds its environment in ./.env: from environment.yml with micromamba, mamba or conda,
# or else as a venv. `make CONDA=` asks for the venv.

ENV := .env
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda || echo "$${MAMBA_EXE:-$$CONDA_EXE}")
VERSION := $(shell cat .python-version)
PYTHON ?= $(shell for python in python$(VERSION) python3 python ~/.pyenv/versions/$(VERSION).*/bin/python; do \
	$$python --version 2>/dev/null | grep -qF 'Python $(VERSION).' && echo $$python && break; done)

# An environment that exists keeps its kind.
ifneq ($(wildcard $(ENV)/pyvenv.cfg),)
override CONDA :=
endif

ifneq ($(CONDA),)
# conda-forge's Quarto finds its parts through variables that only activation sets.
RUN := "$(CONDA)" run $(shell "$(CONDA)" run --help | grep -o -m1 -e --no-capture-output) -p "$(CURDIR)/$(ENV)"
CREATE := CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$(CONDA)" env create -p "$(CURDIR)/$(ENV)" -f environment.yml
# Those variables are set without quotation marks, which fails in a directory with a space in its name.
CREATE += && sed -i.orig 's|^\( *export [A-Z_]*=\)\(/.*\)|\1"\2"|' $(addprefix $(ENV)/etc/conda/activate.d/,quarto.sh deno*.sh)
else
RUN := . $(ENV)/bin/activate &&
CREATE = $(or $(PYTHON),$(error Install micromamba, mamba, conda, or Python $(VERSION))) -m venv $(ENV)
QUARTO := $(if $(shell command -v quarto),,"quarto-cli>=1.9,<2")
endif

.PHONY: report test lint check-install env

report: env
	$(RUN) quarto render .

test: $(ENV)/.extras
	$(RUN) python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(ENV)/.extras
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) lint-imports --no-cache
	$(RUN) pyright

check-install: env
	$(RUN) .ci/check-install

env: $(ENV)/.installed

# Apart, because the aligner may need a C compiler and the report does not.
$(ENV)/.extras: $(ENV)/.installed
	$(RUN) python -m pip install --quiet -e ".[align,cluster,dev]"
	touch $@

$(ENV)/.installed: $(ENV)/.created pyproject.toml
	$(RUN) python -m pip install --quiet -e . $(QUARTO)
	touch $@

$(ENV)/.created: environment.yml .python-version
	if [ -d $(ENV)/conda-meta ] || [ -f $(ENV)/pyvenv.cfg ]; then rm -rf $(ENV); fi
	$(CREATE)
	touch $@
