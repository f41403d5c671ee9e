/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The instructions that C has no words for. */
#ifndef XPMU_AGENT_MACHINE_H
#define XPMU_AGENT_MACHINE_H

#include <asm/unistd.h>
#include <linux/types.h>

#if defined(__x86_64__)

/* The shortest time in which a thread can move to another CPU, or a little less. */
#define AGENT_GAP_NS 500
/* The steps in which some CPUs' clocks advance. */
#define AGENT_CLOCK_STEP 32

static inline long agent_syscall(long number, long a, long b, long c, long d)
{
	register long fourth __asm__("r10") = d;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(fourth)
			 : "rcx", "r11", "memory");
	return number;
}

static inline __u64 agent_ticks(void)
{
	return __builtin_ia32_rdtsc();
}

/* Unlike a load through %fs, this works before a program has set its thread up. */
static inline __u64 agent_thread_pointer(void)
{
	__u64 pointer;

	__asm__ volatile("rdfsbase %0" : "=r"(pointer));
	return pointer;
}

/* Linux keeps the node above the CPU's 12 bits. */
static inline __u32 agent_cpu(void)
{
	unsigned int place;

	__builtin_ia32_rdtscp(&place);
	return place & 0xfff;
}

static inline __u64 agent_read_pmc(__u32 index)
{
	return __builtin_ia32_rdpmc(index);
}

/* bsr is slow on AMD. Older CPUs run lzcnt as bsr, and what it makes of 1 undoes the difference. */
static inline unsigned int agent_log2(__u64 value)
{
	__u64 count, of_one;

	__asm__("lzcnt %1, %0" : "=r"(count) : "r"(value) : "cc");
	__asm__("lzcnt %1, %0" : "=r"(of_one) : "r"(1ULL) : "cc");
	return count ^ of_one;
}

#elif defined(__aarch64__)

#define AGENT_GAP_NS 2000
/* The clock can be slower than a probe, whose cost needs fractions of its ticks. */
#define AGENT_CLOCK_STEP 64

static inline long agent_syscall(long number, long a, long b, long c, long d)
{
	register long x8 __asm__("x8") = number;
	register long x0 __asm__("x0") = a;
	register long x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c;
	register long x3 __asm__("x3") = d;

	__asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
	return x0;
}

static inline __u64 agent_ticks(void)
{
	__u64 ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks * AGENT_CLOCK_STEP;
}

static inline __u64 agent_thread_pointer(void)
{
	__u64 pointer;

	__asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
	return pointer;
}

static inline __u32 agent_cpu(void)
{
	__u32 cpu = 0;

	agent_syscall(__NR_getcpu, (long)&cpu, 0, 0, 0);
	return cpu;
}

/*
 * A counter's number is part of the instruction, so this jumps into a table, which takes as many
 * instructions for each. 31 is the cycle counter, and 32 the instruction counter.
 */
static inline __u64 agent_read_pmc(__u32 index)
{
	__u64 value;

	__asm__ volatile(
		"adr %0, 1f\n add %0, %0, %w1, uxtw 3\n br %0\n1:\n"
		".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
		"mrs %0, pmevcntr\\n\\()_el0\n b 2f\n"
		".endr\n"
		"mrs %0, pmccntr_el0\n b 2f\n"
		"mrs %0, s3_3_c9_c4_0\n b 2f\n2:"
		: "=&r"(value)
		: "r"(index));
	return value;
}

static inline unsigned int agent_log2(__u64 value)
{
	return 63 - __builtin_clzll(value);
}

#else
#error "the agent supports x86-64 and arm64"
#endif

#endif
