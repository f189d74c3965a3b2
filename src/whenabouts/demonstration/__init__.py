"""The whole loop on videos that it draws."""
