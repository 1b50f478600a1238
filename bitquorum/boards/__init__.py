"""The gateware around the core on a board: a PLL, a serial link and status LEDs."""
