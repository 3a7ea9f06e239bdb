"""The tables of offsets and of the two queues of messages."""

from scorestream.postgres.lifecycle import Table

TABLES = (
    Table(name="offsets", tenant=None, bounded_by="the partitions", plain="topic topic_id"),
    Table(name="rewinds", tenant=None, bounded_by="the restores"),
    Table(name="stuck_parts", tenant=None, bounded_by="the processes", plain="process part reason"),
    # `erase` sends all that the outbox holds before it returns.
    Table(name="outbox", tenant=None, bounded_by="the courier", text=("bundle", "payloads"), plain="topic keys"),
    # Only outcomes and results can read their payloads, so the hooks of those tables put them to the gate again.
    Table(name="deferred", is_queue=True, bounded_by="the workers' turns", text=("payload",), plain="topic"),
)
