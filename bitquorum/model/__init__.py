"""The golden model: integer numpy, equal to the hardware in every output bit."""
