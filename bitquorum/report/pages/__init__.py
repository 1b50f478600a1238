"""Self-contained HTML pages, for a build, a comparison and a sweep."""
