"""The local page for searching footage and reviewing labels, and the JSON API under it."""
