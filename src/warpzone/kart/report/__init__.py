"""The kart's part of the report: its line on each track."""
