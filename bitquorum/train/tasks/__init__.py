"""What differs between the tasks: their losses, trials and calibration."""
