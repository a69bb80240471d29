"""Gives each tool a sample of a large table, and judges its model on all the rest."""
