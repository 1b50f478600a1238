"""The host end of the serial link."""
