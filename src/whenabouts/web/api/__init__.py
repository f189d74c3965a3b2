"""The JSON API: a module of routes for each thing that the page shows."""
