"""Every public name as a line of text. A release may add lines, and may lose none."""

import inspect
from enum import Enum

import typer.main
from pydantic import BaseModel

import scorestream
import scorestream_client
import scorestream_schemas
from scorestream.cli.main import build
from scorestream.web.app import create_app
from scorestream_schemas.export import MODELS

VIEWS = (
    *("trace_scores", "current_scores", "outcomes", "feedback_records", "feedback_results"),
    *("rollup_scores", "metric_scores", "rewards", "feedback_definitions", "feedback_names", "pattern_steps"),
    *("raw_feedback", "trace_categories"),
)
_COLUMNS = """SELECT concat_ws(' ', 'view', table_schema || '.' || table_name, column_name, udt_name) AS line
              FROM information_schema.columns
              WHERE table_schema = 'scorestream_trulens' OR table_schema = 'scorestream' AND table_name = ANY(%s)"""


def surface(site):
    return {
        *(f"python scorestream_schemas.{name}" for name in scorestream_schemas.__all__),
        *_python(scorestream),
        *_python(scorestream_client),
        *_commands(typer.main.get_command(build()), "command scorestream"),
        *_routes(create_app(site.settings).openapi()),
        *_topics(site),
        *(row["line"] for row in site.sql(_COLUMNS, list(VIEWS))),
    }


def _python(package):
    for name in package.__all__:
        value, line = getattr(package, name), f"python {package.__name__}.{name}"
        yield line
        if not inspect.isclass(value):
            yield from _parameters(line, value)
        elif issubclass(value, Enum):
            yield from (f"{line}.{member.name} = {member.value}" for member in value)
        elif issubclass(value, Exception):
            yield from (f"{line} is a {base.__name__}" for base in value.__mro__[1:-2])
        elif not issubclass(value, BaseModel):  # Their fields are under `topic`.
            yield from _parameters(line, value)
            for member_name, member in inspect.getmembers(value):
                if not member_name.startswith("_") and member_name not in dir(tuple):
                    yield f"{line}.{member_name}"
                    yield from _parameters(f"{line}.{member_name}", member) if inspect.isfunction(member) else ()


def _parameters(line, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD) and parameter.name != "self":
            yield f"{line}({parameter.name} at {place})"
        elif parameter.kind is parameter.KEYWORD_ONLY:
            yield f"{line}({parameter.name}=)"


def _commands(command, line):
    yield line
    yield from (f"{line} {flag}" for parameter in command.params for flag in parameter.opts if flag.startswith("-"))
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from _commands(subcommand, f"{line} {name}")


def _routes(document):
    def fields(schema):
        if "$ref" in schema:
            schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        return fields(schema["items"]) if "items" in schema else schema.get("properties", ())

    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            line = f"route {method.upper()} {path}"
            yield line
            yield from (f"{line} takes {each['name']}" for each in operation.get("parameters", ()))
            for status, reply in operation["responses"].items():
                schema = reply.get("content", {}).get("application/json", {}).get("schema", {})
                yield from (f"{line} gives {name}" for name in fields(schema) if status.startswith("2"))


def _topics(site):
    existing = site.cluster.metadata().topics
    if site.prefix + "spans" in existing:
        yield "topic spans"
    for topic, model in MODELS.items():
        if site.prefix + topic in existing:
            yield from (f"topic {topic} {name}" for name in model.model_fields)
