"""Training either network: the splits, the loop and the calibration."""
