"""Download the public data sets, and say how to make the ones that have no public copy."""
