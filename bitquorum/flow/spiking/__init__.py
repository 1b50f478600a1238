"""What a build of spiking neurons can do beyond answering."""
