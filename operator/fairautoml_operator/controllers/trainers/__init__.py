"""What jobs and releases share: one batch Job at a time, its pod, and what comes of it."""
