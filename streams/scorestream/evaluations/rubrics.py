"""What a rubric asks of the Feedbacks that it names."""

from collections.abc import Iterable

from scorestream.evaluations.definitions import Definition
from scorestream.scores.metrics import folded
from scorestream.scores.rule_changes import rule_name
from scorestream_client.errors import ScorestreamError
from scorestream_client.rules import Rules


def rubric_metrics(rules: Rules) -> dict[str, str]:
    """The folded name of each metric that a rubric names, with the key of one such rubric."""
    return {folded(metric): name for name, rubric in rules.rubrics.items() for metric in rubric.metrics}


def refuse_samples(rules: Rules, definitions: Iterable[Definition]) -> None:
    """Raises ScorestreamError for a rubric that names a sampled Feedback, or anything that gives categories.

    Chance would decide the rewards under the first, and the second gives no grade.
    """
    named = rubric_metrics(rules)
    definitions = list(definitions)
    categorical = [name for name, metric in rules.metrics.items() if metric.categories]
    for name in categorical + [definition.name for definition in definitions if definition.categories]:
        if rubric := named.get(folded(name)):
            raise ScorestreamError(
                f"[{rule_name('rubrics', rubric)}] names {name!r}, which gives a category, but a rubric needs a score: "
                "take it out of the rubric."
            )
    for definition in definitions:
        if definition.sample < 1 and (rubric := named.get(folded(definition.name))):
            raise ScorestreamError(
                f"[{rule_name('rubrics', rubric)}] names the Feedback {definition.name!r}, whose sample is "
                f"{definition.sample:g}, but a rubric needs it on every trace: take it out of the rubric, or set its "
                "sample to 1 and run `scorestream init`."
            )
