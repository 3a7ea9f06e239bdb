"""Settings: the environment first, then the TOML file, then the running local stack."""

import os
import re
import tomllib
from datetime import timedelta
from itertools import product
from pathlib import Path
from typing import Annotated

from pydantic import Field, SecretStr, ValidationError, field_validator

from scorestream_client.alert_settings import Alert
from scorestream_client.errors import SettingsError, describe
from scorestream_client.judge_settings import JudgeSection, Judging
from scorestream_client.kafka_settings import KAFKA_VARIABLES, Kafka
from scorestream_client.price_settings import Prices
from scorestream_client.redact_settings import Redact
from scorestream_client.retention_settings import Retention
from scorestream_client.review_settings import Review
from scorestream_client.rules import Duration, Metric, Positive, Rubric, Rules, Scoring, Section
from scorestream_schemas.fields import Id, Number

# Each variable also has a form ending in _FILE, which names a file that holds the value.
_VARIABLES = {
    **{variable: ("kafka", key) for variable, key in KAFKA_VARIABLES.items()},
    "SCORESTREAM_DATABASE_URL": ("database_url",),
    "SCORESTREAM_TOPIC_PREFIX": ("topic_prefix",),
}
_OF_AN_ALERT = re.compile(r"(SCORESTREAM_ALERTS?_(?:.*_)?(?:WEBHOOK|SECRET))(?:_FILE)?")


class Rewards(Section):
    window: Duration = timedelta(minutes=10)
    default: Annotated[Number, Field(ge=-1, le=1)] | None = None


class Evaluations(Section):
    modules: tuple[str, ...] = ()
    max_attempts: Annotated[int, Field(ge=1)] = 3
    timeout: Positive = timedelta(seconds=30)
    retry_running: Positive = timedelta(seconds=60)
    retry_failed: Duration = timedelta(minutes=5)
    concurrency: Annotated[int, Field(ge=1, le=1_024)] = 64


class Spans(Section):
    settle: Duration = timedelta(seconds=2)
    give_up: Positive = timedelta(minutes=5)
    keep: Positive = timedelta(days=7)


class Settings(Section):
    kafka: Kafka = Kafka()
    database_url: SecretStr | None = None
    topic_prefix: str = "scorestream."
    scoring: Scoring = Scoring()
    metrics: dict[Id, Metric] = Field(default_factory=dict)
    rubrics: dict[Id, Rubric] = Field(default_factory=dict)
    rewards: Rewards = Rewards()
    evaluations: Evaluations = Evaluations()
    judging: Judging = Judging()
    judges: dict[Id, JudgeSection] = Field(default_factory=dict)
    spans: Spans = Spans()
    prices: Prices = Field(default_factory=dict)
    review: Review = Review()
    retention: Retention = Retention()
    redact: Redact = Redact()
    alerts: dict[Id, Alert] = Field(default_factory=dict)

    @field_validator("topic_prefix")
    @classmethod
    def _legal_in_a_topic(cls, prefix: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9._-]{0,200}", prefix):
            raise ValueError("may hold up to 200 letters, digits, dots, dashes and underscores")
        return prefix

    @property
    def rules(self) -> Rules:
        """The scoring rules as the file has them. Scores follow the ones stored in Postgres."""
        return Rules(scoring=self.scoring, metrics=self.metrics, rubrics=self.rubrics)

    @property
    def has_feedbacks(self) -> bool:
        return bool(self.evaluations.modules or self.judges)

    @property
    def states_rules(self) -> bool:
        """Whether any section of the rules was given."""
        return bool(Rules.model_fields.keys() & self.model_fields_set)

    def rules_over(self, stored: Rules) -> Rules:
        """The rules that these settings ask for: each section that they have, and the stored ones for the rest."""
        sections = {
            name: getattr(self if name in self.model_fields_set else stored, name) for name in Rules.model_fields
        }
        if "default_scale" not in self.scoring.model_fields_set:  # A migration may have set it, unknown to the file.
            sections["scoring"] = sections["scoring"].model_copy(update={"default_scale": stored.scoring.default_scale})
        return Rules(**sections).keeping_pass_at(stored)

    def retention_over(self, stored: Retention) -> Retention:
        """The retention that these settings ask for: their own, or without that section the stored one."""
        return self.retention if "retention" in self.model_fields_set else stored

    def kafka_address(self) -> str:
        if self.kafka.bootstrap_servers is None:
            raise SettingsError(self._missing("SCORESTREAM_KAFKA", "Kafka"))
        return self.kafka.bootstrap_servers

    def database_address(self) -> str:
        if self.database_url is None:
            raise SettingsError(self._missing("SCORESTREAM_DATABASE_URL", "Postgres"))
        return self.database_url.get_secret_value()

    def _missing(self, variable: str, server: str) -> str:
        if self.database_url is None and self.kafka.bootstrap_servers is None:
            return (
                "The local stack is not running: run `scorestream local start`, "
                "or name your own servers in SCORESTREAM_KAFKA and SCORESTREAM_DATABASE_URL."
            )
        return (
            f"{variable} is not set, and no local {server} is in use: set it, "
            "or run `scorestream local start` with neither address set."
        )


