"""One module for each thing that heedful connects to."""
