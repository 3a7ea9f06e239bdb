"""How many rows a step is given, by a clock that the test moves."""

from types import SimpleNamespace

import pytest

from scorestream.postgres import steps


@pytest.mark.parametrize(("fixed_seconds", "least", "settles_at"), [(0.1, 1, 1_000), (0.3, 400, 400)])
def test_neither_a_rest_nor_a_slow_server_shrinks_the_steps_to_nothing(monkeypatch, fixed_seconds, least, settles_at):
    spent, sizes = [], []
    monkeypatch.setattr(steps, "time", SimpleNamespace(monotonic=lambda: sum(spent)))

    def step(size):
        sizes.append(size)
        spent.append(fixed_seconds + size / 10_000)
        return len(sizes) < 30

    steps.in_steps(step, least, between=lambda: spent.append(1))
    assert sizes[-1] == pytest.approx(settles_at, rel=0.01)


@pytest.mark.parametrize(("fixed_seconds", "row_seconds", "at_least", "at_most"), [(0, 0.01, 9, 10), (0.15, 0, 20, 99)])
def test_pieces_shrink_only_while_that_makes_them_quicker(fixed_seconds, row_seconds, at_least, at_most):
    pacer = steps.Pacer(0.1, 20)
    for _ in range(30):
        pacer.took(fixed_seconds + pacer.size * row_seconds)
    assert at_least <= pacer.size <= at_most
