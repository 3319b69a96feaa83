"""What the report and the leaderboard share: tables, charts, and a folder of HTML pages."""
