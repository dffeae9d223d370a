"""Measurements that need the public data sets or a quiet machine, and so are not tests."""
