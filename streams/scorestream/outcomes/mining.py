"""Which pattern and baseline an outcome gets."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel, LCSseq

from scorestream.outcomes.arrival import Fields
from scorestream.outcomes.derived import Measure
from scorestream.outcomes.paths import (
    SUPPORT,
    Path,
    PathCounts,
    carrier_pool,
    collapse,
    given_pattern_id,
    path_id,
    paths_of,
    task_pool,
)

MAX_PATTERNS = 100
MAX_PATTERN_BYTES = 1_000_000
"""An outcome is compared with its pool's most taken patterns, up to both bounds, and with its own path."""

Pool = tuple[str, str]
"""(tenant_id, pool)"""
GroupPool = tuple[str, str, str]
"""(tenant_id, group_id, pool)"""
Nearness = dict[tuple[str, str], float]
"""The similarity of long paths to patterns, by the ids of both."""
_LONG_STEPS = 256


class InForce(NamedTuple):
    """The baselines at a group's first outcome, by which all its traces are measured."""

    baselines: dict[str, float]
    """Each pattern's baseline, by path id."""
    fallback: float | None
    """The baseline of a trace that gets no pattern."""


def needs_mining(fields: Fields) -> bool:
    return not fields.get("expected_steps") and "step_count" in fields


def pool_of(fields: Fields) -> str:
    return carrier_pool(fields) if "pattern_id" in fields else task_pool(fields)


class _Matcher:
    """Finds the nearest pattern. Steps become one character each, which is the form that rapidfuzz is quick on."""

    def __init__(self, patterns: Iterable[Path]) -> None:
        self.patterns = sorted(patterns, key=lambda path: (-len(path.steps or ()), path.id))  # The first wins a tie.
        self._letters: dict[str, str] = {}
        self._words = [
            "".join([self._letters.setdefault(step, chr(len(self._letters) + 1)) for step in path.steps or ()])
            for path in self.patterns
        ]

    def nearest(self, steps: Sequence[str], known: Nearness) -> Path | None:
        word = "".join([self._letters.get(step, "\0") for step in steps])
        if len(word) > _LONG_STEPS:
            # One call for each pattern, since rapidfuzz lets no other thread run during a call.
            own = path_id("", steps)
            for pattern, other in zip(self.patterns, self._words, strict=True):
                if (own, pattern.id) not in known:
                    known[own, pattern.id] = Indel.normalized_similarity(word, other)
            return max(self.patterns, key=lambda pattern: known[own, pattern.id], default=None)
        found = process.extractOne(word, self._words, scorer=Indel.normalized_similarity)
        return None if found is None else self.patterns[found[2]]


