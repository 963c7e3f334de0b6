"""From a request to a plan: search, rank, validate and doubt."""
