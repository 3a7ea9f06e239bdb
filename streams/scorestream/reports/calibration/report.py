"""The report of `calibrate`. It changes nothing."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import cast
from urllib.parse import urlencode

import numpy as np

from scorestream.postgres.connection import Connection, Row
from scorestream.postgres.database import snapshot
from scorestream.reports.calibration import sampling
from scorestream.reports.calibration.advice import advised_rubrics
from scorestream.reports.calibration.agreement import Grades, among_reviewers, choices_of, judge_against, widest
from scorestream.reports.calibration.fitting import fit_shares
from scorestream.reports.calibration.inference import CONFIDENCE, FEWEST_LABELS, estimate
from scorestream.reports.calibration.query import CalibrateQuery, CalibrateReply
from scorestream.reports.calibration.reading import (
    MOST_LABELLED,
    Labelled,
    Population,
    graded_counts,
    grades_of,
    labelled_traces,
    population,
)
from scorestream.reports.labels import judged_metrics, spellings_by_metric
from scorestream.reports.matching import Matching, scan_in_parallel
from scorestream.reports.scales import metric_scales
from scorestream.scores.metrics import folded, metric_rules
from scorestream.scores.scales import MetricScale
from scorestream.scores.store.transactions import current
from scorestream_client.query_errors import NotFound, QueryError
from scorestream_schemas import Dimension

MOST_JUDGES = 20
_FEWEST_GRADES = 10
"""A judge needs this many labelled traces to get a share."""
_LEAST_BIAS = 0.05
"""A smaller bias gets no sentence, however sure it is."""
_WORST = 5
_LEFT_OUT = {
    "disagree": "from the queue where judges disagree",
    "chosen": "on traces that a reviewer chose",
    "published": "from other publishers",
}


def calibrate(
    connection: Connection, tenant_id: str, query: CalibrateQuery, asked_of_people: Collection[str] = ()
) -> CalibrateReply:
    """`asked_of_people` are the metrics of `[review]`. They get no share unless `judges` names them.

    Raises NotFound for an unknown metric, and QueryError for metrics that cannot be compared.
    """
    with snapshot(connection):
        scan_in_parallel(connection)
        spellings = spellings_by_metric(connection, tenant_id)
        key, named = _known(query.against, spellings), _named(query.judges, spellings)
        if key in named:
            raise QueryError(f"{query.against} holds the labels, so it cannot also be one of the judges.", at="judges")
        if len(named) > MOST_JUDGES:
            raise QueryError(f"Name at most {MOST_JUDGES} judges.", at="judges")
        matching, names = Matching(connection, tenant_id, query), {key: own[0] for key, own in spellings.items()}
        traces, notes = _peoples(labelled_traces(matching, spellings[key]))
        counts = graded_counts(traces)
        for other in (counts.keys() - spellings.keys()) | {key}:
            del counts[other]
        judged = set(map(folded, judged_metrics(connection, tenant_id)))
        judges = sorted(counts.keys() & judged, key=lambda name: (-counts[name], name))
        listed = named or judges[:MOST_JUDGES]
        if not named and len(judges) > MOST_JUDGES:
            notes.append(f"Of {len(judges):,} judges, these are the {MOST_JUDGES} on most labelled traces.")
        if not named and (others := sorted(names[name] for name in counts.keys() - judged)):
            some = ", ".join(others[:MOST_JUDGES]) + (" and others" if len(others) > MOST_JUDGES else "")
            notes.append(f"No judge gives {some}. To check such a metric all the same, name it among the judges.")
        peoples = set() if named else set(map(folded, asked_of_people))
        fitted = [name for name in listed if counts[name] >= _FEWEST_GRADES and name not in peoples]
        sample = sampling.random_sample(traces)
        everyone = population(matching, {name: spellings[name] for name in fitted}, sampling.cuts_of(sample.traces))
        scale = metric_scales(connection, tenant_id, [names[key]])[names[key]]
        moves_scores = metric_rules(current(connection).rules, names[key]).dimension is not Dimension.NONE

    people, grades = _people(traces), {name: grades_of(traces, spellings[name]) for name in listed}
    by_name = {names[name]: own for name, own in grades.items()}
    compared = _judges(tenant_id, traces, people, by_name)
    notes = [*_bias_notes(people, by_name), *_contrary_notes(compared), *notes]
    sampled = {name: grades_of(sample.traces, spellings[name]) for name in fitted}
    predictors = {name: own for name, own in sampled.items() if not sampling.follows_the_labels(name, own, everyone)}
    notes += _sample_notes(sample, everyone, [names[name] for name in fitted if name not in predictors])
    if moves_scores and traces:
        notes.append(
            f"Unless a rubric applies, a label also moves its trace's composite, which is why that is no judge here. "
            f'To keep labels out of it, set dimension = "none" for {names[key]} under [metrics].'
        )
    reply = {
        "tenant_id": tenant_id,
        "against": names[key],
        "traces": everyone.traces,
        "labelled": len(traces),
        "judges": compared,
        "reviewers": _reviewers(tenant_id, traces),
        **_shares(connection, tenant_id, traces, {name: grades[name] for name in fitted}, spellings, everyone),
        "estimate": _estimate(sample, predictors, everyone, scale),
        "notes": notes,
    }
    return cast(CalibrateReply, reply)


def _known(metric: str, spellings: Mapping[str, list[str]]) -> str:
    if folded(metric) not in spellings:
        others = ", ".join(own[0] for own in list(spellings.values())[:MOST_JUDGES]) or "none"
        raise NotFound(f"This tenant has never sent a metric that you named. Its metrics are: {others}.")
    return folded(metric)


def _named(judges: Sequence[str], spellings: Mapping[str, list[str]]) -> list[str]:
    """Each of `judges` is a metric's name, which may hold a comma, or else a list of names with commas between."""
    names = (name for each in judges for name in ([each] if folded(each) in spellings else each.split(",")))
    return list(dict.fromkeys(_known(name, spellings) for name in names if name.strip()))


