"""What a catalog describes and what planning and running return, as frozen objects."""
