"""The query of an export, and its rows, streamed from one snapshot."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal, Self

from psycopg.rows import dict_row
from pydantic import Field, model_validator

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.statements import statements
from scorestream.reports.exports.kinds import MIN_SCORE, NOISE, Form, Kind
from scorestream.reports.matching import REWARD_COLUMNS, Filters, Matching
from scorestream_client.filters import AnyCase
from scorestream_client.query_errors import Name, QueryError
from scorestream_client.rules import Rules

_SQL = statements(
    __file__,
    # `streamed` fills these two in.
    WHERE="$WHERE",
    ROW_MATCHES="$ROW_MATCHES",
    BEGAN_IN_PERIOD="(%(since)s::timestamptz IS NULL OR began_at >= %(since)s) "
    "AND (%(until)s::timestamptz IS NULL OR began_at < %(until)s)",
    PAYLOADS="o.body -> 'input' AS input, o.body -> 'output' AS output, o.body -> 'tools' AS tools, "
    "o.body -> 'data' -> 'messages' AS messages, o.text_expired, "
    "o.body ->> 'incomplete_text' <> '{}' AND o.text_expired IS NOT true AS incomplete",
    REPLACED='o.status IS DISTINCT FROM r.status OR o.rewritten_at > r."timestamp"',
    UNFINISHED="EXISTS (SELECT FROM scorestream.results e "
    "WHERE e.trace_urn = t.trace_urn AND e.tenant_id = t.tenant_id AND e.due_at IS NOT NULL)",
    # Under the mean, the judges that failed for good. A rubric has counted them in the composite already.
    FAILED="ARRAY(SELECT e.name FROM scorestream.results e JOIN scorestream.definitions d "
    "USING (feedback_definition_id) WHERE t.grades IS NULL AND e.trace_urn = t.trace_urn AND e.tenant_id = t.tenant_id "
    "AND e.status = 'failed' AND e.due_at IS NULL AND d.confidence > 0)",
    # The first key of the order. It is null for every row unless there is a seed.
    SHUFFLED_TRACE="sha256(convert_to(%(seed)s::text || ' ' || t.tenant_id || ' ' || t.trace_urn, 'UTF8'))",
    SHUFFLED_GROUP="sha256(convert_to(%(seed)s::text || ' ' || t.tenant_id || ' ' || t.group_id, 'UTF8'))",
    SHUFFLED_FROZEN_GROUP="sha256(convert_to(%(seed)s::text || ' ' || r.tenant_id || ' ' || r.group_id, 'UTF8'))",
)
_ROWS_AT_ONCE = {
    "scores": 5_000,
    "rewards": 5_000,
    "groups": 50,
    "kto": 50,
    "dpo": 50,
    "sft": 50,
}  # A payload may be 1 MB.


class ExportQuery(Filters):
    sees_offline = sees_retries = True

    kind: Annotated[Kind, AnyCase] = Field(description="What to export.")
    min_score: float | None = Field(
        None, ge=-1, le=1, description=f"The lowest composite, or frozen reward. For sft the default is {MIN_SCORE}."
    )
    form: Annotated[Form, AnyCase] | None = Field(
        None, description="Prompts as strings or messages. Without it, the commoner."
    )
    margin: float | None = Field(
        None, ge=0, le=2, description=f"dpo: the least gap between a pair's scores. The default is {NOISE}."
    )
    frozen: bool = Field(False, description="groups and dpo: go by the frozen rewards, not by the current scores.")
    shuffle: int | None = Field(None, description="Mix the rows, by this seed. One seed always gives one order.")
    worst: int | None = Field(None, ge=1, le=2**31, description="tasks: only this many, those with the lowest scores.")
    solved: Annotated[Literal["always", "never", "sometimes"], AnyCase] | None = Field(
        None, description="tasks: only those of the run that were solved so often."
    )

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        for name in ("form", "shuffle"):
            if getattr(self, name) is not None and not self.kind.has_payloads:
                raise QueryError(Name(name), " is only for groups, kto, dpo and sft")
        for name in ("worst", "solved"):
            if getattr(self, name) is not None and self.kind is not Kind.TASKS:
                raise QueryError(Name(name), " is only for tasks")
        if self.solved and not self.run:
            raise QueryError(Name("solved"), " needs a run: set ", Name("run"))
        if self.margin is not None and self.kind is not Kind.DPO:
            raise QueryError(Name("margin"), " is only for dpo")
        if self.frozen and not self.kind.is_grouped:
            raise QueryError(Name("frozen"), " is only for groups and dpo")
        return self


def rules_by_version(connection: Connection) -> dict[int, Rules]:
    return {version: Rules.model_validate_json(text) for version, text in connection.tuples(_SQL["rules"])}


@contextmanager
def streamed(connection: Connection, tenant_id: str | None, query: ExportQuery) -> Iterator[Iterator[Row]]:
    """Stream the rows through a server-side cursor. Call it inside `snapshot`."""
    if query.kind is Kind.SFT:
        query = query.changed(min_score=None)  # The `Chooser` applies it, and counts what it leaves out.
    period = {"since": query.since, "until": query.until}
    name: str = query.kind
    if query.kind.is_grouped:
        name = "frozen_groups" if query.frozen else "current_groups"
        query = query.changed(since=None, until=None)  # Their statements apply the period to whole groups.
    matching = Matching(connection, tenant_id, query)
    columns = REWARD_COLUMNS | ({"composite": "composite"} if query.kind is Kind.SCORES else {})
    statement = matching.filled(_SQL[name], ROW_MATCHES=matching.rows_of("r", columns))
    seed = None if query.shuffle is None else str(query.shuffle)
    connection.execute(_SQL["read_all"])
    with connection.cursor("export", row_factory=dict_row, binary=True) as cursor:
        cursor.itersize = _ROWS_AT_ONCE[query.kind]
        yield iter(
            cursor.execute(
                statement, matching.parameters | period | {"seed": seed, "best_first": query.kind is Kind.DPO}
            )
        )
