"""Rows that training makes for itself: from phrasebooks, and from the rows that it was given."""
