"""A metric says what to average in each group, a limit how far apart the averages may be; a constraint joins them."""
