"""The benchmark. A module of rows offers `ROWS`, and `main.py` lists it."""
