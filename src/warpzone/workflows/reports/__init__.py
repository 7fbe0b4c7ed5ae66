"""Playing the agents of some runs, and handing what they did to the report."""
