"""Leaderboard folders: what they hold, and how runs get into them."""
