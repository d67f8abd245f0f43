"""Static pages, and tables and figures for papers."""