def load_settings(
    config: str | Path | None = None,
    *,
    kafka: str | None = None,
    database_url: str | None = None,
    topic_prefix: str | None = None,
) -> Settings:
    """Read the settings. Arguments win over the environment. Raises SettingsError."""
    path = config or os.environ.get("SCORESTREAM_CONFIG")
    try:
        values = tomllib.loads(_read(path)) if path else {}
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"Mend the TOML in {path}: {error}.") from None
    if not isinstance(values.setdefault("kafka", {}), dict):
        values["kafka"] = {"bootstrap_servers": values["kafka"]}

    given = {"SCORESTREAM_KAFKA": kafka, "SCORESTREAM_DATABASE_URL": database_url}
    for variable, (*section, key) in _VARIABLES.items():
        if value := given.get(variable) or read_variable(variable):
            (values[section[0]] if section else values)[key] = value
    _add_alerts_secrets(values.get("alerts"))
    if topic_prefix is not None:
        values["topic_prefix"] = topic_prefix
    if "database_url" not in values and "bootstrap_servers" not in values["kafka"]:
        from scorestream_client.local_stack import default_home, running_kafka, running_postgres

        # Each is taken on its own, so that a command which needs only one works while the other is down.
        if local_kafka := running_kafka(default_home()):
            values["kafka"]["bootstrap_servers"] = local_kafka
        if local_postgres := running_postgres(default_home()):
            values["database_url"] = local_postgres

    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise SettingsError(f"Mend the setting {describe(error)}.") from None


def settings_for(
    user: str, settings: Settings | None, config: str | Path | None, kafka: str | None, topic_prefix: str | None
) -> Settings:
    """The settings that the arguments of the class named `user` ask for. Raises SettingsError."""
    if settings is not None and (kafka, topic_prefix, config) != (None, None, None):
        raise SettingsError(f"Give {user} either `settings`, or `kafka`, `topic_prefix` and `config`.")
    return settings or load_settings(config, kafka=kafka, topic_prefix=topic_prefix)


def _add_alerts_secrets(alerts: object) -> None:
    """A variable that fits no alert is refused, since a misspelt one would leave its alert without a webhook."""
    if not alerts or not isinstance(alerts, dict):
        return
    known = []
    for (name, alert), key in product(alerts.items(), ("webhook", "secret")):
        known.append(re.sub(r"[^A-Za-z0-9]", "_", f"SCORESTREAM_ALERTS_{name}_{key}").upper())
        if isinstance(alert, dict) and (value := read_variable(known[-1])):
            alert[key] = value
    for variable in os.environ:
        if (ours := _OF_AN_ALERT.fullmatch(variable)) and ours[1] not in known:
            raise SettingsError(f"{variable} fits no alert in the settings file: use one of {', '.join(known[:10])}.")


def _read(path: str | Path) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SettingsError(f"Save {path} as UTF-8.") from None


def read_variable(name: str) -> str | None:
    """Its value, or else the text of the file that NAME_FILE names. Raises SettingsError."""
    path = os.environ.get(f"{name}_FILE")
    return os.environ.get(name) or (_read(path).rstrip("\r\n") if path else None)
