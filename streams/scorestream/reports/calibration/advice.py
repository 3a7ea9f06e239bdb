"""Where fitted shares may become a rubric: on the task types that their judges grade, if nothing stands in the way."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from scorestream.evaluations.store.definitions import current_definitions
from scorestream.postgres.connection import Connection
from scorestream.reports.calibration.reading import GROUP_FIELDS, Labelled, ungraded_agents
from scorestream.reports.calibration.rubric_text import rubric_text
from scorestream.scores.metrics import folded
from scorestream.scores.store.transactions import current

_MOST_TASK_TYPES = 20
_TASK_TYPE = GROUP_FIELDS.index("task_type")


def advised_rubrics(
    connection: Connection,
    tenant_id: str,
    traces: Sequence[Labelled],
    spellings: Sequence[str],
    shares: Mapping[str, float],
    missing: Mapping[str, float],
) -> str:
    """`spellings` are those of the judges that have a share.

    It never names "*", which would give the lowest quality to every task type that these judges do not grade.
    """
    graded = (trace for trace in traces if any(trace.scores.get(name) is not None for name in spellings))
    counts = Counter(trace.group[_TASK_TYPE] or "default" for trace in graded)
    task_types = sorted(counts, key=lambda name: (-counts[name], name))[:_MOST_TASK_TYPES]
    rules, ungraded = current(connection).rules, ungraded_agents(connection, tenant_id, task_types, spellings)
    named = set(map(folded, shares))
    sampled = [
        one.name for one in current_definitions(connection) or () if one.sample < 1 and folded(one.name) in named
    ]

    def obstacles(task_type: str) -> Iterator[str]:
        if sampled:
            yield f"A rubric needs its judges on every trace: first set sample = 1 for {', '.join(map(repr, sampled))}."
        if (name := rules.rubric_name(task_type)) is not None:
            yield f"The rubric {name!r} covers this task type: put the shares in that, to keep its other keys."
        if task_type in ungraded:
            yield (
                f"These judges do not grade the agent {ungraded[task_type]!r}, which would get -0.5: "
                "first give it another task_type."
            )

    return "\n".join(rubric_text(name, shares, missing, list(obstacles(name))) for name in task_types)
