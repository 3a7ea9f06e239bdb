"""The table of assignments. Labels are votes, and go as other records do."""

from scorestream.postgres.lifecycle import Table

TABLES = (
    Table(
        name="review_draws",
        trace="trace = ANY(ARRAY[hashtextextended(w.urn, 0)])",
        # The table has only a week of what people were shown, so it needs no index for this.
        actor="reviewer = hashtextextended(%(actor)s, 0)",
        plain="queue state",
    ),
)
