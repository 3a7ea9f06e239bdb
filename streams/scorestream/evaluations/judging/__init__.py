"""Ready-made judges: a prompt and its choices, put to a model that speaks Chat Completions."""
