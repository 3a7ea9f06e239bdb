"""The tables of outcomes, their layers, and what mining counts."""

from scorestream.outcomes.arrival import PAYLOADS, PAYLOADS_SQL, PERSONAL
from scorestream.outcomes.store import forgetting
from scorestream.postgres.lifecycle import BY_ACTOR, BY_URN, Edit, Expiry, Table

# An edit of `body` keeps the very text of all that it leaves. That text is hashed when the outcome is replaced, and a
# cast to jsonb would reorder its keys and respell its numbers.
_REBUILT = """body = (
    SELECT ('{{' || string_agg(to_json(key)::text || ':' || {value}, ',' ORDER BY ordinality) || '}}')::json
    FROM json_each(body) WITH ORDINALITY WHERE {kept})"""
_OTHERS_USED = """(
    SELECT concat('[', string_agg(used::text, ',' ORDER BY place), ']')
    FROM json_array_elements(value) WITH ORDINALITY AS u(used, place) WHERE used #>> '{}' <> ALL(%(urns)s::text[]))"""
_WITHOUT_ACTOR = _REBUILT.format(value="value::text", kept=f"key <> ALL(ARRAY{list(PERSONAL)})")
_WITHOUT_PAYLOADS = _REBUILT.format(value="value::text", kept=f"key <> ALL({PAYLOADS_SQL})")
_WITHOUT_URNS = _REBUILT.format(
    value=f"CASE WHEN key = 'used_traces' THEN {_OTHERS_USED} ELSE value::text END",
    kept="key <> 'retry_of' OR value #>> '{}' <> ALL(%(urns)s::text[])",
)
_HAS_ANY = "EXISTS (SELECT FROM json_object_keys(body) key WHERE key = ANY(ARRAY{}))"
_IS_PERSONAL, _HAS_PAYLOADS = _HAS_ANY.format(list(PERSONAL)), _HAS_ANY.format(list(PAYLOADS))
_USES_URNS = "(body -> 'used_traces')::jsonb ?| %(urns)s::text[]"

_AWAITS_REWARD = """reward_due_at IS NOT NULL AND (
    NOT EXISTS (SELECT FROM scorestream.rewards WHERE trace_urn = x.trace_urn AND tenant_id = x.tenant_id)
    OR EXISTS (SELECT FROM scorestream.pending_rewards
               WHERE due_at = x.reward_due_at AND trace_urn = x.trace_urn AND tenant_id = x.tenant_id))"""
# An offline outcome is no retry of a trace of production.
_COUNTED_RETRY_OF = """CASE WHEN offline_run IS NULL OR EXISTS (
    SELECT FROM scorestream.standing_outcomes
    WHERE trace_urn = x.retry_of AND tenant_id = x.tenant_id AND (offline_run IS NOT NULL) IS true) THEN retry_of END"""
_IS_JUDGED = """NOT EXISTS (SELECT FROM scorestream.results
    WHERE trace_urn = x.trace_urn AND tenant_id = x.tenant_id AND (due_at IS NOT NULL) IS true)"""

TABLES = (
    Table(
        name="standing_outcomes",
        trace=BY_URN,
        trace_of_actor=BY_ACTOR,
        mentions=Edit(
            f"retry_of = ANY(%(urns)s::text[]) OR used_trace_count IS NOT NULL AND {_USES_URNS}",
            f"retry_of = CASE WHEN retry_of <> ALL(%(urns)s::text[]) THEN retry_of END, {_WITHOUT_URNS}",
        ),
        time='"timestamp"',
        keeps_trace=f'greatest("timestamp", retried_at) >= h.at OR {_AWAITS_REWARD}',
        text=("body", "actor_urn", "tags"),
        plain="version agent variant task_type group_id policy_version status retry_of repeat_key pattern_id task_id "
        "session_id model environment offline_run error_type model_usage",
        erased_text=Edit(_IS_PERSONAL, f"{_WITHOUT_ACTOR}, actor_urn = NULL, tags = NULL"),
        expired_text=Expiry(
            "outcomes",
            Edit(
                f"text_expired IS NULL AND body::text ~ '\"({'|'.join(PAYLOADS)})\":'",
                f"{_WITHOUT_PAYLOADS}, text_expired = {_HAS_PAYLOADS}",
            ),
            ready=_IS_JUDGED,
        ),
        counted_as="outcomes",
        returning=f"""tenant_id, group_id, {_COUNTED_RETRY_OF}, repeat_key, "timestamp",
            CASE WHEN NOT %(expired)s OR status = 'success' AND step_count IS NOT NULL
                 THEN body::jsonb - {PAYLOADS_SQL} END""",
        before=forgetting.note_deferred,
        after=forgetting.move_what_was_derived,
    ),
    # A layer loses what its standing outcome does, or the next overlay would bring that back.
    Table(
        name="outcome_layers",
        trace=BY_URN,
        trace_of_actor="body ->> 'actor_urn' = %(actor)s",
        mentions=Edit(f"body ->> 'retry_of' = ANY(%(urns)s::text[]) OR {_USES_URNS}", _WITHOUT_URNS),
        keeps_trace="version >= h.version",
        text=("body",),
        plain="version",
        erased_text=Edit(_IS_PERSONAL, _WITHOUT_ACTOR),
        follows={"outcomes": Edit(set=_WITHOUT_PAYLOADS)},
    ),
    Table(name="paths", bounded_by="the patterns and the stored outcomes", plain="id kind pool task_type steps"),
    Table(name="group_baselines", bounded_by="the stored outcomes", plain="group_id pool baselines"),
)
