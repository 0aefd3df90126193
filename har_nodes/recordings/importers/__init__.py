"""Public data sets as they are distributed, one reader each. `read(folder)` yields their clips."""

FORMATS = ("msr_daily", "msr_action3d", "utkinect", "utd_mhad", "utd_depth")
