"""What Kart adds to the report."""

from warpzone.envs.report_part import ReportPart


class KartReport(ReportPart):
    pass
