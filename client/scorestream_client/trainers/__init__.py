"""Rewards in the form that each trainer asks for. There is a module for each, over `core`."""
