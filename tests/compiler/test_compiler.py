"""Circuits compute their rules exactly, and one generator serves every instruction set."""

import random

import pytest
from reference import SAMPLE_RULES

from lifelab import LifelabError, Rule
from lifelab._compiler.block_layout import Arrangement
from lifelab._compiler.blocks import write_block_kernel
from lifelab._compiler.circuit import circuits
from lifelab._compiler.gates import OPERATIONS, apply_to_integers, formulas
from lifelab._compiler.geometry import Variant
from lifelab._compiler.synthesis import Goal, Synthesiser, variable_tables
from lifelab._compiler.targets import TARGETS, assembly, host_target
from lifelab._rules import automaton_of, rule_from_table
from lifelab._rules.factoring import factored


def verdicts(circuit):
    """The circuit's answer to all 512 neighbourhoods at once."""
    cells = variable_tables(9)
    rows = [circuit.row(apply_to_integers, *([c] for c in cells[i : i + 3])) for i in (0, 3, 6)]
    return circuit.step(apply_to_integers, rows, [cells[4]])[0] % 2**512


def counting_rule(seed):
    chance = random.Random(seed)
    born, survives = ("".join(d for d in "012345678" if chance.random() < 0.5) for _ in "BS")
    return Rule(f"B{born}/S{survives}")


@pytest.mark.parametrize("ternary", [True, False])
def test_counting_rules_get_exact_small_circuits(ternary):
    for rule in map(counting_rule, range(80)):
        for circuit, diagram in zip(
            circuits(automaton_of(rule), ternary=ternary), automaton_of(rule).diagrams, strict=True
        ):
            assert verdicts(circuit) == factored(diagram).predicates[0].table
            assert circuit.size() <= 13


@pytest.mark.parametrize("seed", range(6))
def test_any_table_gets_an_exact_circuit(seed):
    chance = random.Random(seed)
    table = chance.getrandbits(512) & ~1
    for _ in range(seed // 2):
        table &= chance.getrandbits(512)
    assert (
        verdicts(circuits(automaton_of(rule_from_table(table)), ternary=seed % 2 == 0)[0]) == table
    )


def test_the_search_finds_nine_gates_for_life():
    assert circuits(automaton_of(Rule("B3/S23")), ternary=True)[0].size() == 9


@pytest.mark.parametrize("variables", range(1, 8))
def test_partial_goals_are_met(variables):
    chance = random.Random(variables)
    for _ in range(30):
        wanted, cared = chance.getrandbits(2**variables), chance.getrandbits(2**variables)
        builder = Synthesiser(variable_tables(variables), ternary=chance.random() < 0.5)
        signal = builder.output(Goal(wanted & cared, ~wanted & cared), range(variables))
        [table] = builder.network([signal]).evaluate(apply_to_integers, variable_tables(variables))
        assert table & cared == wanted & cared


def test_every_gate_has_a_two_input_formula():
    assert set(formulas()) == set(range(256))
    for table, (_, operation, left, right) in formulas().items():
        assert not operation or OPERATIONS[operation](left, right) == table


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.name)
@pytest.mark.parametrize("rule", SAMPLE_RULES[::6])
def test_every_target_gets_vector_code(target, rule):
    signs = {"avx512": "vpternlog", "avx2": "ymm", "sse2": "xmm", "neon": ".16b"}
    for shape in Arrangement.choices(automaton_of(Rule(rule)), target):
        kernel = write_block_kernel(automaton_of(Rule(rule)), target, shape, Variant(True))
        assert signs[target.name] in assembly(kernel, target)


def test_an_instruction_set_that_cannot_run_is_refused(monkeypatch):
    monkeypatch.setenv("LIFELAB_ISA", "mmx")
    with pytest.raises(LifelabError, match="runs only"):
        host_target()
