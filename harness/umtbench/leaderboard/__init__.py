"""The leaderboard: packs a run as a submission, checks and ranks submissions, and builds the site."""
