"""What a sentence says: its main clause and its levels."""
