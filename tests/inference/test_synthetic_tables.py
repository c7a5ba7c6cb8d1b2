"""A small sample of the generated tables. `python -m tests.inference.synthetic_tables` runs the full benchmark."""

from tests.inference.synthetic_tables import Outcome, classify_outcome, generate_table


def test_generated_holdouts_are_never_scored_incorrectly_without_confirmation(tmp_path):
    tables = {seed: generate_table(seed) for seed in range(34, 50)}
    small_tables = {seed: table for seed, table in tables.items() if table.case_count <= 60}
    outcomes = {seed: classify_outcome(table, tmp_path, proposal_count=1) for seed, table in small_tables.items()}
    assert [seed for seed, outcome in outcomes.items() if outcome in (Outcome.INCORRECT, Outcome.INPUT_ERROR)] == []
    assert Outcome.CORRECT in outcomes.values()
