"""Experiments: files of tasks, trying an agent on them, and what CI is told."""
