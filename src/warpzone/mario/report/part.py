"""What Mario adds to the report."""

from warpzone.envs.report_part import ReportPart


class MarioReport(ReportPart):
    pass
