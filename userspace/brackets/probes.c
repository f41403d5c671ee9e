// SPDX-License-Identifier: GPL-2.0-or-later
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <gelf.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "cpu_events.h"
#include "driver/model/env.h"
#include "family.h"
#include "probe_maps.h"
#include "probes.h"
#include "probes.skel.h"
#include "userspace/hooks/maps.h"
#include "userspace/plan/plan.h"

#define MAX_FUNCTIONS 4096
#define MAX_RESUMPTIONS 32
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU
/* One whole ring, so that a fast program cannot keep the recorder from its samples. */
#define BATCH_RECORDS (PROBE_RING_BYTES / offsetof(struct probe_record, counts))
#define BATCH_IS_OVER (-EAGAIN)

_Static_assert(PROBE_MAX_COLUMNS == BRACKET_MAX_COLUMNS, "a record has every column");
_Static_assert((int)PROBE_JUMPED == BRACKET_JUMPED, "a state is an ending");

/* The thread that takes brackets reads @name and @removed_ns, and owns @id. */
struct function {
	struct bracket_name name;
	int id;
	bool is_retired;
	__u64 removed_ns;
	struct bpf_link *resumptions[MAX_RESUMPTIONS];
	size_t nr_resumptions;
	size_t nr_links;
	struct bpf_link *links[];
};

struct probes {
	const struct bracket_columns *columns;
	struct probes_bpf *bpf;
	struct ring_buffer *ring;
	struct ring_buffer *requests;
	struct function *functions[MAX_FUNCTIONS];
	size_t nr_functions;
	const struct bracket_sink *sink;
	size_t batch_left;
	__u64 lost;
	__u32 named_thread;
};

static int explain(int error, const char *what)
{
	if (error == -EPERM || (error == -EACCES && geteuid()))
		return xpmu_fail(
			error,
			"a bracket on a function needs BPF and uprobes, which this user may "
			"not use; record with sudo (a container needs CAP_SYS_ADMIN), or mark "
			"the source with xpmu_mark_begin()");
	return xpmu_fail(error,
			 "cannot %s: %s; that needs Linux 6.1 with CONFIG_BPF_EVENTS and "
			 "CONFIG_UPROBE_EVENTS",
			 what, strerror(-error));
}

static void configure(struct probes_bpf *bpf, const struct bracket_columns *columns, int nr_cpus)
{
	struct stat space;

	bpf->rodata->nr_columns = columns->count;
	bpf->rodata->nr_device_columns = columns->plan.nr_requests;
	bpf->rodata->shortcuts = bracket_events_shortcuts(columns);
	if (!stat("/proc/self/ns/pid", &space) && space.st_ino != FIRST_PID_NAMESPACE) {
		/* The kernel compares it with its own form of a device's number. */
		bpf->rodata->namespace_device = major(space.st_dev) << 20 | minor(space.st_dev);
		bpf->rodata->namespace_inode = space.st_ino;
	}
	bpf_map__set_max_entries(bpf->maps.events, nr_cpus * MAX(columns->count, 1));
	bpf_map__set_max_entries(bpf->maps.cpus, nr_cpus);
	bpf_program__set_autoload(bpf->progs.at_switch, columns->count > columns->plan.nr_requests);
}

static void add_process(pid_t pid, void *data)
{
	const struct probes *probes = data;

	bpf_map_update_elem(bpf_map__fd(probes->bpf->maps.processes), &pid, &pid, BPF_ANY);
}

static int store(struct probes *probes, const struct probe_record *record, __u64 end_ns,
		 __u64 measured, enum bracket_ending ending)
{
	struct function *function =
		__atomic_load_n(&probes->functions[record->function], __ATOMIC_ACQUIRE);
	__u64 removed_ns = __atomic_load_n(&function->removed_ns, __ATOMIC_RELAXED);
	struct bracket_writer *writer = probes->sink->writer;
	size_t count = probes->columns->count;
	struct bracket bracket = { .process = record->process,
				   .thread = record->thread,
				   .depth = record->depth,
				   .ending = ending,
				   .inexact = record->inexact };
	int error = 0;

	if (ending != BRACKET_COMPLETE && ending != BRACKET_JUMPED && removed_ns &&
	    removed_ns < end_ns) {
		bracket.ending = BRACKET_UNFINISHED;
		end_ns = removed_ns;
		measured = 0;
	}
	/* A count can seem to fall by the error in a CPU's offset. */
	for (size_t i = 0; i < count; i++)
		bracket.measured |= (__s64)record->counts[i] < 0 ? 0 : measured & 1ULL << i;
	if (function->id < 0)
		function->id = bracket_writer_name(writer, BRACKET_FUNCTION, function->name.name,
						   function->name.module);
	if (function->id < 0)
		return function->id;
	bracket.name = function->id;
	if (record->thread != probes->named_thread) {
		struct bracket_thread thread = { record->process, record->thread, "" };

		memcpy(thread.name, record->thread_name, sizeof(thread.name));
		error = bracket_writer_thread(writer, &thread);
		probes->named_thread = record->thread;
	}
	return error ?:
		       bracket_sink_add(probes->sink, &bracket, record->start_ns, end_ns,
					record->counts);
}

