"""The tables, charts and folder of HTML pages that both the report and the leaderboard use."""
