"""`Judge`: a Feedback that is made of a built-in name, or of a prompt and its choices."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from scorestream.evaluations.errors import InvalidFeedback, SkipEval, Unscorable
from scorestream.evaluations.evaluation import Evaluation
from scorestream.evaluations.feedback import Feedback
from scorestream.evaluations.judging.asking import FRAME
from scorestream.evaluations.judging.built_in import BUILT_IN, FROM_DATA, Brief, Choices
from scorestream.evaluations.judging.checks import CHECKS
from scorestream.evaluations.judging.model_judge import ModelJudge
from scorestream.evaluations.judging.workplace import LOADING_INTO, Spent, Workplace
from scorestream.evaluations.rate_limit import RateLimit
from scorestream_client.errors import describe
from scorestream_client.json_bytes import canonical, digest
from scorestream_client.judge_settings import ModelOptions
from scorestream_client.settings import load_settings


class Judge(Feedback):
    """A ready-made judge, as `[judges.NAME]` makes it: `Judge("helpfulness")`, or one with a prompt of your own.

    Args:
        name: A built-in's name, or with `prompt` and `choices` any name.
        prompt: What the model is asked about each trace.
        choices: Each verdict with its score from 0 to 1, or a list of categories.
        options: Any of Feedback's, and of `model`, `base_url`, `api_key_env`, `max_input_tokens` and
            `max_output_tokens`, which default to those of `[judging]`. `selectors` add to the texts that the model
            is shown, or replace those of the same name.

    Raises:
        InvalidFeedback: An argument is wrong.
    """

    def __init__(self, name: str, prompt: str | None = None, choices: Choices | None = None, **options: Any) -> None:
        self.name = name
        self.model_judge: ModelJudge | None = None
        """Its function, if it asks a model."""
        own = {key: options.pop(key) for key in ModelOptions.model_fields if key in options}
        function: Callable[..., Any]
        if name in CHECKS and prompt is None and choices is None:
            if own:
                raise self._invalid(f"it asks no model, so leave out {next(iter(own))}")
            function, reads = CHECKS[name]
        else:
            brief = self._brief(prompt, choices, options.get("higher_is_better"))
            function = self.model_judge = self._model_judge(brief, own)
            reads = (*brief.reads, *brief.needs, "answer", "task_type")
            asked = (FRAME, brief.prompt, list(brief.choices), brief.choices, brief.each, function.provider.model)
            version = digest(canonical(asked))[:8]
            options["version"] = f"{options['version']}-{version}" if "version" in options else version
            options["higher_is_better"] = brief.higher_is_better
            if not isinstance(brief.choices, Mapping):
                options["categories"] = brief.choices
        given = options.pop("selectors", None) or {}
        selectors = {text: FROM_DATA.get(text, f"@{text}") for text in reads} | dict(given)
        for text in FROM_DATA.keys() & reads:
            options.setdefault("if_exists", selectors[text])
        super().__init__(function, name, selectors=selectors, **options)
        if self.model_judge:
            self.model_judge.definition_id = self.feedback_definition_id
            self.model_judge.rate_limit = RateLimit(self.calls_per_minute)
            self.request_for_each = brief.each

    @property
    def spent(self) -> Spent:
        """The requests, tokens and dollars that it has used in this process, failed and repeated requests included."""
        return self.model_judge.workplace.spent[self.feedback_definition_id] if self.model_judge else Spent()

    def require_price(self) -> None:
        """Raises InvalidFeedback if there is a cap, and it could not count this judge's spending."""
        if self.model_judge is None or self.model_judge.workplace.settings.judging.max_usd_per_day is None:
            return
        if (provider := self.model_judge.provider).dollars(1, 1) is None:
            raise InvalidFeedback(
                f"The model {provider.model!r} of the judge {self.name!r} has no known price, so max_usd_per_day "
                f'cannot hold. Add [prices."{provider.model}"] with `input` and `output` in dollars for a million '
                'tokens (0 if it is free), or set max_usd_per_day = "off" under [judging].'
            )

    def likely_spending(self, outcome: Mapping[str, Any]) -> Spent:
        """An estimate of what judging a stored outcome would use. It asks no model."""
        total, evaluation = Spent(), Evaluation(self, outcome)
        for number in evaluation.owed():
            with suppress(SkipEval, Unscorable):
                if self.model_judge:
                    total = total.plus(self.model_judge.likely_spending(**evaluation.arguments(number)))
        return total

    def _brief(self, prompt: str | None, choices: Choices | None, higher_is_better: bool | None) -> Brief:
        if prompt is not None and choices is not None:
            built_in = BUILT_IN.get(self.name)
            brief = built_in._replace(prompt=prompt) if built_in and not built_in.each else Brief(prompt, choices)
            brief = brief._replace(choices=self._choices(choices))
        elif self.name in BUILT_IN and choices is None:
            brief = BUILT_IN[self.name] if prompt is None else BUILT_IN[self.name]._replace(prompt=prompt)
        elif prompt is None and choices is None:
            names = [*BUILT_IN, *CHECKS]
            known = ", ".join(get_close_matches(str(self.name).lower(), names, 1) or names)
            raise self._invalid(f"give it a prompt and choices, or a built-in's name ({known})")
        else:
            raise self._invalid("give it both a prompt and choices, such as choices = { yes = 1, no = 0 }")
        if not (isinstance(brief.prompt, str) and brief.prompt.strip()):
            raise self._invalid("prompt must be text")
        return brief if higher_is_better is None else brief._replace(higher_is_better=higher_is_better)

    def _choices(self, choices: object) -> Choices:
        if isinstance(choices, str) or not isinstance(choices, Mapping | Sequence):
            raise self._invalid("choices must be a table of verdicts and their scores, or a list of categories")
        distinct = {
            choice.casefold() for choice in choices if isinstance(choice, str) and choice == choice.strip() != ""
        }
        if not 2 <= len(distinct) == len(choices):
            raise self._invalid("choices must be two or more different words")
        if not isinstance(choices, Mapping):
            return tuple(choices)
        if not all(isinstance(score, int | float) and 0 <= score <= 1 for score in choices.values()):
            raise self._invalid("each of its choices must have a score from 0 to 1")
        return {choice: float(score) for choice, score in choices.items()}

    def _model_judge(self, brief: Brief, own: dict[str, Any]) -> ModelJudge:
        workplace = loading() if (loading := LOADING_INTO.get()) else Workplace(load_settings())
        shared = workplace.settings.judging.model_dump(include=set(ModelOptions.model_fields))
        try:
            options = ModelOptions.model_validate(shared | {key: v for key, v in own.items() if v is not None})
        except ValidationError as error:
            raise self._invalid(describe(error)) from None
        if options.model is None:
            raise self._invalid('name its model, as with model = "gpt-4o-mini" under [judging]')
        return ModelJudge(self.name, brief, options.model, options, workplace)
