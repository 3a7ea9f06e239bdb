"""Finding the Feedbacks of `[judges]` and of `[evaluations] modules`, the only place that code comes from."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib import import_module
from traceback import extract_tb
from types import ModuleType

from scorestream.evaluations.errors import InvalidFeedback
from scorestream.evaluations.feedback import Feedback
from scorestream.evaluations.judging.judge import Judge
from scorestream.evaluations.judging.workplace import LOADING_INTO, Workplace
from scorestream_client.settings import Settings

_AGGS = {"min": min, "max": max}


def feedbacks_of(settings: Settings, make_workplace: Callable[[Settings], Workplace] = Workplace) -> list[Feedback]:
    """Make the settings' judges, and import the modules, which may also lie in the working directory.

    A caller that will run the judges passes `StoredWorkplace`, so that their spending is counted and capped. Each
    Judge's `spent` then says what it has used in this process. Raises InvalidFeedback.
    """
    token = LOADING_INTO.set(cache(lambda: make_workplace(settings)))
    try:
        feedbacks = load_feedbacks(settings.evaluations.modules, list(_judges(settings)))
    finally:
        LOADING_INTO.reset(token)
    for feedback in feedbacks:
        if isinstance(feedback, Judge):
            feedback.require_price()
    return feedbacks


def _judges(settings: Settings) -> Iterator[Judge]:
    for name, section in settings.judges.items():
        options = section.model_dump(exclude_unset=True, exclude_none=True)
        options["agg"] = _AGGS.get(section.agg or "")
        yield Judge(name, **options)


def load_feedbacks(modules: Sequence[str], judges: Sequence[Judge] = ()) -> list[Feedback]:
    """The judges, and then the modules' Feedbacks. Raises InvalidFeedback."""
    if modules and os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    found: dict[str, tuple[Feedback, str]] = {judge.name: (judge, "[judges]") for judge in judges}
    for module in modules:
        feedbacks = list(_held_by(_import(module)))
        if not feedbacks:
            raise InvalidFeedback(f"The module {module!r} holds no Feedback: assign one to a name at its top level.")
        for feedback in feedbacks:
            first, where = found.setdefault(feedback.name, (feedback, module))
            if first is not feedback:
                places = repr(module) if where == module else f"{where!r} and {module!r}"
                raise InvalidFeedback(f"Two Feedbacks are named {feedback.name!r}, in {places}: rename one.")
    return [feedback for feedback, _ in found.values()]


def _import(module: str) -> ModuleType:
    try:
        return import_module(module)
    except InvalidFeedback as error:
        raise InvalidFeedback(f"{str(error).removesuffix('.')}, in the module {module!r}.") from None
    except (Exception, SystemExit) as error:
        lines = [frame for frame in extract_tb(error.__traceback__) if frame.name == "<module>"]
        where = f", at {lines[0].filename}:{lines[0].lineno}" if lines else ""
        raise InvalidFeedback(
            f"The module {module!r} in [evaluations] does not import ({type(error).__name__}: {error}{where}): "
            "mend it, or give its dotted name and put its folder on PYTHONPATH."
        ) from None


def _held_by(module: ModuleType) -> Iterator[Feedback]:
    for name, value in vars(module).items():
        if not name.startswith("__"):
            held = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else [value]
            yield from (item for item in held if isinstance(item, Feedback))
