// SPDX-License-Identifier: GPL-2.0-or-later
/* Memory that a profiled program shares with xpmu. An input is a list of stray writes to it. */
#include <sys/mman.h>

#include "fuzz.h"
#include "userspace/agent/private.h"
#include "userspace/brackets/lanes.h"

#define NR_FUNCTIONS 4
#define NR_EVENTS 4
#define NR_MARKS 4

/* One of each thing that a ledger holds, linked up as the agent would. */
struct contents {
	struct agent_tally tally;
	__u64 calls[AGENT_BUCKETS_PER_BLOCK];
	struct agent_frame frames[3];
	struct agent_edge edge;
	__u64 table[1 + 2];
	struct agent_chunk chunk;
};

struct region {
	void *start;
	size_t size;
};

/* Of a 32-bit number, a 64-bit one, or a pointer into one of the regions. */
static void scribble(struct input *input, const struct region *regions, size_t count)
{
	while (input->size) {
		unsigned int how = take_number(input, 1);
		const struct region *region = &regions[how / 4 % count];
		size_t place = take_number(input, 2) % (region->size / sizeof(__u32));
		__u64 value = take_value(input);

		if (how % 4 == 3)
			value = (__u64)regions[value % count].start + value / count * sizeof(__u64);
		if (how % 4 < 2)
			((__u32 *)region->start)[place] = value;
		else
			((__u64 *)region->start)[place / 2] = value;
	}
}

static void fill_ledger(struct agent_header *header, struct agent_lane *lane, struct contents *all)
{
	struct agent_table *table = (void *)all->table;
	struct agent_edge *edge = &all->edge;

	all->tally.key = (struct agent_key){ 1, AGENT_TALLY, 0 };
	all->tally.blocks[0] = (char *)all->calls - (char *)header;
	all->calls[1] = 1;
	*edge = (struct agent_edge){ { 1, 0, 0 }, .entries = 2, .exits = 1 };
	table->mask = 1;
	table->slots[0] = &edge->key;
	table->slots[1] = &all->tally.key;
	for (__u32 i = 0; i < XPMU_COUNT(all->frames); i++)
		all->frames[i] = (struct agent_frame){ .edge = edge, .function = 1, .depth = i };
	all->chunk.next = &all->chunk;
	for (__u32 i = 0; i < NR_EVENTS; i++, all->chunk.nr_words += agent_event_words(1))
		*(struct agent_event *)&all->chunk.words[all->chunk.nr_words] =
			(struct agent_event){ 10 + i, 1, i == 1 || i == 2 ? 2 : 1, 0,
					      i < 2 ? AGENT_EVENT_ENTER : AGENT_EVENT_EXIT };
	*lane = (struct agent_lane){ .top = &all->frames[2],
				     .table = table,
				     .chunk = &all->chunk,
				     .duration = { edge, 5 },
				     .trigger_depth = 1,
				     .trigger_ticks = 10 };
	header->mode |= AGENT_MODE_STOPPED;
	header->caught = lane;
	header->caught_ticks = 10 + NR_EVENTS;
}