def _peoples(traces: list[Labelled]) -> tuple[list[Labelled], list[str]]:
    """A judge may share its name with the labels. Where the metric has ratings, only they are people's."""
    notes = []
    if len(traces) == MOST_LABELLED:
        notes.append(f"At most {MOST_LABELLED:,} labelled traces are read, chosen at random.")
    rated = sampling.keeping(traces, lambda label: label.is_rating)
    if rated and (others := sum(not label.is_rating for trace in traces for label in trace.labels)):
        notes.append(f"Records of this metric that are no USER_RATING are not taken as labels: {others:,}.")
    return rated or traces, notes


def _people(traces: Sequence[Labelled]) -> Grades:
    return np.array([trace.label for trace in traces])


def _filled(traces: int, judges: Mapping[str, Grades], everyone: Population) -> Grades:
    """A missing grade is the judge's mean over all traces. That needs no label, and leaves the mean as it is."""
    columns = [np.nan_to_num(grades, nan=everyone.means[name]) for name, grades in judges.items()]
    return np.array(columns).reshape(len(judges), traces).T


def _linked(tenant_id: str, trace: Labelled) -> Row:
    return {"trace_urn": trace.trace_urn, "link": "/trace?" + urlencode({"tenant": tenant_id, "urn": trace.trace_urn})}


def _judges(tenant_id: str, traces: Sequence[Labelled], people: Grades, judges: Mapping[str, Grades]) -> list[Row]:
    rows = []
    is_yes_no = bool(traces) and all(label.grade in (0, 1) for trace in traces for label in trace.labels)
    for name, judge in judges.items():
        worst = [
            _linked(tenant_id, traces[at]) | {"judge": float(judge[at]), "people": float(people[at])}
            for at in widest(np.abs(judge - people), _WORST)
        ]
        rows.append({"metric": name, **judge_against(judge, people, is_yes_no), "worst": worst})
    return sorted(rows, key=lambda row: 2 if row["correlation"] is None else -row["correlation"])


def _bias_notes(people: Grades, judges: Mapping[str, Grades]) -> Iterator[str]:
    """A sentence for each judge whose bias is more than two standard errors from 0."""
    for name, judge in judges.items():
        gaps = (judge - people)[~np.isnan(judge)]
        if len(gaps) >= _FEWEST_GRADES and abs(bias := gaps.mean()) > max(
            _LEAST_BIAS, 2 * gaps.std() / len(gaps) ** 0.5
        ):
            fault, side = ("kind", "above") if bias > 0 else ("harsh", "below")
            yield f"{name} is too {fault}: on average it grades {abs(bias):.2f} {side} people, on {len(gaps):,} traces."


