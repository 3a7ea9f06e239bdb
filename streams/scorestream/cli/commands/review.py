from typing import TYPE_CHECKING, Annotated

import typer

from scorestream.cli.options import Config, Json, open_database, read_settings
from scorestream.cli.output import err, out, print_json, printable
from scorestream.cli.queries import Typed, with_query
from scorestream.decimals import decimals
from scorestream_client.errors import ScorestreamError
from scorestream_client.json_bytes import dumps

if TYPE_CHECKING:
    from scorestream.postgres.connection import Row


@with_query("scorestream.review.query:ReviewQuery", arguments={"urn": "[URN]"})
def review(
    typed: Typed,
    label: Annotated[
        list[str] | None,
        typer.Option("--label", metavar="METRIC=VALUE", help="Label the trace. With no VALUE, take a label back."),
    ] = None,
    comment: Annotated[str | None, typer.Option("--comment", help="Goes with the label.")] = None,
    skip: Annotated[bool, typer.Option("--skip", help="Leave the trace to other reviewers.")] = False,
    reviewer: Annotated[str | None, typer.Option("--reviewer", help="Whose votes these are. Default: local.")] = None,
    tenant: Annotated[str | None, typer.Option("--tenant", help="Needed where there are several.")] = None,
    json: Json = False,
    config: Config = None,
) -> None:
    """Show the next trace to label, without the judges' scores. With a URN and --label, label it."""
    from scorestream.kafka.publisher import Publisher
    from scorestream.reports.tenants import one_tenant
    from scorestream.reports.trace import trace_meant_by
    from scorestream.review import labelling, queues
    from scorestream.review.query import ReviewQuery
    from scorestream.upkeep.redaction import redacted_messages
    from scorestream_client.redaction import redactor_for

    query = typed.read(ReviewQuery)
    urn = query.urn
    if (label or skip) and urn is None:
        raise typer.BadParameter("--label and --skip need the trace's URN", param_hint="URN")
    if label and (skip or not all("=" in each for each in label)):
        raise typer.BadParameter("must be METRIC=VALUE, and cannot go with --skip", param_hint="--label")
    if comment and not label:
        raise typer.BadParameter("needs a --label", param_hint="--comment")
    settings = read_settings()
    if not settings.review.metrics:
        raise ScorestreamError(labelling.NO_QUESTIONS)

    with open_database() as connection:
        if urn and (meant := trace_meant_by(connection, urn, tenant or None)):
            tenant, urn = meant
        who = queues.Reviewer(
            one_tenant(connection, tenant or None), reviewer or queues.KEYLESS, settings.review.metrics
        )
        if urn and label:
            answers = {name: value or None for name, _, value in (each.rpartition("=") for each in label)}
            votes = labelling.votes_for(connection, who, urn, answers, comment)
            Publisher(settings).deliver(redacted_messages(redactor_for(settings.redact), votes.messages))
            queues.note_assignment(connection, who, urn, votes.origin, votes.state, votes.timestamp)
            err.print(printable(f"Sent as {who.name}, for the queue `{votes.origin}`."))
        elif urn and skip:
            queues.skip(connection, who, urn)
            urn = None
        sheet = labelling.sheet(connection, who, urn or queues.assign(connection, who, query.queue, query.filters()))
    if json:
        print_json(sheet)
    elif sheet["trace"] is None:
        err.print("This queue has no more traces for you.")
    else:
        _print_sheet(dict(sheet), is_labelled=bool(label))


def _print_sheet(sheet: "Row", is_labelled: bool) -> None:
    trace = sheet["trace"]
    lines = [trace["trace_urn"]]
    if not is_labelled:
        lines += ["Its text has expired."] if trace["text_expired"] else []
        for name in ("input", "output", "steps", "step_details", "data", "error"):
            if (value := trace[name]) is not None:
                text = value if isinstance(value, str) else dumps(value).decode()
                lines += [f"{name}:", *(f"  {line}" for line in text.splitlines())]
        for question in sheet["questions"]:
            answers = " | ".join(question["choices"]) or "{:g} to {:g}".format(*question["scale"])
            lines.append(f"Answer with: --label {question['metric']}={answers}")
    lines += [f"Judge {judge['metric']}: {decimals(judge['value'])}" for judge in trace["judges"] or ()]
    for line in lines:
        out.print(printable(line), soft_wrap=True)
