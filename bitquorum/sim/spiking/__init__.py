"""The checks that only a core of spiking neurons needs."""
