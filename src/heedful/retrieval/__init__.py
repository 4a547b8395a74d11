"""Relevance alone: words, embeddings and their fusion. Nothing here knows what a note permits."""