static int take_record(void *data, void *bytes, size_t size __attribute__((unused)))
{
	const struct probe_record *record = bytes;
	struct probes *probes = data;
	int error = store(probes, record, record->end_ns, record->measured, record->state);

	return error ?: --probes->batch_left ? 0 : BATCH_IS_OVER;
}

/* NULL, with errno, if that fails. A @pid of -1 is every process. */
static struct bpf_link *place(const struct probes *probes, pid_t pid, int fd, __u64 offset,
			      __u64 cookie)
{
	LIBBPF_OPTS(bpf_uprobe_opts, options, .bpf_cookie = cookie);
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return bpf_program__attach_uprobe_opts(probes->bpf->progs.at_site, pid, path, offset,
					       &options);
}

/* For that process only: it chose the address, which need not be that of an instruction. */
static struct bpf_link *place_resumption(const struct probes *probes,
					 const struct probe_resumption *wanted)
{
	const struct mapping *mapping = NULL;
	struct bpf_link *link = NULL;
	struct maps maps = {};
	int fd = -1;

	if (!maps_read(wanted->process, &maps))
		mapping = maps_find(&maps, wanted->address);
	if (mapping && mapping->is_code && mapping->inode)
		fd = maps_open(&maps, mapping);
	if (fd >= 0) {
		link = place(probes, wanted->process, fd,
			     wanted->address - mapping->start + mapping->offset, 0);
		close(fd);
	}
	maps_free(&maps);
	return link;
}

static int take_request(void *data, void *bytes, size_t size __attribute__((unused)))
{
	const struct probe_resumption *wanted = bytes;
	const struct probes *probes = data;
	struct function *function = probes->functions[wanted->function];
	struct bpf_link *link = NULL;

	if (!function->is_retired && function->nr_resumptions < MAX_RESUMPTIONS)
		link = place_resumption(probes, wanted);
	if (link) {
		function->resumptions[function->nr_resumptions++] = link;
		bpf_map_update_elem(bpf_map__fd(probes->bpf->maps.resumptions), wanted,
				    &(__u32){ 1 }, BPF_EXIST);
	}
	return 0;
}

static int load(struct probes *probes, pid_t root)
{
	int nr_cpus = libbpf_num_possible_cpus(), error;
	struct probes_bpf *bpf;

	libbpf_set_print(NULL);
	probes->bpf = probes_bpf__open();
	bpf = probes->bpf;
	if (!bpf || nr_cpus < 0)
		return explain(-errno, "prepare the BPF programs");
	configure(bpf, probes->columns, nr_cpus);
	error = probes_bpf__load(bpf) ?: probes_bpf__attach(bpf);
	if (error)
		return explain(error, "load the BPF programs");
	probes->ring = ring_buffer__new(bpf_map__fd(bpf->maps.records), take_record, probes, NULL);
	probes->requests =
		ring_buffer__new(bpf_map__fd(bpf->maps.requests), take_request, probes, NULL);
	if (!probes->ring || !probes->requests)
		return explain(-errno, "map the probes' ring");
	family_visit(root, add_process, probes);
	bracket_events_open(probes->columns, &bpf->rodata->shortcuts, nr_cpus,
			    bpf_map__fd(bpf->maps.events), bpf_map__fd(bpf->maps.cpus));
	return 0;
}

int probes_open(pid_t root, const struct bracket_columns *columns, struct probes **opened)
{
	struct probes *probes = calloc(1, sizeof(*probes));
	int error;

	if (!probes)
		return xpmu_no_memory();
	probes->columns = columns;
	error = load(probes, root);
	if (error)
		probes_close(probes);
	else
		*opened = probes;
	return error;
}

void probes_close(struct probes *probes)
{
	if (!probes)
		return;
	for (size_t i = 0; i < probes->nr_functions; i++) {
		probes_detach(probes, i);
		free(probes->functions[i]);
	}
	ring_buffer__free(probes->ring);
	ring_buffer__free(probes->requests);
	probes_bpf__destroy(probes->bpf);
	free(probes);
}

static __u64 file_offset_of(Elf *elf, __u64 address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return address - segment.p_vaddr + segment.p_offset;
	}
	return 0;
}

/*
 * For all processes: the kernel cannot make a uprobe follow one process's forks, and it is in place
 * before the next process maps the file.
 */
static int attach_site(struct probes *probes, int number, int fd, Elf *elf, __u64 address,
		       __u64 roles)
{
	struct function *function = probes->functions[number];
	__u64 offset = file_offset_of(elf, address);
	struct bpf_link *link;

	if (!offset)
		return xpmu_fail(-ENOEXEC, "%s has no code in its file", function->name.name);
	link = place(probes, -1, fd, offset, (__u64)number << PROBE_FUNCTION_SHIFT | roles);
	if (link) {
		function->links[function->nr_links++] = link;
		return 0;
	}
	if (errno == EPERM || errno == EACCES)
		return explain(-EPERM, NULL);
	return xpmu_fail(-errno, "the kernel cannot probe %s at %#llx: %m", function->name.name,
			 address);
}

