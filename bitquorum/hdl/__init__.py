"""The hardware, in Amaranth. Datapath registers have no reset: each pass starts by clearing what it needs."""
