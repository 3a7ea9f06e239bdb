"""Warnings of an agent whose spans come without its input or its output, as when a tracer records no content."""

from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements

_SQL = statements(__file__, NEWEST=1_000, AGENTS=10)


def missing_text_warnings(connection: Connection) -> list[str]:
    """A sentence for each agent of which most of the newest traces lack one or the other."""
    warnings = []
    for tenant_id, agent, traces, no_input, no_output in connection.tuples(_SQL["agents"]):
        counts = (("input", no_input), ("output", no_output))
        lacks = " and ".join(f"{count:,} have no {field}" for field, count in counts if 2 * count > traces)
        warnings.append(
            f"Turn on the recording of content in the tracer of agent {agent!r} in tenant {tenant_id!r}, or set "
            f"`scorestream.input` and `scorestream.output` on a span: of its {traces:,} newest traces, {lacks}. "
            "Judges and exports need both."
        )
    return warnings
