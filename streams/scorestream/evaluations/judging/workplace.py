"""What a judge gets from the process that runs it: the settings, the rules in force, and the budget."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from scorestream_client.rules import Rules
from scorestream_client.settings import Settings

BUDGET_SPENT = "Today's budget for judges is spent. More comes at 00:00 UTC, or with a higher max_usd_per_day."
BUDGET_HELD = "The judges' requests in flight may use up what is left of today's max_usd_per_day."
AT_THE_CAP = (BUDGET_SPENT, BUDGET_HELD)
"""The results that wait for one of these reasons are put off, and later taken up newest first."""


class Spent(NamedTuple):
    """What some requests to a model used. A model without a price costs 0."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0.0

    def plus(self, other: "Spent") -> "Spent":
        return Spent._make(ours + theirs for ours, theirs in zip(self, other, strict=True))


class Quote(NamedTuple):
    """What a request is expected to cost, before it is made."""

    likely_usd: float
    most_usd: float


class Workplace:
    """This one needs no server, and has no cap. `StoredWorkplace` keeps to the cap that all processes share."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.spent: defaultdict[str, Spent] = defaultdict(Spent)
        """What each judge has spent in this process, by its definition's id. Failed and repeated requests count."""
        self._counting = threading.Lock()

    def rules(self) -> Rules:
        """Raises WaitEval."""
        return self.settings.rules

    @contextmanager
    def paying(self, definition_id: str, quote: Quote) -> Iterator[Callable[[Spent], None]]:
        """Make one request inside this, and give what it used to the yielded function. Raises WaitEval."""

        def count(spent: Spent) -> None:
            with self._counting:
                self.spent[definition_id] = self.spent[definition_id].plus(spent)

        yield count


LOADING_INTO: ContextVar[Callable[[], Workplace] | None] = ContextVar("workplace", default=None)
"""It gives the workplace of the judges that are being made, while the settings and their modules are loaded."""
