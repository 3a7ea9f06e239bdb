"""The reports as tools for a coding assistant, over the Model Context Protocol."""
