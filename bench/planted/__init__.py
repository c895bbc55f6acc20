"""Small real projects with planted bugs and flakes, on which `why` and `bisect` are scored."""
