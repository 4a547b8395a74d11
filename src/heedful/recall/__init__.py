"""Which notes are relevant and, apart from that, what may be done with them."""
