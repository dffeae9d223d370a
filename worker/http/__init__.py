"""`postwarden serve`. Start at `app.py`, which lists the routes."""
