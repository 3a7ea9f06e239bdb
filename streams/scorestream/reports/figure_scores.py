"""The built-in figures, each as the SQL for one trace's score in it, which is null where the trace does not count."""

from scorestream.postgres.statements import statements

FIGURE_SCORES = {name: text.decode() for name, text in statements(__file__).items()}
