"""The tables of alerts and of their waiting messages."""

from scorestream.postgres.lifecycle import Table
from scorestream.postgres.statements import statements
from scorestream.scores.store.forgetting import Forgetting
from scorestream.scores.store.transactions import Transaction

_SQL = statements(__file__)


def _forget_causes(transaction: Transaction, forgetting: Forgetting, _: object) -> None:
    """A cause may quote a tag of an erased trace, so the tenant's waiting messages go without theirs."""
    if not forgetting.expired:
        tenants = {tenant_id for tenant_id, _ in (*forgetting.traces, *forgetting.stripped)}
        transaction.connection.execute(_SQL["forget_causes"], [list(tenants)])


TABLES = (
    # Its `tenant_id` is a copy of a setting.
    Table(name="alerts", tenant=None, bounded_by="the settings", plain="alert condition figure window filters against"),
    Table(name="stopped_webhooks", tenant=None, bounded_by="the settings", plain="alert address_hash"),
    Table(name="alert_problems", bounded_by="the names of agents", plain="alert agent problem"),
    Table(name="alert_states", bounded_by="the names of agents", plain="alert agent state"),
    Table(
        name="alert_deliveries",
        bounded_by="the sender",
        text=("cause",),
        plain="alert agent message",
        after=_forget_causes,
    ),
)