def _contrary_notes(judges: Sequence[Row]) -> Iterator[str]:
    """By chance, a correlation is seldom more than two standard errors below 0."""
    for row in judges:
        if row["n"] >= _FEWEST_GRADES and (row["correlation"] or 0) * row["n"] ** 0.5 < -2:
            yield (
                f"{row['metric']} goes against people: it grades higher where they grade lower. "
                "Check its higher_is_better, and keep it out of rubrics."
            )


def _reviewers(tenant_id: str, traces: Sequence[Labelled]) -> Row:
    # A trace's only label matters only where it is a word, since it may share its grade with another word.
    traces = [trace for trace in traces if len(trace.labels) > 1 or trace.labels[0].word is not None]
    labels = [[label.grade for label in trace.labels] for trace in traces]
    choices = choices_of([[(label.grade, label.word) for label in trace.labels] for trace in traces])
    # The added 1 lists two words of one grade too, after the traces whose grades differ.
    gaps = np.array([max(own) - min(own) + (len(set(chosen)) > 1) for own, chosen in zip(labels, choices, strict=True)])
    worst = [
        _linked(tenant_id, traces[at]) | {"lowest": min(labels[at]), "highest": max(labels[at])}
        for at in widest(gaps, _WORST)
    ]
    return among_reviewers(choices)._asdict() | {"worst": worst}


def _shares(
    connection: Connection,
    tenant_id: str,
    traces: Sequence[Labelled],
    judges: Mapping[str, Grades],
    spellings: Mapping[str, list[str]],
    everyone: Population,
) -> Row:
    if len(traces) < FEWEST_LABELS or not judges:
        unknown = dict.fromkeys(("equal", "best", "fitted"))
        return {"shares": {}, "rubric": None, "correlation": unknown, "best_judge": None}
    names = {key: spellings[key][0] for key in judges}
    fit = fit_shares(_filled(len(traces), judges, everyone), _people(traces))
    shares = dict(sorted(zip(names.values(), fit.shares.tolist(), strict=True), key=lambda pair: -pair[1]))
    # A rubric's judges hold up rewards, so one whose share prints as 0 is left out of it.
    printed = {name: share for name, share in shares.items() if round(share, 3)}
    missing = {
        name: everyone.means[key]
        for key, name in names.items()
        if name in printed and everyone.graded[key] < everyone.traces
    }
    spelt = [spelling for name in printed for spelling in spellings[folded(name)]]
    with snapshot(connection):
        rubric = advised_rubrics(connection, tenant_id, traces, spelt, printed, missing)
    return {
        "shares": shares,
        "rubric": rubric,
        "correlation": {"equal": fit.equal, "best": fit.best, "fitted": fit.fitted},
        "best_judge": list(names.values())[fit.best_judge],
    }


def _estimate(sample: sampling.Sample, judges: Mapping[str, Grades], everyone: Population, scale: MetricScale) -> Row:
    means, needed = np.array([everyone.means[name] for name in judges]), max(0, FEWEST_LABELS - len(sample.traces))
    row: Row = dict.fromkeys(("mean", "low", "high", "labels_only", "worth", "on_scale")) | {
        "judges_mean": float(means.mean()) if judges else None,
        "confidence": CONFIDENCE,
        "labels": len(sample.traces),
        "labels_needed": needed,
        "left_out": sample.left_out,
        "warning": None,
    }
    if needed:
        return row
    people = _people(sample.traces)
    found = estimate(_filled(len(people), judges, everyone), people, means, everyone.traces)
    mean, *ends = (scale.value(2 * grade - 1) for grade in found.powered)
    return (
        row
        | found.powered._asdict()
        | {
            "labels_only": found.labels_only._asdict(),
            "worth": found.worth,
            "on_scale": {
                "mean": mean,
                "low": min(ends),
                "high": max(ends),
                "scale": [scale.low, scale.high],
                "higher_is_better": scale.higher_is_better,
            },
            "warning": sampling.unevenness(sample.traces, everyone),
        }
    )


def _sample_notes(sample: sampling.Sample, everyone: Population, unused: Sequence[str]) -> Iterator[str]:
    for kind, count in sample.left_out.items():
        if count:
            yield f"The estimate needs a random sample, so it leaves out labels {_LEFT_OUT[kind]}: {count:,}."
    if sample.is_assumed and len(sample.traces) < everyone.traces:
        yield "Some labels did not come from review. The estimate holds only if their traces were chosen at random."
    if unused:
        yield f"The estimate does without {', '.join(unused)}: labelled traces have a grade far more often than others."
