PYTHON ?= python3
# `nvim` is the one on PATH if it is new enough. tools/fetch.py lists the other names.
NEOVIM ?= nvim
JOBS ?= 3

BIN := .venv/bin
ENV := .venv/installed
FETCH := $(BIN)/python -m tools.fetch
WITH_NVIM := bin="$$($(FETCH) $(NEOVIM))" && PATH="$$bin:$$PATH"
AGENTS := .tools/agents/installed
JS_TOOLS := .tools/js/installed
JS_BIN := .tools/js/node_modules/.bin
JS := --print-width 100 server/agents/*.js
LUA := nvim_bridge/runtime

.PHONY: demo test test-neovims test-agents mutants soak bench picture lint format

demo: $(ENV)
	@$(WITH_NVIM) $(BIN)/code-preview demo

test: $(ENV)
	$(WITH_NVIM) $(BIN)/pytest -n $(JOBS) --ignore tests/agents $(ARGS)

# The tests that start a Neovim, on the versions that `make test` does not fetch.
test-neovims: $(ENV)
	for name in nvim-0.9 nvim-0.10 nvim-0.11; do \
		$(MAKE) test NEOVIM=$$name ARGS="tests/nvim_bridge tests/end_to_end" || exit; \
	done

# The agents' CLIs run in a network namespace that has nothing but loopback.
test-agents: $(ENV) $(AGENTS)
	$(WITH_NVIM) unshare --map-root-user --net \
		sh -c 'ip link set lo up && exec "$$@"' sh $(BIN)/pytest -n 2 tests/agents $(ARGS)

mutants: $(ENV)
	$(BIN)/python -m tools.mutants

soak: $(ENV)
	$(BIN)/python -m tests.benchmarks.soak $(ARGS)

bench: $(ENV)
	$(WITH_NVIM) $(BIN)/python -m tests.benchmarks.speed $(ARGS)

picture: $(ENV)
	$(WITH_NVIM) $(BIN)/python -m tests.pictures.review docs/review.svg

lint: $(ENV) $(JS_TOOLS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(JS_BIN)/tsc --project tools/js
	$(JS_BIN)/prettier --check $(JS)
	"$$($(FETCH) lua)/stylua" --check $(LUA)
	"$$($(FETCH) lua)/selene" $(LUA)
	VIMRUNTIME="$$($(FETCH) nvim-0.12)/../share/nvim/runtime" "$$($(FETCH) lua)/lua-language-server" \
		--check $(LUA) --checklevel Warning --configpath "$(CURDIR)/.luarc.json" \
		--logpath .tools/cache/luals --metapath .tools/cache/luals-meta

format: $(ENV) $(JS_TOOLS)
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format
	$(JS_BIN)/prettier --write $(JS)
	"$$($(FETCH) lua)/stylua" $(LUA)

$(ENV): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

$(AGENTS): tests/agents/package.json
$(JS_TOOLS): tools/js/package.json
$(AGENTS) $(JS_TOOLS):
	mkdir -p $(@D)
	cp $^ $(@D)
	cd $(@D) && npm install --no-audit --no-fund --no-package-lock
	touch $@
