"""Follow-ups: requests that lean on earlier ones, as "now close it" does."""
