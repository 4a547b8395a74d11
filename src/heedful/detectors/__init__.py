"""What a text holds: secrets, private matters, rumours and rules."""
