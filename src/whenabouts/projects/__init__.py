"""A user's own work, which cannot be rebuilt: kept labels and review decisions."""
