// The entry point and the two system calls of a static Hexagon Linux program.

	.globl _start, _exit, write
_start:
	call main
_exit:
	r6 = #94 // exit_group
	trap0(#1)
write:
	r6 = #64
	trap0(#1)
	jumpr lr
