"""What conducts language, search and selection: `Planner`, and `flows`."""
