"""The command: each module parses, calls one workflow, and prints."""
