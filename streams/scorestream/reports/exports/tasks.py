"""The tasks that stored traces were given, as rows for an experiment."""

from collections import Counter
from collections.abc import Collection, Generator
from typing import Any

from psycopg.rows import dict_row

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.statements import statements
from scorestream.reports.exports.selection import ExportQuery
from scorestream.reports.matching import Matching, during
from scorestream.spans.chat import is_message
from scorestream.spans.transcript import transcript_of
from scorestream.spans.values import as_dict, as_list
from scorestream_client.training.completions import FINAL_STATE

_SQL = statements(__file__, WHERE="$WHERE")
_ROWS_AT_ONCE = 50  # A payload may be 1 MB.

OF_THE_ANSWER = ("messages", "contexts", FINAL_STATE)
"""The keys of `data` that tell what one run did. A judge must not read them beside another run's answer."""


def task_rows(
    connection: Connection,
    tenant_id: str | None,
    query: ExportQuery,
    task_ids: Collection[str] | None,
    left_out: Counter[str],
) -> Generator[Row, None, None]:
    """A row for each trace, oldest or else worst first. Call it inside `snapshot`.

    Offline traces match only where a run is named, or an experiment's crashes would be the next file's worst tasks.
    """
    matching = Matching(connection, tenant_id, during(query, query.since, query.until))
    own = {"by_score": query.worst is not None, "task_ids": None if task_ids is None else list(task_ids)}
    with connection.cursor("tasks", row_factory=dict_row, binary=True) as cursor:
        cursor.itersize = _ROWS_AT_ONCE
        for row in cursor.execute(matching.filled(_SQL["tasks"]), matching.parameters | own):
            outcome = row.pop("body")
            asked, data = conversation_asked(outcome), outcome.get("data")
            flaws = as_dict(outcome.get("incomplete_text"))
            if asked in (None, "", [], {}):
                left_out["no_input"] += 1
            elif "input" in flaws or ("messages" in flaws and asked != outcome.get("input")):
                left_out["incomplete"] += 1
            else:
                if isinstance(data, dict):
                    data = {key: value for key, value in data.items() if key not in OF_THE_ANSWER} or None
                yield row | {"input": asked, "data": data}


def conversation_asked(outcome: Row) -> Any:
    """The conversation up to the user's last message. Where that is its first turn, it is the input as it was sent.

    The system messages in `data.messages` are left out, since they are the prompt that an experiment changes.
    """
    asked = outcome.get("input")
    own = transcript_of({"input": asked})
    if sum(turn.role == "user" for turn in own.turns) > 1 or (len(own.turns) > 1 and own.turns[-1].role != "user"):
        said = _said_by_user(asked)
        return as_list(asked)[: said[-1][0] + 1] if said else asked
    messages = as_list(as_dict(outcome.get("data")).get("messages"))
    # An agent may wrap the question in a template, and may add messages of its own in the user's role.
    said, question = _said_by_user(messages), (own.question or "").strip()
    ends = [at for at, text in said if text.strip() == question] or [at for at, text in said if question in text]
    if not ends:
        return asked
    earlier = [one for one in messages[: ends[-1]] if as_dict(one).get("role") not in ("system", "developer")]
    if asked is None:
        return [*earlier, messages[ends[-1]]] if earlier else dict(said)[ends[-1]]
    return [*earlier, {"role": "user", "content": own.question}] if earlier and question else asked


def _said_by_user(messages: Any) -> list[tuple[int, str]]:
    """The place and the text of each of the user's messages in a list."""
    listed = enumerate(messages if isinstance(messages, list) else ())
    texts = ((at, transcript_of({"input": [one]}).question) for at, one in listed if is_message(one))
    return [(at, text) for at, text in texts if text]
