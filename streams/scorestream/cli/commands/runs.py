from typing import TYPE_CHECKING, Annotated

import typer

from scorestream.cli.options import Config, Json, Tenant, open_database
from scorestream.cli.output import err, out, print_json, printable, table
from scorestream.cli.queries import OneTenant, Typed, with_query

if TYPE_CHECKING:
    from scorestream.runs.query import RunReply, RunStepReply

group = typer.Typer(invoke_without_command=True)

_TASKS_NAMED = 5
_LETTERS_SHOWN = 2_000


@group.callback()
def runs(
    context: typer.Context,
    limit: Annotated[int, typer.Option("--limit", min=1, max=2**31, help="At most this many runs.")] = 100,
    tenant: Tenant = None,
    json: Json = False,
    config: Config = None,
) -> None:
    """List the training runs and experiments, with their warnings. `runs show` opens one."""
    if context.invoked_subcommand:
        if tenant or json:
            raise typer.BadParameter(f"put --tenant and --json after `{context.invoked_subcommand}`")
        return
    from scorestream.runs.query import RunsQuery
    from scorestream.runs.report import list_runs

    with open_database() as connection:
        found = list_runs(connection, tenant, RunsQuery().changed(limit=limit))
    if json:
        print_json(found)
    elif found:
        names = ("tenant_id", "run", "steps", "rollouts", "first_reward", "last_reward", "last_at")
        rows = ([*map(run.get, names), ", ".join(one["kind"] for one in run["warnings"]) or None] for run in found)
        headings = ("tenant", "run", "steps", "rollouts", "first reward", "last", "newest (UTC)", "warnings")
        out.print(table(headings, rows))
    else:
        err.print("No runs yet. Train with RewardFunction, or publish outcomes that have an offline_run.")


@with_query("scorestream.runs.query:RunQuery", "scorestream.runs.query:RunStepQuery", arguments={"run": "RUN"})
def show(typed: Typed, tenant: OneTenant = None, json: Json = False, config: Config = None) -> None:
    """Show a run's steps, tasks and warnings. With --step or --group-id: a group's rollouts."""
    from scorestream.runs.query import RunQuery, RunStepQuery
    from scorestream.runs.report import show_run, show_step

    if typed.given.keys() & {"step", "group_id"}:
        query = typed.read(RunStepQuery)
        with open_database() as connection:
            step = show_step(connection, tenant, query)
        (print_json if json else _print_step)(step)
    else:
        whole = typed.read(RunQuery)
        with open_database() as connection:
            run = show_run(connection, tenant, whole)
        (print_json if json else _print_run)(run)


group.command("show")(show)


def _print_run(run: "RunReply") -> None:
    """The warnings come last, where a long table leaves them in sight."""
    grades = sorted({name for step in run["steps"] for name in step["grades"]})
    metrics = [one["metric"] for one in run["metrics"] if one["metric"] not in grades]
    rows = (
        [
            *(step["step"], step["rollouts"], step["reward"]),
            *(*map(step["grades"].get, grades), *map(step["metrics"].get, metrics)),
            None if step["output_tokens"] is None else round(step["output_tokens"]),
            *(step["judge_errors"], step["flat_groups"]),
        ]
        for step in run["steps"]
    )
    headings = ("step", "rollouts", "reward", *grades, *metrics, "tokens out", "judge errors", "flat groups")
    out.print(table(headings, rows, run["run"]))
    lines = []
    for kind, count in run["task_counts"].items() if any(run["task_counts"].values()) else ():
        named = [task["task_id"] for task in run["tasks"][kind][:_TASKS_NAMED]]
        some = f" ({', '.join(named)}{' and more' * (count > len(named))})" if named else ""
        lines.append(f"Tasks {kind} solved: {count:,}{some}")
    if run["without_task"]:
        lines.append(f"Rollouts without a task_id: {run['without_task']:,}")
    for warning in run["warnings"]:
        lines.append(f"Warning, {warning['kind']}: {warning['text']}")
        lines += [f"  step {one['step'] or '-'}: {one['trace_urn']}" for one in warning["examples"]]
    out.print("\n".join(map(printable, lines if run["warnings"] else [*lines, "No warnings."])), soft_wrap=True)


def _print_step(step: "RunStepReply") -> None:
    from scorestream_client.json_bytes import dumps

    shown, *others = step["groups"]
    grades = sorted({name for one in step["rollouts"] for name in one["grades"]})
    metrics = [one["metric"] for one in step["metrics"] if one["metric"] not in grades]
    rows = []
    for one in step["rollouts"]:
        text = one["output"] if isinstance(one["output"], str | None) else dumps(one["output"]).decode()
        figures = (*map(one["grades"].get, grades), *map(one["metrics"].get, metrics))
        rows.append([one["trace_urn"], one["reward"], one["advantage"], *figures, text and text[:_LETTERS_SHOWN]])
    title = f"Group {shown['group_id']}" if shown["group_id"] else "Rollouts without a group"
    out.print(table(("trace", "reward", "advantage", *grades, *metrics, "output"), rows, title))
    if others:
        named = ", ".join(one["group_id"] or "-" for one in others[:_TASKS_NAMED])
        err.print(printable(f"Other groups: {len(others) + step['left_out']:,}. Give --group-id one, such as {named}."))
