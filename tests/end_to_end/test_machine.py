"""Random sequences of what agents and people do, on the real daemon and a real Neovim."""

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support.review import LAYOUTS, both_renderers
from tests.support.waiting import until

AGENTS, TABS = st.sampled_from([0, 1]), st.sampled_from(["a", "b"])
PIECES = st.sampled_from(["\n", "\r\n", "\r", "\ufeff", "\0", "\t", "\x1b", "\u2028"])
TEXTS = st.lists(PIECES | st.text(max_size=5), max_size=10).map("".join)
WAIT_FOR_ONE = """
return vim.b.code_preview and require("code_preview.preview.lookup").with_id(vim.b.code_preview.id)
  and vim.fn.getline(1)
"""


class Reviewing(RuleBasedStateMachine):
    """The model is `waiting`: each agent's tab names, with the call and the text of each."""

    def __init__(self, world, review):
        super().__init__()
        self.world, self.review, self.nvim = world, review, review.nvim
        self.agents = [world.agent(review.daemon) for _ in range(2)]
        self.waiting, self.count = {}, 0

    @initialize(layout=st.sampled_from(LAYOUTS))
    def choose(self, layout):
        self.nvim.lua("require('code_preview.state').switched.layout = ...", layout)

    def on_screen(self):
        """The key of the preview under the cursor, once the editor has caught up."""

        def current():
            first_line = self.nvim.lua(WAIT_FOR_ONE)
            return [
                key for key, (_, text) in self.waiting.items() if text.startswith(f"{first_line}\n")
            ]

        return until(current, self.nvim.screen)[0]

    def withdrawn(self, keys):
        for key in keys:
            assert self.waiting.pop(key)[0].rejected()

    @rule(agent=AGENTS, tab=TABS, name=st.sampled_from(["app.py", "new.py"]))
    def propose(self, agent, tab, name):
        self.count += 1
        text = f"proposal = {self.count}\n"
        call = self.agents[agent].open_diff(self.review.scratch.workspace / name, text, tab)
        self.withdrawn(self.waiting.keys() & {(agent, tab)})
        self.waiting[agent, tab] = call, text

    @rule(agent=AGENTS, tab=TABS)
    def close_tab(self, agent, tab):
        self.agents[agent].close_tab(tab)
        self.withdrawn(self.waiting.keys() & {(agent, tab)})

    @rule(agent=AGENTS)
    def close_all(self, agent):
        own = [key for key in self.waiting if key[0] == agent]
        assert self.agents[agent].tool("closeAllDiffTabs").texts() == [
            f"CLOSED_{len(own)}_DIFF_TABS"
        ]
        self.withdrawn(own)

    @rule(agent=AGENTS)
    def reconnect(self, agent):
        self.agents[agent].close()
        self.agents[agent] = self.world.agent(self.review.daemon)
        self.waiting = {key: value for key, value in self.waiting.items() if key[0] != agent}

    @precondition(lambda self: self.waiting)
    @rule(keys=st.sampled_from([":w<CR>", "ZZ", ":q<CR>", ":bwipeout<CR>"]))
    def decide(self, keys):
        call, text = self.waiting.pop(self.on_screen())
        self.nvim.keys(keys)
        assert call.accepted() == text if keys in (":w<CR>", "ZZ") else call.rejected()

    @precondition(lambda self: self.waiting)
    @rule()
    def correct(self):
        call, text = self.waiting[key := self.on_screen()]
        self.nvim.keys("Gomore<Esc>")
        self.waiting[key] = call, text + "more\n"
        until(lambda: self.nvim.lines() == (text + "more").splitlines())

    @precondition(lambda self: self.waiting)
    @rule()
    def switch_layout(self):
        self.on_screen()
        window = self.nvim.eval("win_getid()")
        self.nvim.keys("gL")
        self.nvim.wait_for(f"vim.fn.win_getid() > {window}")

    @precondition(lambda self: self.waiting)
    @rule()
    def reject_from_the_command_line(self):
        self.review.daemon.call("reject", id=self.review.daemon.previews()[0]["id"])
        self.withdrawn([next(iter(self.waiting))])

    @invariant()
    def exactly_the_modelled_calls_wait(self):
        self.review.daemon.wait_for_previews(len(self.waiting))
        assert not any(call.replies for call, _ in self.waiting.values())

    def teardown(self):
        for agent in self.agents:
            agent.close()
        self.review.assert_tidy()


def test_any_sequence_answers_each_call_once_and_leaves_the_editor_tidy(world, review):
    run_state_machine_as_test(
        lambda: Reviewing(world, review), settings=settings(max_examples=15, stateful_step_count=25)
    )


@both_renderers
def test_any_text_comes_back_exactly(review):
    @settings(max_examples=40)
    @given(old=TEXTS, new=TEXTS, touched=st.booleans())
    def comes_back(old, new, touched):
        review.scratch.file("app.py", old)
        call = review.show(new)
        review.nvim.keys("ix<Esc>u" * touched + ":w<CR>")
        assert call.accepted() == new

    comes_back()
    review.assert_tidy()
