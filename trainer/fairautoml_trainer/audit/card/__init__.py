"""The model card: all that a reviewer needs, as JSON with a schema and as one page."""
