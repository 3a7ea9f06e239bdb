"""The options by which commands select traces. They are the filters of the API, and are checked as it checks them."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from scorestream_client.errors import ScorestreamError

if TYPE_CHECKING:
    from pydantic import BaseModel

    from scorestream.postgres.connection import Connection

Q = TypeVar("Q", bound="BaseModel")
Typed = dict[str, Any]
"""The filters that were given, as they were typed."""

_FIELDS = ("agent", "variant", "task_type", "model", "environment", "policy_version", "status", "pattern_id")
_OPTIONS: dict[str, tuple[Any, str]] = {
    "since": (str | None, "From this time: a date, a duration ago such as 24h, today or yesterday. No zone means UTC."),
    "until": (str | None, "Before this time."),
    **{name: (str | None, f"Only this {name}.") for name in (*_FIELDS, "group_id", "session_id", "actor_urn")},
    "tag": (list[str] | None, "Only this KEY:VALUE. Repeat it for several."),
    "missing": (list[str] | None, "Only traces without this field or tag:KEY."),
    "min_score": (float | None, "The lowest composite."),
    "max_score": (float | None, "The highest composite."),
    "metric": (str | None, "A metric, shown on its own scale."),
    "min_value": (float | None, "The lowest value of --metric."),
    "max_value": (float | None, "The highest value of --metric."),
    "comment": (str | None, "Words that one comment must all hold."),
    "evaluation": (str | None, "`failed`: only traces with a failed evaluation."),
}


def with_filters(*only: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the filters, or only those named, as options. Its first parameter, `typed`, receives them."""
    names = only or tuple(_OPTIONS)

    def option(name: str) -> inspect.Parameter:
        kind, words = _OPTIONS[name]
        flag = typer.Option(_flag(name), help=words, rich_help_panel="Filters")
        annotation = Annotated[kind, flag]  # type: ignore[valid-type]
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**options: Any) -> None:
            command({name: value for name in names if (value := options.pop(name)) not in (None, [])}, **options)

        _, *own = inspect.signature(command).parameters.values()
        parameters = [*own, *map(option, names)]
        run.__dict__["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def read_query(model: type[Q], typed: Typed) -> Q:
    """Raises typer.BadParameter. An empty value is refused, since an unset shell variable would select everything."""
    from pydantic import ValidationError

    for name, value in typed.items():
        if "" in (value if isinstance(value, list) else [value]):
            raise typer.BadParameter("must not be empty", param_hint=_flag(name))
    try:
        return model.model_validate(typed)
    except ValidationError as error:
        fault = error.errors()[0]
        hint = _flag(str(fault["loc"][0])) if fault["loc"] else None
        raise typer.BadParameter(fault["msg"].removeprefix("Value error, "), param_hint=hint) from None


def one_tenant(connection: "Connection", tenant: str | None) -> str:
    """The tenant that was named, or else the only one. Raises ScorestreamError where there are several."""
    from scorestream.reports.browsing import busiest_tenants

    found = [tenant] if tenant is not None else busiest_tenants(connection, 20)
    if len(found) > 1:
        raise ScorestreamError(f"There are several tenants ({', '.join(found)}): choose one with --tenant.")
    return found[0] if found else "default"


OneTenant = Annotated[str | None, typer.Option("--tenant", help="Needed where there are several.")]
NO_MATCH = "No trace matches. Check the tenant, and widen the filters."
