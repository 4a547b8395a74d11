"""What may be done with what was found. Pure: facts in, a decision out, with no I/O and no clock."""
