"""Running a trained network in compiled code, without torch."""
