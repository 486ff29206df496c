from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from tests.support.registry import HOOKS, Rig

# Weighted towards one slot, where calls collide.
agents, tabs = st.sampled_from([0, 0, 0, 1, 2]), st.sampled_from("aab")
opens = st.tuples(st.just("open"), agents, tabs)
endings = st.one_of(
    st.tuples(st.just("close"), agents, tabs),
    st.tuples(st.just("close_all"), agents),
    st.tuples(st.sampled_from(["accept", "reject"]), st.integers(-4, 1)),
)


class RegistryMachine(RuleBasedStateMachine):
    """The rig checks the registry against its model at every step and in every listener."""

    def __init__(self):
        super().__init__()
        self.rig = Rig(agents=3)

    @rule(operation=opens)
    def open(self, operation):
        self.rig.do(*operation)

    @rule(operation=endings)
    def end(self, operation):
        self.rig.do(*operation)

    @rule(hook=st.sampled_from(HOOKS), operation=opens)
    def open_from_a_listener(self, hook, operation):
        self.rig.do("arm", hook, operation)

    @rule(hook=st.sampled_from(HOOKS), operation=endings)
    def end_from_a_listener(self, hook, operation):
        self.rig.do("arm", hook, operation)

    # Late, since nothing opens afterwards.
    @precondition(lambda self: len(self.rig.opened) > 12)
    @rule(hook=st.sampled_from(HOOKS))
    def stop_from_a_listener(self, hook):
        self.rig.do("arm", hook, ("stop",))

    def teardown(self):
        self.rig.finish()


TestRegistry = RegistryMachine.TestCase
TestRegistry.settings = settings(
    max_examples=100,
    stateful_step_count=40,
    report_multiple_bugs=False,
    phases=[Phase.generate, Phase.shrink],
)
