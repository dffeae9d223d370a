"""Thin commands. Each imports what it needs when it is called, so that none pays for another."""
