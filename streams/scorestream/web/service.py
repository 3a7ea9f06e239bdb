"""What every request shares."""

from typing import Annotated

from fastapi import Depends, Request

from scorestream.postgres.pool import Pool
from scorestream.scores.store.transactions import Transaction, current
from scorestream.upkeep.gauges import Gauges
from scorestream.upkeep.lag import LagMeter
from scorestream.upkeep.letter_count import LetterCount
from scorestream.web.intake import Intake
from scorestream.web.keyless import server_elsewhere
from scorestream.web.readers import READ_CONNECTIONS, Readers
from scorestream.web.receiving import Receiver
from scorestream.web.reward_waits import RewardWaits
from scorestream.web.scrapers import Scrapers
from scorestream.web.sign_outs import SignOuts
from scorestream.web.watch import Watch
from scorestream_client.kafka.cluster import Cluster
from scorestream_client.settings import Settings

_QUICK_CONNECTIONS = 4


class Service:
    """Building it waits for no server. No trace or key is cached, so erasures and revocations hold at once."""

    def __init__(self, settings: Settings, may_be_open: bool) -> None:
        self.settings = settings
        self.may_be_open = may_be_open and server_elsewhere(settings) is None
        """Whether callers need no key while none exists. True only if we, Kafka and Postgres are on loopback."""
        self.cluster = Cluster(settings, timeout_seconds=3)
        self.lag = LagMeter(settings)
        self.letters = LetterCount(self.cluster)
        self.gauges = Gauges(settings)
        self.scrapers = Scrapers()
        self.receiver = Receiver()
        self.intake = Intake(settings)
        self.span_intake = Intake(settings, of_spans=True)
        self.readers = Readers()
        self.pool = Pool(settings, READ_CONNECTIONS)
        """The connections for reading scores, which may take seconds."""
        self.quick_pool = Pool(settings, _QUICK_CONNECTIONS)
        """The connections for keys, writes and probes, so that no slow reader holds those up."""
        self.sign_outs = SignOuts(self.quick_pool)
        self.watch = Watch(self.quick_pool, self.lag)
        self.reward_waits = RewardWaits(self.quick_pool)

    def stored_rules(self) -> Transaction:
        """The rules and horizons in force. It blocks, and raises Unavailable."""
        with self.quick_pool.use() as connection:
            return current(connection)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Shared = Annotated[Service, Depends(_service)]
