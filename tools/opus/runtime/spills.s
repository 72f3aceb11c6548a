// The routines that LLVM's Hexagon code calls to save and restore r16 to r27, chiefly at -Os.
// Each pair of registers has a fixed place below the frame pointer, and each routine falls into the next.

	.macro entry name
	.globl \name
	.type \name, @function
\name:
	.endm

	.macro save high, low
	entry __save_r16_through_r\high
	memd(fp + #(14 - \low) * 4) = r\high:\low
	.endm

	.macro restore high, low, suffix
	entry __restore_r16_through_r\high\()_and_deallocframe\suffix
	r\high:\low = memd(fp + #(14 - \low) * 4)
	.endm

	.macro each_pair action, rest:vararg
	\action 27, 26 \rest
	\action 25, 24 \rest
	\action 23, 22 \rest
	\action 21, 20 \rest
	\action 19, 18 \rest
	\action 17, 16 \rest
	.endm

	.text
	each_pair save
	jumpr lr

	each_pair restore
	dealloc_return

	each_pair restore, _before_tailcall
	{ deallocframe; jumpr lr }
