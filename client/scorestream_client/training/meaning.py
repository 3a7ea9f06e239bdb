"""What a batch's Rewards mean for a trainer: its numbers, what to log, and whether to stop. It uses no Kafka.

What the policy cannot cause raises, since it would pay every rollout alike. What it can cause earns the worst grade.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import orjson

from scorestream_client.errors import SettingsError
from scorestream_client.json_bytes import digest
from scorestream_client.kafka.topics import trace_key
from scorestream_client.rules import FAILED, VETOED
from scorestream_client.training.completions import FINAL_STATE
from scorestream_client.training.rollouts import POLICY_FIELDS, Column, Rollout
from scorestream_schemas import Reward, RewardReason
from scorestream_schemas.written import RUN_WARNINGS

_FAILED_UNDER_THE_MEAN = -1.0
_MOST_UNKNOWN_AT_THE_START = 256
_NAME_IN_A_PATH = re.compile(r"""\.(\w+)|\[\s*'([^'\\]*)'\s*]|\[\s*"([^"\\]*)"\s*]""")


class _Trouble(NamedTuple):
    """What some rollouts have in common. Its `kind` is a RewardReason's, or one that `_trouble` derives from it."""

    task_type: str
    kind: str
    name: str
    column: str = ""


class History(NamedTuple):
    """What earlier batches have shown. Some faults are in the set-up only if no rollout was ever free of them."""

    always: Mapping[str, frozenset[_Trouble]] = {}
    """For each task type, the troubles that every one of its rollouts has had."""
    best_grades: Mapping[tuple[str, str], float] = {}
    """The highest grade of each task type and term."""
    said: frozenset[_Trouble] = frozenset()
    """The troubles that have been logged, of those that are logged once."""
    only_unknown: int | None = 0
    """How many rewards have come, if all of them were unknown. Otherwise None."""


class Meaning(NamedTuple):
    values: list[float | None]
    warnings: list[str]
    history: History
    """To pass in with the next batch."""


def whole_rewards(rollouts: Sequence[Rollout], frozen: Iterable[Reward]) -> list[Reward]:
    """A Reward for each rollout, from the `frozen` ones of those that were published, in order.

    A rollout earns -1 if its completion was too large to publish, or if a veto lacked a column that was left out.
    """
    published, rewards = iter(frozen), []
    for rollout in rollouts:
        reward = _unpublished(rollout) if rollout.too_large else next(published)
        vetoes = (reason for reason in reward.reasons or () if reason.role == "veto")
        if any(_trouble(rollout, reason, of_dataset=False).kind == "left_out" for reason in vetoes):
            reward = reward.model_copy(update={"reward": VETOED})
        rewards.append(reward)
    return rewards


def _unpublished(rollout: Rollout) -> Reward:
    outcome = rollout.outcome
    return Reward.model_validate(
        {name: getattr(outcome, name) for name in Reward.model_fields.keys() & type(outcome).model_fields.keys()}
        | {"id": digest(trace_key(outcome.tenant_id, outcome.trace_urn)), "closed_at": outcome.timestamp}
        | {"reward": VETOED, "config_version": 0}
        | {"reasons": [{"kind": "too_large", "name": "output", "detail": rollout.too_large}]}
    )


