"""What a game adds to the report."""


class ReportPart:
    """The default adds nothing."""
