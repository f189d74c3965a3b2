"""From a query and many videos to ranked moments."""
