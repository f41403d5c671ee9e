// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "remote.h"
#include "seccomp.h"
#include "userspace/lib/error.h"

#define RED_ZONE 128
#define SITE_ALIGNMENT 16
#define MAX_SEGMENTS 32
/* A header and 32 + 17 registers of the greatest length. */
#define MAX_SVE_SIZE 16384

/* @head maps the start of a file. */
static __u64 find_slack(const struct maps *maps, const struct mapping *head, int memory)
{
	__u64 page = getpagesize(), bias = 0;
	Elf64_Phdr segments[MAX_SEGMENTS];
	Elf64_Ehdr header;

	if (memory_read(memory, head->start, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_machine != REGS_MACHINE ||
	    header.e_phnum > MAX_SEGMENTS ||
	    memory_read(memory, head->start + header.e_phoff, segments,
			header.e_phnum * sizeof(*segments)))
		return 0;
	for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++) {
		const struct mapping *mapping;
		__u64 end, site;

		if (segment->p_type != PT_LOAD)
			continue;
		if (!segment->p_offset)
			bias = head->start - segment->p_vaddr;
		end = bias + segment->p_vaddr + segment->p_memsz;
		site = roundup(end, page) - roundup(BOOTSTRAP_SIZE, SITE_ALIGNMENT);
		mapping = maps_find(maps, site);
		if (segment->p_flags & PF_X && site >= end && mapping && mapping->is_code &&
		    mappings_share_file(mapping, head))
			return site;
	}
	return 0;
}

static bool starts_module(const struct maps *maps, size_t index)
{
	const struct mapping *head = &maps->items[index];

	if (head->offset || (!head->inode && strcmp(head->path, "[vdso]") != 0))
		return false;
	/* Merely reading a device's memory can have effects. */
	for (; index < maps->count && mappings_share_file(&maps->items[index], head); index++) {
		if (maps->items[index].is_code)
			return true;
	}
	return false;
}

__u64 remote_find_site(const struct maps *maps, int memory, __u64 pc)
{
	__u64 far_site = 0;

	for (size_t i = 0; i < maps->count; i++) {
		__u64 site = starts_module(maps, i) ? find_slack(maps, &maps->items[i], memory) : 0;

		if (site && remote_site_reaches(site, pc))
			return site;
		far_site = far_site ?: site;
	}
	return far_site;
}

int remote_begin(struct remote *remote, struct tracee *tracee, int memory, __u64 site)
{
	*remote = (struct remote){ .tracee = tracee, .memory = memory, .site = site };
	if (!site)
		return xpmu_fail(-ENOSPC, "none of its code has %d bytes to spare", BOOTSTRAP_SIZE);
	return memory_read(memory, site, remote->covered, BOOTSTRAP_SIZE);
}

static void save_vectors(struct remote *remote)
{
	if (REGS_MACHINE != EM_AARCH64)
		return;
	remote->vectors = (struct iovec){ malloc(MAX_SVE_SIZE), MAX_SVE_SIZE };
	if (ptrace(PTRACE_GETREGSET, remote->tracee->tid, (long)NT_ARM_SVE, &remote->vectors))
		remote->vectors.iov_len = 0;
}

static void restore_vectors(struct remote *remote)
{
	if (remote->vectors.iov_len)
		ptrace(PTRACE_SETREGSET, remote->tracee->tid, (long)NT_ARM_SVE, &remote->vectors);
	free(remote->vectors.iov_base);
	remote->vectors = (struct iovec){ 0 };
}

