PYTHON ?= python3
# `nvim` is the one on PATH if it is new enough. tools/fetch.py lists the other names.
NEOVIM ?= nvim
JOBS ?= 3

BIN := .venv/bin
ENV := .venv/installed
FETCH := $(BIN)/python -m tools.fetch
WITH_NVIM := bin="$$($(FETCH) $(NEOVIM))" && PATH="$$bin:$$PATH"
AGENTS := .tools/agents/installed
NEWER_AGENTS := .tools/newer-agents/installed
JS_TOOLS := .tools/js/installed
JS_BIN := .tools/js/node_modules/.bin
PAGE := server/reviewers/web/page
PAGE_MODULES := $(PAGE)/node_modules/installed
BUNDLE := server/reviewers/web/static/index.html
JS := server/agents/*/*.js $(PAGE)/*.js $(PAGE)/src
PRETTIER := $(JS_BIN)/prettier --print-width 100 $(JS)
LUA := nvim_bridge/runtime

.PHONY: demo test test-neovims test-web test-agents page mutants soak bench picture lint format

demo: $(ENV)
	@$(WITH_NVIM) $(BIN)/code-preview demo

test: $(ENV)
	$(WITH_NVIM) $(BIN)/pytest -n $(JOBS) --ignore tests/agents --ignore tests/web $(ARGS)

# The tests that start a Neovim, on the versions that `make test` does not fetch.
test-neovims: $(ENV)
	for name in nvim-0.9 nvim-0.10 nvim-0.11; do \
		$(MAKE) test NEOVIM=$$name ARGS="tests/nvim_bridge tests/end_to_end" || exit; \
	done

# It needs npm, Chromium on PATH, and the system libraries for Firefox that .ci/run lists.
test-web: $(ENV) $(BUNDLE)
	$(FETCH) firefox >/dev/null
	$(WITH_NVIM) $(BIN)/pytest -n 2 tests/web $(ARGS)

page: $(BUNDLE)

# The agents' CLIs run in a network namespace that has nothing but loopback.
test-agents: $(ENV) $(AGENTS) $(NEWER_AGENTS) $(BUNDLE)
	$(FETCH) node >/dev/null
	$(WITH_NVIM) unshare --map-root-user --net \
		sh -c 'ip link set lo up && exec "$$@"' sh $(BIN)/pytest -n 2 tests/agents $(ARGS)

mutants: $(ENV)
	$(BIN)/python -m tools.mutants

soak: $(ENV)
	$(BIN)/python -m tests.benchmarks.soak $(ARGS)

bench: $(ENV) $(BUNDLE)
	$(WITH_NVIM) $(BIN)/python -m tests.benchmarks.speed $(ARGS)

picture: $(ENV) $(AGENTS) $(BUNDLE)
	$(BIN)/python -m tests.pictures.page docs/page.png
	$(WITH_NVIM) $(BIN)/python -m tests.pictures.review docs/review.svg
	$(WITH_NVIM) unshare --map-root-user --net \
		sh -c 'ip link set lo up && exec "$$@"' sh $(BIN)/python -m tests.pictures.guide docs/guide

lint: $(ENV) $(JS_TOOLS) $(PAGE_MODULES)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(JS_BIN)/tsc --project tools/js
	$(JS_BIN)/tsc --project $(PAGE)
	$(JS_BIN)/oxlint --deny-warnings --config tools/js/oxlint.json $(JS)
	$(PRETTIER) --check
	"$$($(FETCH) lua)/stylua" --check $(LUA)
	"$$($(FETCH) lua)/selene" $(LUA)
	VIMRUNTIME="$$($(FETCH) nvim-0.12)/../share/nvim/runtime" "$$($(FETCH) lua)/lua-language-server" \
		--check $(LUA) --checklevel Warning --configpath "$(CURDIR)/.luarc.json" \
		--logpath .tools/cache/luals --metapath .tools/cache/luals-meta

format: $(ENV) $(JS_TOOLS)
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format
	$(PRETTIER) --write --log-level warn
	"$$($(FETCH) lua)/stylua" $(LUA)

$(ENV): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

$(BUNDLE): $(PAGE_MODULES) $(PAGE)/build.js $(wildcard $(PAGE)/src/* $(PAGE)/src/*/*)
	cd $(PAGE) && npm run --silent build

$(PAGE_MODULES): $(PAGE)/package-lock.json
	cd $(PAGE) && npm ci
	touch $@

$(AGENTS): tests/agents/package.json
$(NEWER_AGENTS): tests/agents/newer/package.json
$(JS_TOOLS): tools/js/package.json
$(AGENTS) $(NEWER_AGENTS) $(JS_TOOLS):
	mkdir -p $(@D)
	cp $^ $(@D)
	cd $(@D) && npm install --no-audit --no-fund --no-package-lock
	touch $@
