"""One module for each crime, named after its slug. The registry finds the rules in it."""
