"""Records on disk, and the statistics, tables and pictures made from them."""
