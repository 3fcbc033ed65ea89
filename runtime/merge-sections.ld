/* rustc emits a section for each function and constant. Merging them once halves the time of every later link. */
SECTIONS {
  .text : { *(.text .text.*) }
  .rodata : { *(.rodata .rodata.*) }
  .data.rel.ro : { *(.data.rel.ro .data.rel.ro.*) }
  .data : { *(.data .data.*) }
  .bss : { *(.bss .bss.*) }
  .gcc_except_table : { *(.gcc_except_table .gcc_except_table.*) }
  /* Rust's libraries carry LLVM bitcode, which `ar` may try to read. */
  /DISCARD/ : { *(.llvmbc .llvmcmd) }
}