void fuzz_ledger(const __u8 *data, size_t size)
{
	struct ledger *open = NULL, *ledger;
	struct recording recording = {};
	struct profile profile = { .threads = calloc(2, sizeof(*profile.threads)),
				   .nr_threads = 2 };
	struct ledger_setup setup = { .profile = &profile,
				      .settings = { .nr_values = 1, .max_chunks = 2 },
				      .ns_per_tick = 1,
				      .recording = &recording,
				      .open = &open };
	int fd = memfd_create("ledger", MFD_CLOEXEC);
	struct agent_thread *thread;
	struct contents *all;

	assert(!ledger_open(&setup, fd, 0, LEDGER_FIRST_ROOM, -1, &ledger));
	ledger->address = (__u64)ledger->header;
	assert(!ledger_add_thread(ledger, &(struct ledger_thread){ .twin = PROFILE_NONE }));
	thread = ledger->tasks->thread;
	all = (void *)((char *)ledger->header + agent_reserve(ledger->header, sizeof(*all)));
	fill_ledger(ledger->header, &thread->lane, all);
	scribble(&(struct input){ data, size },
		 (struct region[]){
			 { &ledger->header->used, offsetof(struct agent_header, triggers) -
							  offsetof(struct agent_header, used) },
			 { thread, sizeof(*thread) },
			 { &thread->lane, sizeof(thread->lane) },
			 { all, offsetof(struct contents, chunk) },
			 { &all->chunk, offsetof(struct agent_chunk, words[4 * NR_EVENTS]) } },
		 5);
	/* A ring of the bell has megabytes made ready, which would take all the time. */
	ledger->is_closing = true;
	succeeds(ledger_add_thread(ledger, &(struct ledger_thread){ .index = 1, .twin = 0 }));
	succeeds(ledger_seed_frame(ledger, 1, 64, 2));
	succeeds(ledger_seed_fork(ledger, 1, ledger, 0));
	succeeds(ledger_collect(ledger, NR_FUNCTIONS, &profile));
	for (size_t i = 0; i < profile.nr_edges; i++)
		assert(profile.edges[i].function < NR_FUNCTIONS);
	for (size_t i = 0; i < recording.nr_calls; i++)
		assert(recording.calls[i].function < NR_FUNCTIONS &&
		       (recording.calls[i].parent < i ||
			recording.calls[i].parent == PROFILE_NONE));
	ledger_close(ledger, false);
	recording_free(&recording);
	profile_free(&profile);
}

static int connect_with_lane(struct lanes *lanes, int lane_fd)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(int))];
	} control = { .header = { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = { .msg_iov = &(struct iovec){ &(__u32){ 0 }, sizeof(__u32) },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };
	struct sockaddr_un address;
	socklen_t length = xpmu_marks_address(&address, XPMU_MARKS_SOCKET, getpid());

	memcpy(CMSG_DATA(&control.header), &lane_fd, sizeof(lane_fd));
	assert(!connect(fd, (struct sockaddr *)&address, length) && !lanes_update(lanes));
	assert(sendmsg(fd, &message, 0) > 0 && !lanes_update(lanes));
	return fd;
}

void fuzz_marks(const __u8 *data, size_t size)
{
	static const struct xpmu_marks_plan plan = { .nr_events = 2 };
	static const __u32 columns[] = { 0, 1 };
	static const struct xpmu_marks_record mark = { "update", 5, 9, .measured = 3 };
	int lane_fd = memfd_create("lane", MFD_CLOEXEC | MFD_ALLOW_SEALING), fd;
	size_t record_size = xpmu_marks_record_size(&plan);
	struct bracket_sink sink = { .start_ns = 1 };
	struct xpmu_marks_lane *lane;
	struct capture_file *file;
	struct lanes *lanes;

	assert(!ftruncate(lane_fd, XPMU_MARKS_LANE_BYTES));
	assert(!fcntl(lane_fd, F_ADD_SEALS, F_SEAL_SHRINK));
	lane = mmap(NULL, XPMU_MARKS_LANE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, lane_fd, 0);
	assert(!capture_file_create("marks", true, &file) && !capture_file_execute(file, "BEGIN"));
	assert(!bracket_writer_create(file, columns, XPMU_COUNT(columns), &sink.writer));
	assert(!lanes_open(getpid(), getpid(), &plan, &sink, &lanes));
	fd = connect_with_lane(lanes, lane_fd);

	for (; lane->head < NR_MARKS; lane->head++)
		memcpy(&lane->slots[lane->head * record_size], &mark, record_size);
	lane->open[lane->depth++] = mark;
	scribble(&(struct input){ data, size },
		 (struct region[]){ { lane, offsetof(struct xpmu_marks_lane, program_pad) },
				    { lane->open, record_size },
				    { lane->slots, NR_MARKS * record_size } },
		 3);
	assert(!lanes_update(lanes) && !lanes_stop(lanes));
	assert(size || bracket_writer_count(sink.writer) == NR_MARKS + 1);

	lanes_close(lanes);
	bracket_writer_free(sink.writer);
	capture_file_close(file);
	munmap(lane, XPMU_MARKS_LANE_BYTES);
	close(lane_fd);
	close(fd);
}
