"""Compares `flakelab run` with a project's own test command. docs/trial.md has the method."""
