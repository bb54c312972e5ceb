"""Each observer hears a running program, and reports events for the rules to judge."""
