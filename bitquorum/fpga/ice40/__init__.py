"""The Lattice iCE40."""
