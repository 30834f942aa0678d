"""HTML pages and summaries of result tables."""
