// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Preloaded, this applies plans to its own process, with probes that count and check one another.
 *
 *   PATCHER_MODULES  a glob for the libraries to patch besides the program
 *   PATCHER_REPORT   gets "NAME ENTRIES EXITS TAILS RESUMPTIONS SURPRISES REASON" for each function
 *   PATCHER_EXITS    a glob for functions whose exits are reported too, as "(NAME) KIND..."
 *   PATCHER_SEED     stop within one of the stages, with only some of its patches in
 *   PATCHER_TOGGLE   take the program's patches out and put them in again, on a timer
 */
#include <err.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>
#include <xpmu.h>

#include "tests/plan/probes.h"
#include "userspace/plan/plan.h"

#define MAX_MODULES 64
#define STEP (1UL << 20)
#define TOGGLE_US 200

#ifdef __aarch64__
#define PC_OF(context) ((context)->uc_mcontext.pc)
#else
#define PC_OF(context) ((context)->uc_mcontext.gregs[REG_RIP])
#endif

struct module {
	struct symbols_module *symbols;
	struct plan *plan;
	struct plan_place place;
	struct plan_output output;
	unsigned int nr_stages;
};

static struct module modules[MAX_MODULES];
static size_t nr_modules, nr_functions;
static unsigned long nr_toggles, nr_moves;
static const char *report_path;
static pid_t owner;

