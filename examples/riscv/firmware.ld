/* The whole program lies in the RAM, and starts at address 0. */
SECTIONS {
  .text 0 : { KEEP(*(.start)) *(.text*) }
  .data : { *(.rodata* .srodata* .data* .sdata*) }
}
