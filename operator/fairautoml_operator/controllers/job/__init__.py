"""FairAutoMLJob: runs one trainer pod at a time, until there is an outcome for the present spec."""