class Miner:
    """Mining over one batch, an outcome at a time, so that each one sees those before it.

    The caller first fills `known` with the stored counts of the paths that matter, `candidates` and `groups`.
    """

    def __init__(self) -> None:
        self.known = PathCounts()
        self.candidates: dict[Pool, dict[str, Path]] = {}
        """For each pool that the batch mines, the paths that may be its patterns."""
        self.groups: dict[GroupPool, InForce] = {}
        self.changes = PathCounts()
        self.new_groups: dict[GroupPool, InForce] = {}
        self.nearness: Nearness = {}
        self._matchers: dict[Pool | tuple[str, frozenset[str]], _Matcher] = {}
        """A matcher for each pool, and for each tenant's set of patterns that some groups use."""
        self._sizes: dict[str, int] = {}

    def count(self, fields: Fields, sign: int) -> None:
        """Count a standing outcome in, or with a sign of -1 out."""
        tenant, steps = fields["tenant_id"], sign * fields.get("step_count", 0)
        for path in paths_of(fields):
            self.changes.add(tenant, path, sign, steps)
            candidates = self.candidates.get((tenant, path.pool))
            if candidates is None and path.kind != "total":
                continue
            traces = self.known.add(tenant, path, sign, steps)
            if candidates is None or path.steps is None:
                continue
            if path.kind == "carried":
                candidates[path.id] = path
            elif path.id in candidates:
                if traces < SUPPORT:
                    del candidates[path.id]
                    self._matchers.pop((tenant, path.pool), None)
            elif traces >= SUPPORT and self._has_room(candidates, path):
                candidates[path.id] = path
                self._matchers.pop((tenant, path.pool), None)

    def measure(self, fields: Fields) -> Measure:
        """Call it before the outcome is counted in: no trace is its own pattern."""
        steps, step_count, given = fields.get("steps"), fields.get("step_count"), given_pattern_id(fields)
        if expected := fields.get("expected_steps"):
            matched = None if steps is None else LCSseq.similarity(steps, expected)
            return Measure(given, matched, len(expected), step_count, float(len(expected)))
        if step_count is None:
            return Measure(given)
        pattern, baseline = self._for_group(fields) if "group_id" in fields else self._for_trace(fields)
        if pattern is None or pattern.steps is None or steps is None:
            return Measure(given, None, None, step_count, baseline)
        return Measure(
            given or pattern.id, LCSseq.similarity(steps, pattern.steps), len(pattern.steps), step_count, baseline
        )

    def _for_trace(self, fields: Fields) -> tuple[Path | None, float | None]:
        tenant, pool = fields["tenant_id"], pool_of(fields)
        if "steps" not in fields:
            return None, self._fallback(fields)
        if "pattern_id" in fields:
            return self._carried(tenant, pool), self._fallback(fields)
        steps = collapse(fields["steps"])
        own = path_id(pool, steps)
        if self.known.traces(tenant, own) >= SUPPORT:
            return self.known.sums[tenant, own][0], self.known.mean_steps(tenant, own)
        if (tenant, pool) not in self._matchers:
            self._matchers[tenant, pool] = _Matcher(self.candidates[tenant, pool].values())
        pattern = self._matchers[tenant, pool].nearest(steps, self.nearness)
        return pattern, self.known.mean_steps(tenant, pattern.id) if pattern else self._fallback(fields)

    def _for_group(self, fields: Fields) -> tuple[Path | None, float | None]:
        tenant, pool = fields["tenant_id"], pool_of(fields)
        group = tenant, fields["group_id"], pool
        if group not in self.groups:
            self.groups[group] = self.new_groups[group] = self._in_force(fields)
        baselines, fallback = self.groups[group]
        if "steps" not in fields:
            return None, fallback
        patterns = tenant, frozenset(baselines)
        if patterns not in self._matchers:
            stored = [self.known.sums.get((tenant, pattern_id)) for pattern_id in baselines]
            self._matchers[patterns] = _Matcher(found[0] for found in stored if found)  # A path may be erased.
        pattern = self._matchers[patterns].nearest(collapse(fields["steps"]), self.nearness)
        return pattern, baselines[pattern.id] if pattern else fallback

    def _in_force(self, fields: Fields) -> InForce:
        tenant, pool, fallback = fields["tenant_id"], pool_of(fields), self._fallback(fields)
        if "pattern_id" in fields:
            carried = self._carried(tenant, pool)
            return InForce({carried.id: fallback} if carried and fallback is not None else {}, fallback)
        means = {pattern_id: self.known.mean_steps(tenant, pattern_id) for pattern_id in self.candidates[tenant, pool]}
        return InForce({pattern_id: mean for pattern_id, mean in means.items() if mean is not None}, fallback)

    def _carried(self, tenant: str, pool: str) -> Path | None:
        """An outside pattern's steps are those that most of its successful traces took."""
        if self.known.traces(tenant, pool) < SUPPORT:
            return None
        taken = [path for path in self.candidates[tenant, pool].values() if self.known.traces(tenant, path.id) > 0]
        return min(
            taken, key=lambda path: (-self.known.traces(tenant, path.id), -len(path.steps or ()), path.id), default=None
        )

    def _fallback(self, fields: Fields) -> float | None:
        tenant = fields["tenant_id"]
        own = self.known.mean_steps(tenant, pool_of(fields))
        return own if own is not None else self.known.mean_steps(tenant, task_pool(fields))

    def _has_room(self, candidates: dict[str, Path], path: Path) -> bool:
        if len(candidates) >= MAX_PATTERNS:
            return False
        paths = [*candidates.values(), path]
        self._sizes.update({one.id: size_of(one) for one in paths if one.id not in self._sizes})
        return sum(self._sizes[one.id] for one in paths) <= MAX_PATTERN_BYTES


def size_of(path: Path) -> int:
    return sum(map(len, path.steps or ())) + 3 * len(path.steps or ())
