"""One file for each crime that a profile can show. A rule reads a `Measurement`."""
