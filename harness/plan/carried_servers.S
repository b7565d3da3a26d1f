/* Both servers as bytes, for bundled_server.c in the static build. */

.macro carry symbol, file
    .globl \symbol, \symbol\()_end
\symbol:
    .incbin "\file"
\symbol\()_end:
.endm

    .section .rodata
    carry carried_server, SERVER
    carry carried_unoptimised_server, UNOPTIMISED_SERVER

    .section .note.GNU-stack, "", %progbits