static int go_away(struct remote *remote)
{
	struct user_regs_struct settled;
	__u8 code[BOOTSTRAP_SIZE];
	int error;

	if (remote->tracee->stop != TRACEE_PAUSED)
		return xpmu_fail(-ESRCH, "it has ended");
	error = tracee_get_regs(remote->tracee, &remote->saved) ?:
			tracee_leave_rseq(remote->tracee, remote->memory, &remote->saved);
	if (error)
		return error;
	settled = remote->saved;
	regs_settle(&settled, restart_blocked_in(remote->tracee, &settled));
	/* Only on x86-64 can the kernel still tell afterwards that a call was interrupted. */
	if (REGS_MACHINE != EM_X86_64)
		remote->saved = settled;
	regs_write_bootstrap(code, remote->site, &settled);
	memcpy(code + sizeof(code) - sizeof(REMOTE_NAME), REMOTE_NAME, sizeof(REMOTE_NAME));
	error = memory_write(remote->memory, remote->site, code, sizeof(code));
	if (error)
		return error;
	save_vectors(remote);
	remote->is_away = true;
	return 0;
}

static int aim(struct remote *remote, const struct system_call *call)
{
	int error = seccomp_check(remote->tracee, call, remote->site + REGS_SYSCALL_SIZE);
	struct user_regs_struct regs;

	if (!error && !remote->is_away)
		error = go_away(remote);
	if (error)
		return error;
	regs = remote->saved;
	regs_set_call(&regs, remote->site, call);
	return tracee_set_regs(remote->tracee, &regs);
}

/* Its own registers go back only where the kernel has yet to look at them for a restart. */
static int come_back(struct remote *remote)
{
	struct tracee *tracee = remote->tracee;
	int error = 0;

	if (tracee->stop == TRACEE_IN_SYSCALL) {
		tracee_resume(tracee, true);
		error = tracee_await(tracee);
	}
	error = error ?: tracee_set_regs(tracee, &remote->saved);
	restore_vectors(remote);
	remote->is_away = false;
	while (!error && tracee->stop != TRACEE_PAUSED) {
		restart_at_stop(tracee);
		tracee_resume(tracee, true);
		error = tracee_await(tracee);
	}
	return error;
}

/* Returns 1 at the call's end, or 0 if a signal came first. */
static int run_to_result(struct tracee *tracee)
{
	for (int nr_stops = 0; nr_stops < 2; nr_stops += tracee->stop == TRACEE_IN_SYSCALL) {
		int error = tracee_continue(tracee, PTRACE_SYSCALL) ?: tracee_await(tracee);

		if (error || tracee->stop == TRACEE_SIGNALLED)
			return error;
	}
	return 1;
}

static __u64 below_stack(const struct remote *remote, size_t size)
{
	struct user_regs_struct regs = { 0 };

	tracee_get_regs(remote->tracee, &regs);
	return (REGS_SP(&regs) - RED_ZONE - size) & -(__u64)SITE_ALIGNMENT;
}

/* @buffer is NULL or one of @call's arguments. Each try has its own, below any new signal frame. */
static long run(struct remote *remote, const char *name, const struct system_call *call,
		__u64 *buffer, size_t size)
{
	struct user_regs_struct regs;
	long result;

	do {
		if (buffer)
			*buffer = below_stack(remote, size);
		result = aim(remote, call) ?: run_to_result(remote->tracee);
		result = result ?: come_back(remote);
	} while (!result);
	if (result > 0)
		result = tracee_get_regs(remote->tracee, &regs);
	if (result)
		return result;
	result = REGS_RESULT(&regs);
	if (result < 0)
		return xpmu_fail(result, "%s() failed in it: %s", name, strerror(-result));
	return result;
}

long remote_run(struct remote *remote, const char *name, const struct system_call *call)
{
	return run(remote, name, call, NULL, 0);
}

int remote_fetch(struct remote *remote, const char *name, struct system_call call,
		 unsigned int index, void *bytes, size_t size)
{
	long result = run(remote, name, &call, &call.args[index], size);

	return result < 0 ? result : memory_read(remote->memory, call.args[index], bytes, size);
}

void remote_end(struct remote *remote)
{
	if (remote->is_away)
		come_back(remote);
	memory_write(remote->memory, remote->site, remote->covered, BOOTSTRAP_SIZE);
}

int remote_end_with(struct remote *remote, const struct system_call *call)
{
	int error = aim(remote, call);

	restore_vectors(remote);
	return error;
}