/* The entry comes last and goes first, so that no call begins whose end would be missed. */
static int attach_sites(struct probes *probes, int number, int fd, const struct symbols_info *info,
			__u64 entry, const struct plan_exit *exits, int nr_exits)
{
	__u64 entry_roles = PROBE_ENTRY;
	int error = 0;

	for (int i = 0; !error && i < nr_exits; i++) {
		__u64 role = (exits[i].is_certain ? PROBE_EXIT : 0) |
			     (exits[i].is_jump ? PROBE_JUMP : 0);

		if (exits[i].address == entry)
			entry_roles |= role;
		else
			error = attach_site(probes, number, fd, info->elf, exits[i].address, role);
	}
	return error ?: attach_site(probes, number, fd, info->elf, entry, entry_roles);
}

static int add_function(struct probes *probes, struct symbols_module *module, size_t index,
			size_t nr_sites)
{
	struct function *function;
	char *name;

	if (probes->nr_functions == MAX_FUNCTIONS)
		return xpmu_fail(-E2BIG, "a recording brackets at most %d functions in all",
				 MAX_FUNCTIONS);
	function = calloc(1, sizeof(*function) + nr_sites * sizeof(struct bpf_link *));
	name = symbols_display_name(module, index);
	if (!function || !name) {
		free(function);
		free(name);
		return xpmu_no_memory();
	}
	function->id = -1;
	xpmu_set_reason(function->name.name, "%s", name);
	xpmu_set_reason(function->name.module, "%s", symbols_info(module)->path);
	free(name);
	__atomic_store_n(&probes->functions[probes->nr_functions], function, __ATOMIC_RELEASE);
	return probes->nr_functions++;
}

int probes_attach(struct probes *probes, int fd, struct symbols_module *module, size_t function)
{
	const struct symbols_info *info = symbols_info(module);
	struct plan_exit *exits = NULL;
	int nr_exits = plan_find_exits(module, function, &exits), error = 0;
	int number = nr_exits < 0 ? nr_exits : add_function(probes, module, function, nr_exits + 1);

	if (number >= 0)
		error = attach_sites(probes, number, fd, info, info->functions[function].address,
				     exits, nr_exits);
	if (error) {
		probes_retire(probes, number);
		probes_detach(probes, number);
	}
	free(exits);
	return error ?: number;
}

void probes_retire(struct probes *probes, int number)
{
	probes->functions[number]->is_retired = true;
}

void probes_detach(struct probes *probes, int number)
{
	struct function *function = probes->functions[number];

	for (bool is_entry = true; function->nr_links; is_entry = false) {
		bpf_link__destroy(function->links[--function->nr_links]);
		if (is_entry)
			__atomic_store_n(&function->removed_ns, xpmu_clock_ns(), __ATOMIC_RELAXED);
	}
	while (function->nr_resumptions)
		bpf_link__destroy(function->resumptions[--function->nr_resumptions]);
}

int probes_request_fd(const struct probes *probes)
{
	return bpf_map__fd(probes->bpf->maps.requests);
}

void probes_serve(struct probes *probes)
{
	ring_buffer__consume(probes->requests);
}

int probes_fd(const struct probes *probes)
{
	return bpf_map__fd(probes->bpf->maps.records);
}

static int take_batch(struct probes *probes, const struct bracket_sink *sink, size_t size)
{
	__u64 lost = __atomic_load_n(&probes->bpf->bss->lost, __ATOMIC_RELAXED);
	int result;

	bracket_writer_lose(sink->writer, lost - probes->lost);
	probes->lost = lost;
	probes->sink = sink;
	probes->batch_left = size;
	result = ring_buffer__consume(probes->ring);
	return result < 0 && probes->batch_left ? result : 0;
}

int probes_update(struct probes *probes, const struct bracket_sink *sink)
{
	return take_batch(probes, sink, BATCH_RECORDS);
}

static int take_open_calls(struct probes *probes, __u64 now_ns)
{
	int map = bpf_map__fd(probes->bpf->maps.calls), error = 0;
	struct probe_call_key key, *before = NULL;
	struct probe_call call;

	for (; !error && !bpf_map_get_next_key(map, before, &key); before = &key) {
		const struct probe_record *record = &call.record;

		if (bpf_map_lookup_elem(map, &key, &call) || !record->start_ns)
			continue;
		if (record->state == PROBE_OPEN)
			error = store(probes, record, now_ns, 0, BRACKET_UNFINISHED);
		else if (record->state != PROBE_UNUSED)
			error = store(probes, record, record->end_ns, record->measured,
				      record->state);
	}
	return error;
}

int probes_stop(struct probes *probes, const struct bracket_sink *sink)
{
	__atomic_store_n(&probes->bpf->bss->is_stopped, true, __ATOMIC_SEQ_CST);
	return take_batch(probes, sink, SIZE_MAX) ?: take_open_calls(probes, xpmu_clock_ns());
}
