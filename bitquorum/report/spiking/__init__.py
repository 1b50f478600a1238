"""Pictures of spiking neurons."""
