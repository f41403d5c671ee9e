// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/plan/probes.h"

#include <linux/types.h>
#include <stdbool.h>
#include <string.h>

#define MAX_DEPTH 4096

struct frame {
	__u64 cfa;
	__u32 function;
	bool has_left;
};

struct probes_counts probes_counts[PROBES_MAX_FUNCTIONS];
static __thread struct frame frames[MAX_DEPTH];
static __thread unsigned int depth;

/* Built to use no vector register. */
__attribute__((used)) static void count(__u64 cfa, __u32 function, enum agent_probe probe)
{
	bool has_lost = false, is_own;

	while (depth && (frames[depth - 1].cfa < cfa ||
			 (probe == AGENT_ENTER && frames[depth - 1].cfa == cfa)))
		has_lost |= !frames[--depth].has_left;
	is_own = depth && frames[depth - 1].cfa == cfa &&
		 (function == AGENT_NO_FUNCTION || frames[depth - 1].function == function);
	if (is_own)
		function = frames[depth - 1].function;
	if (function == AGENT_NO_FUNCTION)
		return;

	__atomic_fetch_add(&probes_counts[function].hits[probe], 1, __ATOMIC_RELAXED);
	if ((has_lost && probe != AGENT_RESUME) || (!is_own && probe != AGENT_ENTER))
		probes_counts[function].surprises++;
	if (probe == AGENT_ENTER && depth < MAX_DEPTH)
		frames[depth++] = (struct frame){ cfa, function, false };
	else if (is_own && probe == AGENT_EXIT)
		depth--;
	else if (is_own)
		frames[depth - 1].has_left = probe == AGENT_TAIL;
}

extern const char probes_link[] __attribute__((visibility("hidden")));
extern const char probes_routine[] __attribute__((visibility("hidden")));

/* A link ends in the probe's number, at 20, and the routine's address, at 24. */
#ifdef __aarch64__
asm(".pushsection .text\n"
    ".balign 8\n"
    "probes_link: stp x2, x3, [sp, #-160]!\n"
    "ldr w2, probes_link + 20\n"
    "ldr x3, probes_link + 24\n"
    "br x3\n"
    ".skip 16\n"
    "probes_routine: mrs x3, nzcv\n"
    "stp x3, x30, [sp, #16]\n"
    ".irp n, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18\n"
    "str x\\n, [sp, #8 * \\n]\n"
    ".endr\n"
    "bl count\n"
    ".irp n, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18\n"
    "ldr x\\n, [sp, #8 * \\n]\n"
    ".endr\n"
    "ldp x3, x30, [sp, #16]\n"
    "msr nzcv, x3\n"
    "ldp x2, x3, [sp], #160\n"
    "ret\n"
    ".popsection");
#else
asm(".pushsection .text\n"
    "probes_link: push %rdx\n"
    "mov probes_link + 20(%rip), %edx\n"
    "jmp *probes_link + 24(%rip)\n"
    ".skip 19\n"
    "probes_routine:\n"
    ".irp r, rax, rcx, r8, r9, r10, r11\n"
    "push %\\r\n"
    ".endr\n"
    "seto %al\n"
    "lahf\n"
    "push %rax\n"
    "call count\n"
    "pop %rax\n"
    "add $127, %al\n"
    "sahf\n"
    ".irp r, r11, r10, r9, r8, rcx, rax, rdx\n"
    "pop %\\r\n"
    ".endr\n"
    "ret\n"
    ".popsection");
#endif

void probes_write_link(void *link, enum agent_probe probe)
{
	memcpy(link, probes_link, PROBES_LINK_SIZE);
	*(__u32 *)(link + 20) = probe;
	*(const void **)(link + 24) = probes_routine;
}
