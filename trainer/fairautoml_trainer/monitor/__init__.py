"""Watches a version's served decisions: files are read into counts, and the counts go into a sequential test."""
