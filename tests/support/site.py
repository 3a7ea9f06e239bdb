"""One installation under test: a database, a topic prefix, a settings file and the processes started on them."""

import json
import os
import re
import subprocess
import sys
import uuid
from contextlib import suppress
from functools import cached_property
from urllib.parse import urlsplit

import psycopg
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Producer, TopicPartition
from psycopg.rows import dict_row

from scorestream_client.errors import Unavailable
from scorestream_client.kafka.cluster import Cluster
from scorestream_client.kafka.topics import Topic
from scorestream_client.settings import load_settings
from tests.support.waiting import eventually


class Logged:
    """A background command whose output is in the file `log_path`."""

    @property
    def log(self):
        return self.log_path.read_text()

    @property
    def url(self):
        """The first loopback address that it printed, as `worker --port 0` does."""
        return eventually(lambda: re.search(r"http://127\.0\.0\.1:\d+", self.log), what="an address in the log")[0]

    def stop(self):
        self.terminate()
        return self.wait(30)


class Process(Logged, subprocess.Popen):
    def __init__(self, arguments, env, log_path):
        self.log_path = log_path
        with open(log_path, "wb") as log:
            super().__init__(arguments, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)


def checked(done, status):
    assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


class Site:
    def __init__(self, servers, folder, config="", template="template1"):
        self.servers, self.folder, self.processes = servers, folder, []
        self.name = f"t{uuid.uuid4().hex[:10]}"
        self.prefix = f"{self.name}."
        self.database_url = urlsplit(servers.database_url)._replace(path=f"/{self.name}").geturl()
        self.config = folder / "scorestream.toml"
        self.config.write_text(config)
        self.env = os.environ | {
            "SCORESTREAM_KAFKA": servers.kafka,
            "SCORESTREAM_DATABASE_URL": self.database_url,
            "SCORESTREAM_TOPIC_PREFIX": self.prefix,
            "SCORESTREAM_CONFIG": str(self.config),
        }
        self._execute_on_server(f"CREATE DATABASE {self.name} TEMPLATE {template}")

    @property
    def settings(self):
        return load_settings(
            self.config, kafka=self.servers.kafka, database_url=self.database_url, topic_prefix=self.prefix
        )

    @cached_property
    def cluster(self):
        return Cluster(self.settings, timeout_seconds=20)

    @cached_property
    def producer(self):
        return Producer({"bootstrap.servers": self.servers.kafka, "message.max.bytes": 20_000_000, "log_level": 0})

    def init(self, partitions=2):
        from scorestream.upkeep.initialise import initialise

        initialise(self.settings, partitions)

    def execute(self, *arguments, status=0, env=None, input=None):
        """Run the real executable to its end, and check its exit status unless that is None."""
        command = [sys.executable, "-m", "scorestream", *map(str, arguments)]
        options = {"input": input or "", "capture_output": True, "text": True, "timeout": 240}
        return checked(subprocess.run(command, env=self.env | (env or {}), **options), status)

    run = execute

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def start(self, *arguments, env=None, module="scorestream"):
        """Start a command, such as `worker`, in the background. It is killed when the site closes."""
        log_path = self.folder / f"{arguments[0]}-{len(self.processes)}.log"
        self.processes.append(self._process(module, list(map(str, arguments)), self.env | (env or {}), log_path))
        return self.processes[-1]

    def _process(self, module, arguments, env, log_path):
        return Process([sys.executable, "-m", module, *arguments], env, log_path)

    def send(self, topic, *events, **options):
        """Publish dicts or raw bytes as any Kafka client would: unchecked, and with no key unless one is given."""
        failures = []
        for event in events:
            value = json.dumps(event).encode() if isinstance(event, dict) else event
            self.producer.produce(self.prefix + topic, value, on_delivery=lambda e, _: failures.append(e), **options)
        assert self.producer.flush(60) == 0
        assert not any(failures), failures

    def wait(self, seconds=90):
        """As `scorestream wait`."""
        from scorestream.runtime.barrier import wait_until_scored

        wait_until_scored(self.settings, seconds)

    def sql(self, query, *parameters):
        """Rows as dicts. The schema `scorestream` is on the search path."""
        options = "-c search_path=scorestream -c timezone=UTC"
        with psycopg.connect(self.database_url, row_factory=dict_row, options=options) as connection:
            cursor = connection.execute(query, parameters or None)
            return cursor.fetchall() if cursor.description is not None else []

    def messages(self, topic):
        """Every Kafka message now on a topic."""
        partitions = self.cluster.partitions([Topic(topic)])
        config = {"group.id": "test", "enable.auto.commit": False, "enable.partition.eof": True, "log_level": 0}
        consumer = Consumer(config | {"bootstrap.servers": self.servers.kafka, "fetch.wait.max.ms": 10})
        consumer.list_topics(self.prefix + topic, 60)  # Without the leaders, it would pause for half a second.
        consumer.assign([TopicPartition(*partition, OFFSET_BEGINNING) for partition in partitions])
        found, ended = [], set()
        while len(ended) < len(partitions):
            message = consumer.poll(60)
            assert message is not None, f"{topic} cannot be read"
            if message.error() is None:
                found.append(message)
            elif message.error().code() == KafkaError._PARTITION_EOF:
                ended.add(message.partition())
        consumer.close()
        return found

    def read(self, topic):
        """The JSON of every message now on a topic."""
        return [json.loads(message.value()) for message in self.messages(topic)]

    def close(self, execute=None):
        """`execute` may take over the statement that drops the database."""
        for process in self.processes:
            process.kill()
            process.wait()
            print(f"--- {process.log_path.name}\n{process.log[-4000:]}")
        with suppress(KafkaException, Unavailable):
            names = [name for name in self.cluster.metadata().topics if name.startswith(self.prefix)]
            for deleted in self.cluster.admin.delete_topics(names).values() if names else ():
                deleted.result()
        (execute or self._execute_on_server)(f"DROP DATABASE IF EXISTS {self.name} WITH (FORCE)")

    def _execute_on_server(self, statement):
        with psycopg.connect(self.servers.database_url, autocommit=True) as connection:
            connection.execute(statement)
