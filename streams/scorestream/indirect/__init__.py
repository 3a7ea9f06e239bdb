"""Indirect signals, whose records depend on more than their messages.

A session's signal counts on whichever trace the session's outcomes decide, and a foreign score counts only once
`[metrics]` says how to read it. Each is kept in a row, and its record is written again whenever its place changes.
"""
