"""From files to rows that can be trusted: the sources, the schema, who each row is, the split, and the checks."""
