"""The report of `calibrate`, for a terminal."""

from collections.abc import Iterator

from scorestream.cli.output import cell, out, printable, table
from scorestream.decimals import decimals
from scorestream.postgres.connection import Row
from scorestream.reports.calibration.inference import FEWEST_LABELS

_CONFUSION = ("true_pass", "false_pass", "false_fail", "true_fail")
_WORST = 5


def print_calibration(found: Row) -> None:
    _say(f"{found['labelled']:,} of {found['traces']:,} traces have a label in {found['against']}. 0 is worst, 1 best.")
    if judges := found["judges"]:
        yes_no = _CONFUSION if judges[0]["confusion"] else ()
        figures = ("n", "correlation", "bias", *(["kappa"] if yes_no else []))
        rows = (
            [row["metric"], *(row[name] for name in figures), *(row["confusion"][name] for name in yes_no)]
            for row in judges
        )
        out.print(table(("judge", *figures, *(name.replace("_", " ") for name in yes_no)), rows))
    for paragraph in (_disagreements(found), _shares(found), _estimate(found["estimate"]), found["notes"]):
        if lines := list(paragraph):
            _say(*lines, "")


def _say(*lines: str) -> None:
    for line in lines:
        out.print(printable(line), soft_wrap=True)


def _disagreements(found: Row) -> Iterator[str]:
    if (people := found["reviewers"])["n"]:
        yield (
            f"Traces with several labels: {people['n']:,}. People gave the same one on {people['agreement']:.0%} "
            f"(Krippendorff's alpha {cell(people['alpha'])})."
        )
    worst = [(row["metric"], row["worst"][0]) for row in found["judges"] if row["worst"]][:_WORST]
    if worst:
        yield "Worst disagreements, for `scorestream show`:"
    for metric, trace in worst:
        yield f"  {trace['trace_urn']}  {metric} {decimals(trace['judge'])}, people {decimals(trace['people'])}"


def _shares(found: Row) -> Iterator[str]:
    if found["rubric"] is None:
        yield f"No shares: they need {FEWEST_LABELS} labelled traces, and a judge that graded some of them."
        return
    r = {name: cell(value) for name, value in found["correlation"].items()}
    yield (
        f"Correlation on labels that the fit did not see: {r['equal']} with equal shares, "
        f"{r['best']} for the best judge ({found['best_judge']}), {r['fitted']} with these:"
    )
    yield from ("", *found["rubric"].splitlines())


def _estimate(estimate: Row) -> Iterator[str]:
    if needed := estimate["labels_needed"]:
        yield f"No estimate yet: label {needed} more from the random queue."
        return
    own, alone = estimate["on_scale"], estimate["labels_only"]
    yield f"People would give all these traces {_interval(estimate)}, at {estimate['confidence']:.0%} confidence."
    if own["scale"] != [0, 1] or not own["higher_is_better"]:
        yield f"  On the metric's own scale: {_interval(own)}"
    if estimate["judges_mean"] is not None:
        yield f"  The judges' own mean: {decimals(estimate['judges_mean'], 3)}"
    yield f"  The {estimate['labels']:,} labels alone: {_interval(alone)}"
    if estimate["worth"] is not None:
        yield f"  With the judges, each label was worth {estimate['worth']:.1f}."
    if estimate["warning"]:
        yield f"Warning: {estimate['warning']}"


def _interval(figures: Row) -> str:
    return "{} ({} to {})".format(*(decimals(figures[name], 3) for name in ("mean", "low", "high")))
