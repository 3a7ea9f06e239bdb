"""A judge that quotes the input in its error."""

from scorestream import Feedback


def quoting(question):
    raise ValueError(question)


raising = Feedback(quoting, name="raising", selectors={"question": "$.input"}, max_attempts=1, when={"agent": "fails"})
