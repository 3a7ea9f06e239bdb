"""Refusals and warnings of rubrics whose terms may never get evidence."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from scorestream.evaluations.loading import feedbacks_of
from scorestream.evaluations.store.definitions import current_definitions
from scorestream.postgres.connection import Connection
from scorestream.postgres.statements import statements
from scorestream.scores.metrics import folded
from scorestream.scores.rule_changes import rule_name
from scorestream.scores.undecayed import key_of
from scorestream_client.errors import ScorestreamError
from scorestream_client.rules import BUILT_IN_TERMS, Rules
from scorestream_client.settings import Settings

_SQL = statements(__file__)


def refuse_unknown_judges(stored: Rules, rules: Rules, feedback_names: Iterable[str]) -> None:
    """Raises ScorestreamError for a new gate or veto that is no Feedback and is not in `[metrics]`.

    A misspelt veto would never trip, and a misspelt gate would never pass. What is stored already is let through.
    """
    known = {folded(name): name for name in (*feedback_names, *rules.metrics)}
    for name, rubric in rules.rubrics.items():
        had = stored.rubrics[name].deciding_metrics if name in stored.rubrics else []
        for metric in rubric.deciding_metrics:
            if folded(metric) not in known and metric not in had:
                raise ScorestreamError(
                    f"[{rule_name('rubrics', name)}] has the {'gate' if metric == rubric.gate else 'veto'} {metric!r}, "
                    f"which is no built-in term, Feedback or declared metric; the nearest name is "
                    f"{_nearest(metric, known)!r}. Mend it, add its Feedback's module to [evaluations], or, if its "
                    f"verdicts come as signals, declare it as [{rule_name('metrics', metric)}]."
                )


def checked_rules(connection: Connection, settings: Settings, stored: Rules) -> Rules:
    """The file's rules over the stored ones. Raises as `refuse_unknown_judges` does.

    It imports the judges only for a name that no stored Feedback has, since `rescore` may run where their code is not.
    """
    rules, names = settings.rules_over(stored), [each.name for each in current_definitions(connection) or ()]
    try:
        refuse_unknown_judges(stored, rules, names)
    except ScorestreamError:
        names += (feedback.name for feedback in feedbacks_of(settings))
        refuse_unknown_judges(stored, rules, names)
    return rules


def _nearest(metric: str, known: dict[str, str]) -> str:
    """The most alike of the built-in terms and the `known` names, which are keyed by their folded form."""
    spellings = {folded(term): term for term in BUILT_IN_TERMS} | known
    return spellings[get_close_matches(folded(metric), spellings, n=1, cutoff=0)[0]]


def rubric_warnings(connection: Connection, rules: Rules) -> list[str]:
    return [*_unknown_terms(connection, rules), *_idle_feedbacks(connection, rules)] if rules.rubrics else []


def _idle_feedbacks(connection: Connection, rules: Rules) -> Iterator[str]:
    """A sentence for each Feedback that a rubric names, and that can never give it evidence."""
    for definition in current_definitions(connection) or ():
        task_types, metric = (definition.when or {}).get("task_type"), folded(definition.name)
        for name, rubric in rules.rubrics.items():
            named = f"[{rule_name('rubrics', name)}] names the Feedback {definition.name!r}"
            if metric in map(folded, rubric.metrics) and task_types and name not in map(rules.rubric_name, task_types):
                yield f"{named}, which never runs on its traces: add the task type to the Feedback's `when`."
            elif metric in map(key_of, rubric.terms) and not definition.confidence:
                yield f"{named}, whose results are no evidence: give it a confidence above 0."


def _unknown_terms(connection: Connection, rules: Rules) -> Iterator[str]:
    """A sentence for each metric that a rubric names, and that no Feedback, record or `[metrics]` has."""
    seen = sorted(name for (name,) in connection.tuples(_SQL["known_metrics"]))
    known = {folded(name): name for name in (*seen, *rules.metrics)}
    for name, rubric in rules.rubrics.items():
        for metric in rubric.metrics:
            if folded(metric) not in known:
                yield (
                    f"[{rule_name('rubrics', name)}] names {metric!r}, which is no known metric; the nearest name is "
                    f"{_nearest(metric, known)!r}. Mend it, or declare it as [{rule_name('metrics', metric)}]."
                )
