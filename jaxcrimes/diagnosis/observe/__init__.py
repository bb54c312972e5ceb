"""Records what a program did, as events for the rules. Nothing here names a crime."""