def meaning_of(
    rollouts: Sequence[Rollout], rewards: Sequence[Reward], history: History, *, allow_mean: bool, for_trainer: bool
) -> Meaning:
    """Raises SettingsError for a broken set-up.

    `for_trainer` means that a trainer called with its dataset's rows. It cannot mask a None, so it is given none.
    """
    found: defaultdict[_Trouble, list[tuple[Reward, RewardReason]]] = defaultdict(list)
    always, best_grades, said = dict(history.always), dict(history.best_grades), set(history.said)
    for rollout, reward in zip(rollouts, rewards, strict=True):
        task_type = rollout.outcome.task_type
        troubles = {_trouble(rollout, reason, of_dataset=for_trainer): reason for reason in reward.reasons or ()}
        for trouble, reason in troubles.items():
            found[trouble].append((reward, reason))
        if not rollout.too_large:
            always[task_type] = always.get(task_type, frozenset(troubles)).intersection(troubles)
        for term, grade in (reward.grades or {}).items():
            best_grades[task_type, term] = max(grade or 0.0, best_grades.get((task_type, term), 0.0))

    warnings = []
    for trouble, cases in found.items():
        reward, reason = cases[0]
        if trouble.kind == "no_rubric" and allow_mean:
            continue
        if fault := _fault(trouble, reason, is_constant=trouble in always.get(trouble.task_type, ())):
            raise SettingsError(fault)
        if warning := _warning(trouble, reason, f"{len(cases):,} of {len(rewards):,} rollouts"):
            warnings.append(f"{warning}{'' if trouble.kind == 'too_large' else _see(reward)}")
        elif trouble not in said and (advice := _advice(trouble, reason, best_grades)):
            warnings.append(advice)
            said.add(trouble)
    for column in dict.fromkeys(column for rollout in rollouts for column in rollout.left_out):
        if (trouble := _Trouble("", "too_large", ".".join(column))) not in said:
            warnings.append(f"{trouble.name} is too large to send, so it is left out wherever that is so.")
            said.add(trouble)

    unknown = [reward for reward in rewards if reward.reward is None]
    only_unknown = None
    if history.only_unknown is not None and len(unknown) == len(rewards):
        only_unknown = history.only_unknown + len(rewards)
    if unknown:
        warnings += _of_unknown(unknown, len(rewards), only_unknown, for_trainer)
    values = [_as_failure(reward) if for_trainer and reward.reward is None else reward.reward for reward in rewards]
    return Meaning(values, warnings, History(always, best_grades, frozenset(said), only_unknown))


def figures_of(reward: Reward) -> dict[str, float]:
    """Its known grades and metrics, under the names by which a trainer logs them."""
    figures = {"grades": reward.grades or {}, "metrics": reward.metrics or {}}
    return {
        f"{kind}/{name}": value for kind, some in figures.items() for name, value in some.items() if value is not None
    }


def _as_failure(reward: Reward) -> float:
    return _FAILED_UNDER_THE_MEAN if reward.grades is None else FAILED


def _see(reward: Reward) -> str:
    return f" See `scorestream show {reward.trace_urn}`."


def _of_unknown(unknown: list[Reward], total: int, only_unknown: int | None, for_trainer: bool) -> Iterator[str]:
    check = f"Check that a Feedback gives a verdict on these outcomes.{_see(unknown[0])}"
    if not for_trainer:
        if len(unknown) == only_unknown:
            yield f"Every reward of this batch is None, so it teaches nothing. {check}"
    elif (only_unknown or 0) >= _MOST_UNKNOWN_AT_THE_START:
        raise SettingsError(f"All {only_unknown:,} rewards so far are unknown, so the run teaches nothing. {check}")
    else:
        yield (
            f"{len(unknown):,} of {total:,} rewards are unknown, and count as failures "
            f"({_as_failure(unknown[0]):g}). {check}"
        )


def _trouble(rollout: Rollout, reason: RewardReason, *, of_dataset: bool) -> _Trouble:
    """Where a selector found nothing, the kind says why: a column was `left_out`, is `absent`, or is an `optional` one.

    Otherwise the kind stays, and the policy is the cause. Only in a row `of_dataset` is all of `data` beyond its reach,
    but for its environment's final state.
    """
    trouble = _Trouble(rollout.outcome.task_type, reason.kind, reason.name)
    if reason.kind not in ("unmatched", "skipped") or not (names := _leading_names(reason.detail or "")):
        return trouble
    for column in rollout.left_out:
        if names[: len(column)] == column:
            return trouble._replace(kind="left_out", column=".".join(column))
    if not of_dataset or names[:2] == ("data", FINAL_STATE):
        names = names[: 2 if names[0] == "data" else 1]
    if names[0] in (*POLICY_FIELDS, "step_count") or _has(vars(rollout.outcome), names):
        return trouble
    is_needed = reason.kind == "unmatched" or reason.role == "gate"
    return trouble._replace(kind="absent" if is_needed else "optional", column=".".join(names))