static void *map_near(__u64 address, size_t size)
{
	for (__u64 away = STEP; away < PLAN_REACH / 2; away += STEP)
		for (int side = -1; side <= 1; side += 2) {
			void *wanted = (void *)((address & -STEP) + side * away);
			void *found = mmap(wanted, size, PROT_READ | PROT_WRITE | PROT_EXEC,
					   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

			if (found == wanted && wanted)
				return found;
			if (found != MAP_FAILED)
				munmap(found, size);
		}
	errx(1, "no room for the stubs");
}

static void emit(struct module *module, const struct symbols_info *info)
{
	size_t size = plan_stubs_size(module->plan), links = AGENT_NR_PROBES * PROBES_LINK_SIZE;
	char *area = map_near(module->place.bias + info->functions[0].address, links + size);

	for (int i = 0; i < AGENT_NR_PROBES; i++) {
		module->place.routines[i] = (__u64)area + i * PROBES_LINK_SIZE;
		probes_write_link((void *)module->place.routines[i], i);
	}
	module->place.stubs = (__u64)area + links;
	if (plan_emit(module->plan, &module->place, &module->output))
		errx(1, "%s", xpmu_error());
	memcpy(area + links, module->output.stubs, size);
	__builtin___clear_cache(area, area + links + size);

	for (size_t i = 0; i < module->output.nr_patches; i++) {
		const struct plan_patch *patch = &module->output.patches[i];

		if (memcmp((void *)patch->address, patch->before, patch->size) ||
		    patch->address % 4096 + patch->size > 4096 ||
		    (i && patch[-1].address + patch[-1].size > patch->address))
			errx(1, "a bad patch at %#llx", patch->address - module->place.bias);
		if (patch->stage >= module->nr_stages)
			module->nr_stages = patch->stage + 1;
	}
}

static void unprotect(const struct dl_phdr_info *loaded)
{
	for (int i = 0; i < loaded->dlpi_phnum; i++) {
		const Elf64_Phdr *header = &loaded->dlpi_phdr[i];
		__u64 start = loaded->dlpi_addr + header->p_vaddr, before = start % getpagesize();

		if (header->p_type == PT_LOAD && header->p_flags & PF_X &&
		    mprotect((void *)(start - before), before + header->p_memsz,
			     PROT_READ | PROT_WRITE | PROT_EXEC))
			err(1, "mprotect");
	}
}

static int add_module(struct dl_phdr_info *loaded, size_t size __attribute__((unused)), void *glob)
{
	const char *path = *loaded->dlpi_name ? loaded->dlpi_name : "/proc/self/exe";
	struct module *module = &modules[nr_modules];
	struct symbols_options options = {};
	const struct symbols_info *info;
	__u8 *wishes;

	if (nr_modules == MAX_MODULES ||
	    (*loaded->dlpi_name && (!glob || fnmatch(glob, path, FNM_EXTMATCH) || *path != '/' ||
				    strstr(path, "patcher"))))
		return 0;
	if (symbols_open(open(path, O_RDONLY | O_CLOEXEC), path, &options, &module->symbols))
		errx(1, "%s", xpmu_error());
	info = symbols_info(module->symbols);
	if (!info->nr_functions)
		return 0;
	wishes = malloc(info->nr_functions);
	if (!wishes || nr_functions + info->nr_functions > PROBES_MAX_FUNCTIONS)
		errx(1, "too many functions");
	if (plan_create(module->symbols, memset(wishes, PLAN_HOOK, info->nr_functions),
			&module->plan))
		errx(1, "%s", xpmu_error());
	free(wishes);

	module->place.bias = loaded->dlpi_addr;
	module->place.first_function = nr_functions;
	nr_functions += info->nr_functions;
	nr_modules++;
	emit(module, info);
	unprotect(loaded);
	return 0;
}

/* It calls nothing that it may be changing. */
static void write_patch(const struct plan_patch *patch, bool is_in)
{
	char *code = (char *)patch->address;

	for (size_t i = 0; i < patch->size; i++)
		__atomic_store_n(&code[i], is_in ? patch->after[i] : patch->before[i],
				 __ATOMIC_RELAXED);
	__builtin___clear_cache(code, code + patch->size);
}

static void apply(const struct module *module, unsigned int seed)
{
	unsigned int last = seed && module->nr_stages ? seed % module->nr_stages :
							module->nr_stages;

	for (unsigned int stage = 0; stage <= last; stage++)
		for (size_t i = 0; i < module->output.nr_patches; i++)
			if (module->output.patches[i].stage == stage &&
			    (stage < last || rand_r(&seed) % 2))
				write_patch(&module->output.patches[i], true);
}

static void toggle(int signal __attribute__((unused)), siginfo_t *info __attribute__((unused)),
		   void *data)
{
	static const struct itimerval again = { .it_value.tv_usec = TOGGLE_US };
	const struct plan_output *output = &modules[0].output;
	bool is_in = nr_toggles++ % 2;
	const struct plan_move *moves = is_in ? output->moves_in : output->moves_out;
	ucontext_t *context = data;

	for (size_t i = 0; i < (is_in ? output->nr_moves_in : output->nr_moves_out); i++)
		if (moves[i].from == (__u64)PC_OF(context)) {
			PC_OF(context) = moves[i].to;
			nr_moves++;
		}
	for (size_t i = 0; i < output->nr_patches; i++)
		write_patch(&output->patches[i], is_in);
	setitimer(ITIMER_REAL, &again, NULL);
}

__attribute__((constructor)) static void start(void)
{
	struct sigaction action = { .sa_sigaction = toggle, .sa_flags = SA_SIGINFO | SA_RESTART };
	const char *seed = getenv("PATCHER_SEED");

	owner = getpid();
	report_path = getenv("PATCHER_REPORT");
	unsetenv("LD_PRELOAD");
	dl_iterate_phdr(add_module, getenv("PATCHER_MODULES"));
	for (size_t i = 0; i < nr_modules; i++)
		apply(&modules[i], seed ? strtoul(seed, NULL, 0) : 0);
	if (getenv("PATCHER_TOGGLE")) {
		sigaction(SIGALRM, &action, NULL);
		raise(SIGALRM);
	}
}

static void report_exits(FILE *file, struct symbols_module *symbols, size_t function)
{
	struct plan_exit *exits;
	int count = plan_find_exits(symbols, function, &exits);

	fprintf(file, "(%s)", symbols_info(symbols)->functions[function].name);
	if (count < 0) {
		fprintf(file, "\t%s\n", xpmu_error());
		return;
	}
	for (int i = 0; i < count; i++)
		fprintf(file, "\t%s%s", exits[i].is_jump ? "jump" : "return",
			exits[i].is_certain ? "" : "?");
	fputs("\n", file);
	free(exits);
}

static void report_module(FILE *file, const struct module *module)
{
	const struct symbols_info *info = symbols_info(module->symbols);
	const char *wanted = getenv("PATCHER_EXITS");

	for (size_t i = 0; i < info->nr_functions; i++) {
		const struct probes_counts *counts =
			&probes_counts[module->place.first_function + i];

		if (info->functions[i].name)
			fputs(info->functions[i].name, file);
		else
			fprintf(file, "%llx", info->functions[i].address);
		for (int probe = AGENT_ENTER; probe <= AGENT_RESUME; probe++)
			fprintf(file, "\t%lu", counts->hits[probe]);
		fprintf(file, "\t%lu\t%s\n", counts->surprises,
			plan_skip_reason(module->plan, i) ?: "hooked");
		if (wanted && !fnmatch(wanted, info->functions[i].name ?: "", FNM_EXTMATCH))
			report_exits(file, module->symbols, i);
	}
}

__attribute__((destructor)) static void report(void)
{
	FILE *file = report_path && getpid() == owner ? fopen(report_path, "w") : NULL;

	signal(SIGALRM, SIG_IGN);
	if (!file)
		return;
	for (size_t i = 0; i < nr_modules; i++)
		report_module(file, &modules[i]);
	if (nr_toggles)
		fprintf(file, "(toggles)\t%lu\t%lu\n", nr_toggles, nr_moves);
	fclose(file);
}
