"""A command's options, made from its report's query.

Loading a query loads its report and the database driver, which is too slow for `--help` and for the other commands.
So a command names its query as text, and gets the options only when it is the one that was asked for.
"""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial, update_wrapper
from pkgutil import resolve_name
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from scorestream_client.errors import ScorestreamError
from scorestream_client.query_errors import QueryError

if TYPE_CHECKING:
    from scorestream.reports.query import Parameter, Parameters

Q = TypeVar("Q", bound="Parameters")

OneTenant = Annotated[str | None, typer.Option("--tenant", help="Needed where there are several.")]
NO_MATCH = "No trace matches. Check the tenant, and widen the filters."


@dataclass(frozen=True)
class Options:
    """How a command differs from its query."""

    arguments: Mapping[str, str] = field(default_factory=dict)
    """The parameters that are positional, in order, each with the name that `--help` shows."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    helps: Mapping[str, str] = field(default_factory=dict)
    without: Collection[str] = ()

    def spell(self, name: str) -> str:
        return self.arguments.get(name) or "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Typed:
    """What the user typed for the query's parameters."""

    given: dict[str, Any]
    options: Options

    def read(self, query: type[Q]) -> Q:
        """Raises typer.BadParameter. An empty value, as from an unset shell variable, is refused."""
        for name, value in self.given.items():
            if "" in (value if isinstance(value, list) else [value]):
                raise typer.BadParameter(f"{self.options.spell(name)} must not be empty")
        try:
            return query.read({**self.options.defaults, **self.given}, is_local=True)
        except QueryError as error:
            raise typer.BadParameter(error.worded(self.options.spell)) from None


class _QueryCommand:
    """Typer reads a command's options from its signature. This one has only its own until `add_options`."""

    def __init__(self, queries: Collection[str], options: Options, command: Callable[..., None]) -> None:
        update_wrapper(self, command)
        self._queries, self._options, self._command = queries, options, command
        _, *self._own = inspect.signature(command).parameters.values()
        self._sign([])

    def __call__(self, **values: Any) -> None:
        own = {each.name: values.pop(each.name) for each in self._own}
        given = {name: value for name, value in values.items() if value not in (None, False, [], ())}
        try:
            self._command(Typed(given, self._options), **own)
        except QueryError as error:
            raise ScorestreamError(error.worded(self._options.spell)) from None

    def add_options(self) -> None:
        from scorestream.reports.matching import Filters
        from scorestream.reports.query import parameters_of

        taken: dict[str, Parameter] = {}
        for query in self._queries:
            taken = parameters_of(resolve_name(query)) | taken
        names = [name for name in (*self._options.arguments, *taken) if name not in self._options.without]
        self._sign([self._option(taken[name], name in Filters.model_fields) for name in dict.fromkeys(names)])

    def _option(self, parameter: "Parameter", is_filter: bool) -> inspect.Parameter:
        """Values stay text, so that the query alone checks them."""
        name, options = parameter.name, self._options
        kind = {"boolean": bool, "array": list[str] | None}.get(parameter.kind, str | None)
        is_required = parameter.is_required and name not in options.defaults
        words = options.helps.get(name) or _help(parameter, options.defaults.get(name, parameter.default))
        if name in options.arguments:
            declared = typer.Argument(metavar=options.spell(name), help=words)
        else:
            metavar = {"number": "<float>", "integer": "<int>"}.get(parameter.kind)
            panel = "Filters" if is_filter and not is_required else None
            declared = typer.Option(options.spell(name), metavar=metavar, help=words, rich_help_panel=panel)
        default = inspect.Parameter.empty if is_required else False if kind is bool else None
        annotation = Annotated[kind, declared]  # type: ignore[valid-type]
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)

    def _sign(self, of_query: list[inspect.Parameter]) -> None:
        parameters = [*of_query, *(each.replace(kind=each.KEYWORD_ONLY) for each in self._own)]
        self.__signature__ = inspect.Signature(parameters)
        self.__annotations__ = {each.name: each.annotation for each in parameters}


def _help(parameter: "Parameter", default: Any) -> str:
    choices = f" Choices: {', '.join(parameter.choices)}." if parameter.choices else ""
    return parameter.help + choices + (f" Default: {default}." if default else "")


def with_query(*queries: str, **differences: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command an option for each parameter of the queries, which are named as `module:Class`.

    The command's first parameter receives a `Typed`. The keywords are the fields of `Options`.
    """
    return partial(_QueryCommand, queries, Options(**differences))


def add_query_options(module: ModuleType) -> None:
    """Load the queries of a module's commands. Call it before Typer reads their signatures."""
    for each in vars(module).values():
        if isinstance(each, _QueryCommand):
            each.add_options()