def _leading_names(path: str) -> Column:
    """The names with which a JSONPath starts: `data` and `contexts` for `$.data.contexts[*].text`."""
    names, at = [], 1
    while found := _NAME_IN_A_PATH.match(path, at):
        names.append(found[1] or found[2] or found[3])
        at = found.end()
    return tuple(names)


def _has(value: object, names: Column) -> bool:
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value is not None


def _fault(trouble: _Trouble, reason: RewardReason, *, is_constant: bool) -> str | None:
    """Why the set-up is broken, if it is. `is_constant` says that every rollout so far has had the trouble."""
    name, column = trouble.name, trouble.column
    match trouble.kind:
        case "no_rubric":
            stored = f"The stored rubrics are: {reason.detail}." if reason.detail else "No rubric is stored."
            key = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else orjson.dumps(name).decode()
            return (
                f"No rubric covers the task type {name!r}, so its reward would be the mean, which a policy can game. "
                f"{stored} Mend task_type, or add this to the settings file and run `scorestream rescore`:\n\n"
                f'[rubrics.{key}]\ngate = "tests"  # The name of the Feedback that verifies an answer.\n\n'
                "To train on the mean, pass allow_mean=True."
            )
        case "no_judge" if reason.role != "share":
            return f"No worker has the judge {name!r} for these outcomes: {reason.detail}."
        case "absent":
            return (
                f"The judge {name!r} needs {column}, which an outcome lacks: add that column to the dataset, or mend "
                f"the selector {reason.detail}."
            )
        case "left_out" if is_constant:
            return f"The judge {name!r} needs {column}, which is too large to send: give it a path or an id instead."
        case "unreported" if is_constant:
            return (
                f"The rubric's {reason.detail} needs {name}, which no outcome has reported, so it grades them all 0: "
                f"report {name}, or take it out of the rubric."
            )
    return None


def _warning(trouble: _Trouble, reason: RewardReason, some: str) -> str | None:
    """What to log of a trouble that lowered the rewards of `some` rollouts."""
    lost = f"The judge {trouble.name!r} gave no verdict on {some}, which get its worst grade."
    match trouble.kind:
        case "too_large":
            return f"{some} earn {VETOED:g} for a completion that is past a limit. The first: {reason.detail}."
        case "failed":
            return f"{lost} The first exception: {(reason.detail or '').rstrip('.')}."
        case "unmatched" | "skipped" if trouble.kind == "unmatched" or reason.role == "gate":
            return f"{lost} Its selector {reason.detail} matches nothing."
        case "left_out":
            return f"{lost} It needs {trouble.column}, which is too large to send."
        case "unreported":
            return f"{some} do not report {trouble.name}, and get a {reason.detail} of 0."
    return None


def _advice(trouble: _Trouble, reason: RewardReason, best_grades: Mapping[tuple[str, str], float]) -> str | None:
    """What to log once: a warning about the run, or a set-up that may be as the user wants it."""
    match trouble.kind:
        case kind if kind in RUN_WARNINGS:
            return f"{kind}: {reason.detail}"
        case "no_judge":
            return f"The share {trouble.name!r} grades 0, since {reason.detail}."
        case "optional":
            return f"The judge {trouble.name!r} is skipped on outcomes that lack {trouble.column}."
        case "below_pass" if (best := best_grades[trouble.task_type, trouble.name]) < float(reason.detail or 1):
            return (
                f"The gate {trouble.name!r} gives partial grades, and the best so far, {best:.3g}, is below its "
                f"pass_at of {reason.detail}. Below it the shares count for nothing. If it cannot reach that grade, as "
                "an F1 seldom does, lower pass_at in its rubric."
            )
    return None
