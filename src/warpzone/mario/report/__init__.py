"""Mario's part of the report: where episodes end, on pictures of the levels."""
