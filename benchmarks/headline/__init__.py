"""The default search against the paper's setting and against other tools: the figures that the README leads with."""
