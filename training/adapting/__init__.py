"""Adapt a trained bundle to one community's decisions. Start at `pipeline.py`."""
