"""A user's own work, which cannot be rebuilt: labels, decisions, models, audits, and the jobs that make them."""
