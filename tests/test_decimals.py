"""How figures are written."""

import pytest

from scorestream.cli.output import table
from scorestream.decimals import decimals, dollars


@pytest.mark.parametrize(
    ("value", "written"), [(0.5, "0.50"), (0.0004, "0.0004"), (-0.000423, "-0.00042"), (0, "0.00"), (-1e-17, "0.00")]
)
def test_only_a_figure_that_is_zero_reads_as_zero(value, written):
    assert decimals(value) == written


@pytest.mark.parametrize(
    ("value", "written"),
    [(0, "$0.00"), (0.000025, "$0.000025"), (0.00014, "$0.00014"), (0.0123, "$0.0123"), (1234.5, "$1,234.50")],
)
def test_dollars_keep_two_significant_digits(value, written):
    assert dollars(value) == written


def test_what_decay_leaves_of_a_score_reads_as_zero_beside_a_small_cost():
    columns = table(("composite", "cost $"), [(-2.8e-8, 2.5e-5)]).columns
    assert [str(cell) for column in columns for cell in column.cells] == ["0.000", "0.000025"]
