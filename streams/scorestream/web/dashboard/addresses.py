"""Reading a page's query from its address, and carrying its filters into its forms and links."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from fastapi import Request
from pydantic import ConfigDict

from scorestream.reports.listing import METRIC
from scorestream.reports.matching import Filters
from scorestream.reports.query import Parameters, parameters_of
from scorestream_client.filters import slice_parameters
from scorestream_client.query_errors import NotFound, QueryError

Q = TypeVar("Q", bound=Parameters)


class PageQuery(Parameters):
    """The query of a page without a form of filters. Its address also holds what others read, such as the tenant."""

    model_config = ConfigDict(extra="ignore")


class Address(Generic[Q]):
    """`query` is None where the address cannot be read. `problem` then says why, and the page keeps its form."""

    def __init__(self, request: Request, query: type[Q], **defaults: str | None) -> None:
        asked = request.query_params
        self.parameters = parameters_of(query)
        lists = [name for name, each in self.parameters.items() if each.kind == "array"]
        sent: dict[str, Any] = dict(asked) | {name: list(filter(None, asked.getlist(name))) for name in lists}
        self.typed = {
            name: value for name in self.parameters if (value := sent.get(name) or defaults.get(name)) is not None
        }
        """The query's parameters as they were typed."""
        self.filter_names = [name for name in Filters.model_fields if name in self.parameters]
        self.filters = {name: self.typed[name] for name in self.filter_names if name in self.typed}
        self.query: Q | None = None
        self.problem: str | None = None
        with self.noting_problems():
            self.query = query.read(self.typed)

    @contextmanager
    def noting_problems(self) -> Iterator[None]:
        """Keep a report's refusal as the `problem`, in which each parameter has the label of its control."""
        try:
            yield
        except QueryError as error:
            self.problem = error.worded(lambda name: self.parameters[name].label if name in self.parameters else name)
        except NotFound as error:
            self.problem = str(error)

    @property
    def status(self) -> int:
        return 422 if self.query is None else 200

    @property
    def filters_of_traces(self) -> dict[str, Any]:
        """The filters for a link to all the comments on these traces. There, `metric` would be the comment's own."""
        if "metric" not in self.filters or self.filters.keys() & {"min_value", "max_value", "counted_in"}:
            return self.filters
        return self.filters | {"metric": None, "counted_in": METRIC + self.filters["metric"]}

    def within(self, field: str, value: str | None) -> dict[str, Any]:
        """The filters, narrowed to one slice."""
        [(name, wanted)] = slice_parameters(field, value).items()
        if self.parameters[name].kind == "array":
            return self.filters | {name: list(dict.fromkeys([*self.filters.get(name, ()), wanted]))}
        return self.filters | {name: wanted}
