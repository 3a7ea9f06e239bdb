"""Offline runs: each step's sums, the warnings that follow from them, and their reports."""
