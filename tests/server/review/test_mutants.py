import ast

import pytest

from tools.mutants import MUTANTS, ROOT, TARGET, InconclusiveError, mutate


def test_each_mutant_applies_and_is_a_different_program():
    source = (ROOT / TARGET).read_text()
    programs = [source, *(mutate(source, mutant) for mutant in MUTANTS.values())]

    assert len({ast.dump(ast.parse(program)) for program in programs}) == 7


def test_a_loop_that_has_changed_is_reported():
    source = (ROOT / TARGET).read_text().replace("earlier", "other")

    with pytest.raises(InconclusiveError, match="has changed"):
        mutate(source, MUTANTS["it runs once"])
