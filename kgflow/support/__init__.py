"""Small tools that know nothing of catalogs or flows."""
