/* Gathers the __shared__ variables, by the tag in their names, so that they can be poisoned. */
SECTIONS {
  .bss.shared (NOLOAD) : ALIGN(16) {
    HIDDEN(emulator_shared_begin = .);
    *(.bss._ZZ*B6shared*)
    . = ALIGN(16);
    HIDDEN(emulator_shared_end = .);
  }
} INSERT BEFORE .bss;
