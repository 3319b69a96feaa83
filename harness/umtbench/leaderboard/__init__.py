"""The leaderboard: packing a run, checking and ranking submissions, and their site."""
