"""The Gowin GW1N."""
