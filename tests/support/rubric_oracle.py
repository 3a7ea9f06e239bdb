"""The oracle's rubrics, written out plainly. It covers traces whose evaluations all gave a result."""

_STATUS = {"success": 1, "partial": 0.5, "failure": 0, "cancelled": 0, "unknown": None}
_COMPLAINTS = ("USER_RETRY", "USER_CORRECTION", "USER_ABANDON")


def by_rubric(rubric, outcome, records, matched_steps, sibling_retries, shielded):
    """The trace's `composite` and `grades`. It is `shielded` if only siblings keep a retry from being inferred."""
    status = outcome["status"].lower()
    counts = [len(outcome["steps"])] if "steps" in outcome else []
    counts += [outcome["step_count"]] if "step_count" in outcome else []
    used = outcome | {"steps": max(counts, default=None)}

    def grade(term):
        if term == "OUTCOME":
            return _STATUS[status]
        if term == "PATH":
            both = "steps" in outcome and "expected_steps" in outcome
            return matched_steps / max(used["steps"], len(outcome["expected_steps"])) if both else None
        if term == "BUDGET":
            limits = rubric["budget"].items()
            return min(0 if used.get(name) is None else limit / max(limit, used[name]) for name, limit in limits)
        if term == "COMPLAINTS":
            every = sum(record.confidence * record.score for record in records if record.source in _COMPLAINTS)
            return max(0, 1 + every + 0.3 * sibling_retries - 0.15 * shielded + 0.5 * (status == "cancelled"))
        if term == "USER_RATING":
            own = [record for record in records if record.source == term and record.metric is None]
        else:
            own = [record for record in records if record.metric == term]
        weight = sum(record.confidence for record in own)
        return sum(record.confidence * (record.score + 1) / 2 for record in own) / weight if weight else None

    shares, gate = rubric.get("shares", {}), rubric.get("gate")
    grades = {term: rubric.get("missing", {}).get(term, 0) if grade(term) is None else grade(term) for term in shares}
    quality = sum(shares[term] * grades[term] for term in shares) / sum(shares.values()) if shares else 1
    if gate:
        grades[gate] = grade(gate)
    if any(record.metric in rubric.get("vetoes", ()) and record.score < 0 for record in records):
        composite = -1
    elif gate and grades[gate] is not None:
        passed = grades[gate] >= rubric.get("pass_at", 1) - 1e-6
        composite = grades[gate] * (0.5 + quality * passed) - 0.5
    elif status in ("failure", "cancelled"):
        composite = -0.5
    else:
        composite = None if gate else 1.5 * quality - 0.5
    return {"composite": composite, "grades": grades}
