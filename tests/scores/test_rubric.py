"""The rubric's formula: its figures, and the properties that keep a policy from gaining by doing worse."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx

from scorestream.scores.figures import grade_trace, score_trace
from scorestream.scores.own_records import Summary
from scorestream.scores.rubric import Facts, Reported
from scorestream.scores.tally import Tally
from scorestream_client.errors import SettingsError
from scorestream_client.rules import BUILT_IN_TERMS, Budget, Rubric, Rules
from scorestream_client.settings import Settings, load_settings
from scorestream_schemas import OutcomeStatus
from scorestream_schemas.enums import SOURCES

NOW = datetime(2026, 1, 1, tzinfo=UTC)
METRICS = ("tests", "leak", "style", "thumbs", "other")
COMPLAINTS = ("USER_RETRY", "USER_CORRECTION", "USER_ABANDON")


class Sent(NamedTuple):
    metric: str | None
    score: float
    confidence: float = 1.0
    source: str = "EVALUATOR"
    at: datetime = NOW


class Run(NamedTuple):
    records: tuple[Sent, ...] = ()
    status: str = "success"
    facts: Facts = Facts()
    retried_at: datetime | None = None
    mined: tuple[float | None, float | None] = (None, None)


def prepared(rubric, run, withdrawn=()):
    """The tally is stored and read again after each record, as when each comes in a batch of its own."""
    rules = Rules(rubrics={"*": rubric}, metrics={"leak": {"dimension": "none"}})
    tally = Tally.empty(rules)
    for change, records in ((Tally.add, (*withdrawn, *run.records)), (Tally.remove, withdrawn)):
        for sent in records:
            change(tally, sent.source, sent.metric, sent.score, sent.confidence, sent.at, rules)
            tally = Tally(tally.dump(), tally.first_at, tally.last_at)
    return Summary(NOW, "a", "v", "coding", None, None, None, run.status, *run.mined, run.retried_at), tally, rules


def graded(rubric, run, withdrawn=()):
    return grade_trace(*prepared(rubric, run, withdrawn), run.facts)


def composite(rubric, run):
    return graded(rubric, run).composite


def with_facts(run, **facts):
    return run._replace(facts=run.facts._replace(**facts))


def without(run, metric):
    """The run with no trace of a metric."""
    unjudged = {name: status for name, status in run.facts.unjudged.items() if name != metric}
    return with_facts(run._replace(records=tuple(r for r in run.records if r.metric != metric)), unjudged=unjudged)


def plus(run, *records):
    return run._replace(records=(*run.records, *records))


times = st.datetimes(timezones=st.just(UTC))
statuses = st.sampled_from([status.value for status in OutcomeStatus])
counts = st.none() | st.integers(0, 30)
amounts = st.none() | st.floats(0, 1e6)
metrics = st.sampled_from(METRICS)


@st.composite
def sents(draw):
    source = draw(st.sampled_from([*sorted(SOURCES), *["EVALUATOR"] * 5]))
    score = draw(st.floats(SOURCES[source].low, SOURCES[source].high))
    return Sent(draw(st.none() | metrics), score, draw(st.floats(0, 1)), source, draw(times))


@st.composite
def reports(draw):
    listed, expected = draw(counts), draw(counts)
    matched = draw(st.integers(0, min(listed, expected))) if listed is not None and expected else None
    return Reported(matched, listed, expected, draw(counts), draw(amounts), draw(amounts), draw(counts), draw(counts))


@st.composite
def runs(draw):
    unjudged = draw(st.dictionaries(metrics, st.sampled_from(["failed", "skipped"]), max_size=1))
    facts = Facts(draw(reports()), unjudged, retries=draw(st.integers(0, 4)))
    mined = draw(st.none() | st.floats(0, 0.5)), draw(st.none() | st.floats(0, 1))
    return Run(
        tuple(draw(st.lists(sents(), max_size=8))), draw(statuses), facts, draw(st.sampled_from([None, NOW])), mined
    )


@st.composite
def rubrics(draw, missing=True):
    """Each has the gate `tests`."""
    shares = draw(st.dictionaries(st.sampled_from(("style", "thumbs", *BUILT_IN_TERMS)), st.floats(1e-6, 1e6)))
    limits = st.dictionaries(st.sampled_from(list(Budget.model_fields)), st.floats(1e-3, 100), min_size=1)
    return Rubric(
        gate="tests",
        pass_at=draw(st.sampled_from([0.0, 0.5, 1.0])),
        vetoes=draw(st.sampled_from([(), ("leak",)])),
        shares=shares,
        missing={term: draw(st.floats(0, 1)) for term in shares if missing and draw(st.booleans())},
        budget=draw(limits) if "BUDGET" in shares else {},
    )


verdicts = st.floats(-1, 1).map(lambda score: Sent("tests", score))
verified = st.builds(plus, runs(), verdicts)
"""Runs whose gate has a grade."""


@given(rubrics(), verified, sents())
def test_a_record_that_the_rubric_does_not_name_moves_nothing(rubric, run, sent):
    named = {*rubric.terms, *rubric.vetoes}
    assume(sent.metric not in named)
    assume(not (sent.source in COMPLAINTS and "COMPLAINTS" in named))
    assume(not (sent.source == "USER_RATING" and sent.metric is None and "USER_RATING" in named))
    assert graded(rubric, plus(run, sent)) == graded(rubric, run)


@given(rubrics(), verified, runs())
def test_a_report_that_the_rubric_does_not_name_moves_nothing(rubric, run, other):
    named = set(rubric.budget.limits)
    if "PATH" in rubric.shares:
        named |= {"matched_steps", "expected_steps", "steps"}
    if "steps" in named:
        named |= {"listed_steps", "step_count"}
    kept = {name: getattr(run.facts.reported, name) for name in named - {"steps"}}
    changed = with_facts(run._replace(mined=other.mined), reported=other.facts.reported._replace(**kept))
    changed = with_facts(changed, unjudged={**run.facts.unjudged, "other": "failed"})
    if "OUTCOME" not in rubric.shares:
        changed = changed._replace(status=other.status)
    if "COMPLAINTS" not in rubric.shares:
        changed = with_facts(changed._replace(retried_at=other.retried_at), retries=other.facts.retries)
    assert composite(rubric, changed) == composite(rubric, run)


@given(rubrics(), verified, sents(), st.data())
def test_a_worse_record_never_raises_the_composite(rubric, run, sent, data):
    worse = sent._replace(score=data.draw(st.floats(SOURCES[sent.source].low, sent.score)))
    assert composite(rubric, plus(run, worse)) <= composite(rubric, plus(run, sent))


@given(rubrics(), verified, st.sampled_from(Reported._fields[3:]), st.integers(1, 1_000))
def test_using_more_or_being_retried_never_raises_the_composite(rubric, run, amount, more):
    reported = run.facts.reported
    assume(getattr(reported, amount) is not None)
    costlier = with_facts(run, reported=reported._replace(**{amount: getattr(reported, amount) + more}))
    for worse in (costlier, with_facts(run, retries=run.facts.retries + 1), run._replace(retried_at=NOW)):
        assert composite(rubric, worse) <= composite(rubric, run)


@given(rubrics(missing=False), verified)
def test_withholding_evidence_never_pays_where_missing_is_0(rubric, run):
    reported = run.facts.reported
    # A complaint is others' to make, whichever metric it names.
    run = run._replace(records=tuple(r for r in run.records if r.source not in COMPLAINTS))
    unrated = tuple(r for r in run.records if (r.source, r.metric) != ("USER_RATING", None))
    withheld = [
        *(without(run, metric) for metric in ("style", "thumbs")),
        *(
            with_facts(without(run, "tests"), unjudged={**run.facts.unjudged, "tests": s})
            for s in ("failed", "skipped")
        ),
        *(with_facts(run, reported=reported._replace(**{amount: None})) for amount in Reported._fields[4:]),
        with_facts(run, reported=reported._replace(matched_steps=None, listed_steps=None, step_count=None)),
        with_facts(run, reported=reported._replace(matched_steps=None, expected_steps=None)),
        run._replace(records=unrated),
        run._replace(status="unknown"),
    ]
    for less in withheld:
        assert composite(rubric, less) <= composite(rubric, run)


@given(rubrics(), verified, metrics, st.lists(sents(), max_size=2))
def test_crashing_a_judge_never_pays_more_than_its_verdict(rubric, run, metric, others):
    run = plus(without(run, metric), *others, Sent("tests", 0))
    crashed = with_facts(run, unjudged={**run.facts.unjudged, metric: "failed"})
    assert composite(rubric, crashed) <= composite(rubric, plus(run, Sent(metric, -1)))


@given(rubrics(), runs(), runs(), runs(), st.floats(-1, 0, exclude_max=True), st.floats(0, 1))
def test_any_pass_beats_any_failure_and_any_failure_a_veto(rubric, a, b, c, leak, confidence):
    rubric = rubric.model_copy(update={"vetoes": ("leak",)})
    passed, failed = (plus(without(without(run, "leak"), "tests"), Sent("tests", s)) for run, s in ((a, 1), (b, -1)))
    assert 0 <= composite(rubric, passed) == graded(rubric, passed).quality <= 1
    assert composite(rubric, failed) == -0.5
    assert composite(rubric, plus(c, Sent("leak", leak, confidence))) == -1


@given(rubrics(), runs(), st.lists(sents(), max_size=3), st.data())
def test_order_lateness_and_withdrawn_records_change_nothing(rubric, run, withdrawn, data):
    retimed = tuple(sent._replace(at=data.draw(times)) for sent in data.draw(st.permutations(run.records)))
    assert graded(rubric, run._replace(records=retimed), withdrawn) == graded(rubric, run)


@given(rubrics(), runs())
def test_a_rubric_changes_only_the_composite(rubric, run):
    outcome, tally, rules = prepared(rubric, run)
    under = score_trace(("t", "T"), outcome, tally, rules, 1, run.facts)
    mean = score_trace(("t", "T"), outcome, tally, Rules(metrics=rules.metrics), 1)
    assert under._replace(composite=mean.composite, composite_judged=mean.composite_judged, grades=None) == mean
    assert under.composite == composite(rubric, run)


def test_a_tally_does_not_grow_with_its_records_and_has_no_sums_for_rubrics_without_one():
    few, many = (prepared(Rubric(), Run((Sent("style", 0.5),) * n))[1].dump() for n in (10, 1_000))
    assert len(many) < len(few) + 20
    tally = Tally.empty(Rules())
    tally.add("EVALUATOR", "style", 0.5, 1, NOW, Rules())
    assert tally.dump().startswith('[["EVALUATOR","style"')


def test_the_worked_example():
    rubric = Rubric(
        gate="tests",
        vetoes=("leak",),
        shares={"style": 2, "thumbs": 1, "PATH": 3, "BUDGET": 1, "COMPLAINTS": 1},
        missing={"thumbs": 0.5},
        budget={"cost_usd": 0.05, "steps": 6},
    )
    records = (Sent("Tests", 1), Sent("leak", 1), Sent("style", 0.6, at=NOW - timedelta(days=999)))
    run = Run(records, facts=Facts(Reported(3, 5, 4, 1, cost_usd=0.1), retries=1))
    expected = {"tests": 1, "style": 0.8, "thumbs": 0.5, "PATH": 0.6, "BUDGET": 0.5, "COMPLAINTS": 0.7}
    assert graded(rubric, run).grades == approx(expected)
    assert composite(rubric, run) == approx(0.6375)


@pytest.mark.parametrize(
    ("gate", "run", "case", "expected"),
    [
        ("tests", Run((Sent("leak", -0.1), Sent("leak", 1), Sent("tests", 1))), "veto", -1),
        ("tests", Run((Sent("tests", 0), Sent("leak", 0)), "failure"), "gate", 0.5 * 0.5 - 0.5),
        ("tests", Run((Sent("tests", 1, confidence=0),), "cancelled"), "status", -0.5),
        ("tests", Run(), "waiting", None),
        ("OUTCOME", Run(status="partial"), "gate", 0.5 * 0.5 - 0.5),
        (None, Run(status="failure"), "status", -0.5),
        (None, Run(status="unknown"), "quality", 1.5 * 0.25 - 0.5),
    ],
)
def test_the_first_case_that_fits_gives_the_composite(gate, run, case, expected):
    found = graded(Rubric(gate=gate, vetoes=("leak",), shares={"style": 1}, missing={"style": 0.25}), run)
    assert (found.case, found.composite) == (case, expected)


@pytest.mark.parametrize(("stated", "expected"), [({}, -0.05), ({"pass_at": 0.9}, 0.85), ({"pass_at": 0}, 0.85)])
def test_below_pass_at_quality_counts_as_0(stated, expected):
    rubric = Rubric(gate="tests", shares={"BUDGET": 1}, budget={"output_tokens": 100}, **stated)
    short = Run((Sent("tests", 2 * 0.9 - 1),), facts=Facts(Reported(output_tokens=100)))
    long = Run((Sent("tests", 1),), facts=Facts(Reported(output_tokens=400)))
    assert (composite(rubric, short), composite(rubric, long)) == approx((expected, 0.25))


@given(rubrics(), runs(), runs(), st.floats(-1, 0.999))
def test_by_default_nothing_makes_up_for_a_partial_gate(rubric, a, b, score):
    rubric = Rubric(**rubric.model_dump(exclude={"pass_at", "vetoes"}))
    whole, partial = (plus(without(run, "tests"), Sent("tests", s)) for run, s in ((a, 1), (b, score)))
    assert composite(rubric, partial) < 0 <= composite(rubric, whole)


def test_a_stored_pass_at_of_0_stays_until_the_file_names_one():
    stored = Rules(rubrics={"old": {"pass_at": 0}, "named": {"pass_at": 0}, "tuned": {"pass_at": 0.8}})
    asked = Settings(rubrics={"old": {"gate": "other"}, "named": {"pass_at": 1}, "tuned": {}, "new": {}})
    assert [rubric.pass_at for rubric in asked.rules_over(stored).rubrics.values()] == [0, 1, 1, 1]


def test_a_task_type_finds_its_rubric_in_any_case_and_its_exact_spelling_first():
    rules = Rules(rubrics={"Coding": {}, "QA": {}, "qa": {}})
    found = [rules.rubric_name(task_type) for task_type in ("CODING", "QA", "qa", "codign")]
    assert found == ["Coding", "QA", "qa", None]


def test_a_metric_cannot_pose_as_a_built_in_term():
    run = Run(tuple(Sent(term, 1) for term in BUILT_IN_TERMS), "unknown")
    assert graded(Rubric(shares={"PATH": 1, "OUTCOME": 1, "USER_RATING": 1}), run).quality == 0


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("gates = 1", "gates: is not a known key"),
        ('gate = ["a"]', "gate"),
        ('vetoes = "leak"', "vetoes"),
        ('vetoes = ["PATH"]', "vetoes: each must be a metric's name"),
        ("shares = { style = -1 }", "shares.style"),
        ("shares = { style = nan }", "shares.style"),
        ("shares = { style = 0 }", "shares: at least one"),
        ("shares = { a = 1 }\nmissing = { a = 2 }", "missing.a"),
        ("shares = { a = 1 }\nmissing = { b = 1 }", "missing: b is not"),
        ("shares = { BUDGET = 1 }", "budget: the term BUDGET needs a limit"),
        ("budget = { steps = 6 }", "budget: would count for nothing"),
        ("shares = { BUDGET = 1 }\nbudget = { steps = 0 }", "budget.steps"),
        ("shares = { BUDGET = 1 }\nbudget = { cost = 1 }", "budget.cost: is not a known key"),
    ],
)
def test_a_bad_rubric_is_refused_by_its_key(tmp_path, text, named):
    (tmp_path / "settings.toml").write_text(f"[rubrics.coding]\n{text}")
    with pytest.raises(SettingsError, match=f"rubrics.coding(.|: ){named}"):
        load_settings(tmp_path / "settings.toml")
