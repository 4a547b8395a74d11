"""Withholding secrets, and recognising them wherever they turn up."""
