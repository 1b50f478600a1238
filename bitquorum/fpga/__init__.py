"""The FPGA families, with the estimate, the tools that synthesise and route, and the count of toggles."""
