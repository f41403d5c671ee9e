// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The program's side of marks.h. With marks_meter.c it needs only libc, so that code which is
 * loaded into other programs can compile the two in. Each copy in a process works by itself.
 */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <xpmu.h>

#include "marks.h"

#define PLAN_TIMEOUT_MS 2000
#define LANE_TIMEOUT_MS 100
/* How often a thread that marks makes sure that the recorder is alive. */
#define POKE_NS 1000000000ULL
/* It also wakes the recorder after this many records, under a third of the shortest ring. */
#define POKE_RECORDS 2048
/* After a recording, threads get at least this long to come by and free their lanes. */
#define LINGER_S 1

/*
 * The module's counters take a system call, which would distort a hot loop. So each level of nesting
 * reads them for one bracket in this time, and can save up for a burst.
 */
#define READ_INTERVAL_NS 50000ULL
#define READ_BURST 1024

#define load(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define store(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELAXED)

/* Marks take the slow path while a recorder has rung, or is_needed() holds. */
union bell {
	struct {
		__u8 is_rung;
		__u8 is_busy;
	};
	__u32 word;
};

/* The program may close a descriptor that it does not know, and get its number for another file. */
struct descriptor {
	int fd;
	struct stat64 identity;
};

/* A connection to a recorder. It lasts while it is the current one or a writer has it. */
struct link {
	struct descriptor socket;
	struct xpmu_marks_plan plan;
	struct xpmu_marks_session session;
	unsigned int users;
	__u32 lost;
	bool is_dead;
};

/*
 * The owner of a lane, which is NULL if none could be made. Each level has spent its allowance of
 * readings up to its @spent_ns.
 */
struct writer {
	struct link *link;
	struct xpmu_marks_lane *lane;
	struct xpmu_marks_meter meter;
	__u32 record_size;
	__u32 nr_slots;
	__u32 thread;
	__u64 poke_ns;
	__u64 last_ns;
	__u64 spent_ns[XPMU_MARKS_MAX_DEPTH];
};

/* Guards the variables below, links' users, and the frames' writer. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static union bell first_bell = { .is_rung = 1 };
static union bell *bell = &first_bell;
static struct descriptor bell_file;
static struct link *current;
static unsigned int nr_links;
static time_t unlinked_s;
static struct writer *frames;
static pthread_key_t thread_key;
static bool has_key;

static __thread struct writer *own;

const volatile __u32 *volatile xpmu_marks_switch = &first_bell.word;

static void adopt(struct descriptor *descriptor, int fd)
{
	descriptor->fd = fd;
	fstat64(fd, &descriptor->identity);
}

static bool is_intact(const struct descriptor *descriptor)
{
	struct stat64 now;

	return !fstat64(descriptor->fd, &now) && now.st_dev == descriptor->identity.st_dev &&
	       now.st_ino == descriptor->identity.st_ino;
}

/* Sealed, so that neither side can make the other fault. */
static void *share(const char *name, size_t size, int *fd)
{
	void *memory = MAP_FAILED;
	struct rlimit64 limit;

	/* Past the limit, ftruncate() raises SIGXFSZ. */
	if (getrlimit64(RLIMIT_FSIZE, &limit) || limit.rlim_cur < size)
		return NULL;
	*fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (*fd < 0)
		return NULL;
	if (!ftruncate(*fd, size) && !fcntl(*fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW))
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
	if (memory != MAP_FAILED)
		return memory;
	close(*fd);
	return NULL;
}

/* Wakes the recorder, and hands it @fd unless that is -1. Never waits. */
static bool poke(struct link *link, int fd)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(fd))];
	} control = { .header = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	__u32 lost = load(link->lost);
	struct msghdr message = { .msg_iov = &(struct iovec){ &lost, sizeof(lost) },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = fd < 0 ? 0 : sizeof(control) };
	bool is_ours, is_sent;
	int saved_errno = errno, cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	is_ours = is_intact(&link->socket);
	is_sent = is_ours && sendmsg(link->socket.fd, &message, MSG_NOSIGNAL) > 0;
	if (!is_ours || (!is_sent && (errno == EPIPE || errno == ECONNRESET || errno == ENOTCONN)))
		store(link->is_dead, true);
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved_errno;
	return is_sent;
}

static void close_link(struct link *link)
{
	if (is_intact(&link->socket)) {
		close(link->socket.fd);
		if (link->session.fd >= 0)
			close(link->session.fd);
	}
	free(link);
}

static time_t now_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec;
}

/* A thread that sleeps on with its lane must not keep the others on the slow path. */
static bool is_needed(void)
{
	return current || (nr_links && now_s() <= unlinked_s + LINGER_S);
}

static void put_link(struct link *link)
{
	if (--link->users)
		return;
	close_link(link);
	nr_links--;
	store(bell->is_busy, is_needed());
}

static void free_writer(struct writer *writer)
{
	if (!writer)
		return;
	if (writer->lane) {
		__atomic_store_n(&writer->lane->has_ended, 1, __ATOMIC_RELEASE);
		munmap(writer->lane, XPMU_MARKS_LANE_BYTES);
	}
	xpmu_marks_meter_close(&writer->meter);
	put_link(writer->link);
	free(writer);
}

/* What a mark must leave as it was. */
struct manners {
	int error;
	int cancel_state;
};

static struct manners take_lock(void)
{
	struct manners manners = { .error = errno };

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &manners.cancel_state);
	pthread_mutex_lock(&lock);
	return manners;
}

static void drop_lock(struct manners manners)
{
	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(manners.cancel_state, NULL);
	errno = manners.error;
}

static void end_thread(void *unused __attribute__((unused)))
{
	struct manners manners = take_lock();

	free_writer(own);
	own = NULL;
	drop_lock(manners);
}

static void before_fork(void)
{
	pthread_mutex_lock(&lock);
}

static void after_fork(void)
{
	pthread_mutex_unlock(&lock);
}

/* A child has neither lanes nor events mapped, and starts over. */
static void start_child(void)
{
	if (current)
		close_link(current);
	if (bell != &first_bell) {
		munmap(bell, sizeof(*bell));
		if (is_intact(&bell_file))
			close(bell_file.fd);
	}
	free(own);
	free(frames);
	own = NULL;
	frames = NULL;
	current = NULL;
	nr_links = 0;
	first_bell = (union bell){ .is_rung = 1 };
	bell = &first_bell;
	xpmu_marks_switch = &bell->word;
	after_fork();
}

/* Before the first mark, since a fork during that would leave the child's lock held. */
static __attribute__((constructor)) void load_marks(void)
{
	pthread_atfork(before_fork, after_fork, start_child);
}

/* After dlclose(), a thread that ends must not call into this code. */
static __attribute__((destructor)) void unload_marks(void)
{
	if (has_key)
		pthread_key_delete(thread_key);
}

static void hang_bell(void)
{
	int fd;
	union bell *shared = share(XPMU_MARKS_BELL, sizeof(*shared), &fd);

	if (!shared)
		return;
	adopt(&bell_file, fd);
	shared->is_busy = 1;
	__atomic_store_n(&bell, shared, __ATOMIC_RELEASE);
	__atomic_store_n(&xpmu_marks_switch, &shared->word, __ATOMIC_RELEASE);
}

static bool receive_plan(int fd, struct xpmu_marks_plan *plan)
{
	struct pollfd answer = { fd, POLLIN, 0 };
	socklen_t size = sizeof(struct ucred);
	struct ucred peer;

	/* Anybody can take an abstract name. */
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) ||
	    (peer.uid && peer.uid != geteuid()))
		return false;
	/* In steps, so that signals neither cut the wait short nor prolong it. */
	for (int i = 0; i < PLAN_TIMEOUT_MS && poll(&answer, 1, 1) <= 0; i++)
		;
	return recv(fd, plan, sizeof(*plan), 0) == sizeof(*plan) &&
	       plan->version == XPMU_MARKS_VERSION &&
	       plan->nr_requests <= XPMU_MARKS_MAX_REQUESTS &&
	       plan->nr_events <= XPMU_MARKS_MAX_EVENTS;
}

static bool link_to(pid_t pid)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;
	socklen_t size = xpmu_marks_address(&address, XPMU_MARKS_SOCKET, pid);
	struct link *link;

	if (fd < 0)
		return false;
	link = connect(fd, (struct sockaddr *)&address, size) ? NULL : calloc(1, sizeof(*link));
	if (!link || !receive_plan(fd, &link->plan)) {
		free(link);
		close(fd);
		return false;
	}
	adopt(&link->socket, fd);
	xpmu_marks_session_open(&link->session, &link->plan);
	link->users = 1;
	nr_links++;
	store(current, link);
	return true;
}

/* The nearest recorder wins. None is asked twice, as it counts a refusal and may be slow to give one. */
static void find_recorder(void)
{
	pid_t named = strtol(secure_getenv(XPMU_MARKS_VARIABLE) ?: "", NULL, 10);
	pid_t pid = getpid();

	for (int i = 0; pid > 0 && i < XPMU_MARKS_MAX_ANCESTORS; i++) {
		if (link_to(pid))
			return;
		if (pid == named)
			named = 0;
		pid = xpmu_marks_parent(pid);
	}
	if (named)
		link_to(named);
}

static void drop_link(void)
{
	struct link *link = current;

	free_writer(frames);
	frames = NULL;
	/* Gives the module's counters back, but not the number, which other threads may be using. */
	if (link->session.fd >= 0 && is_intact(&link->socket))
		dup3(link->socket.fd, link->session.fd, O_CLOEXEC);
	unlinked_s = now_s();
	put_link(link);
	store(current, NULL);
}

/* A recorder listens and then rings; this resets the bell and then looks. Neither is missed. */
static void update_link(void)
{
	bool is_rung;

	store(bell->is_busy, 1);
	is_rung = __atomic_exchange_n(&bell->is_rung, 0, __ATOMIC_SEQ_CST);
	if (is_rung && bell == &first_bell)
		hang_bell();
	if (is_rung && current)
		poke(current, -1);
	if (current && load(current->is_dead)) {
		drop_link();
		/* The program may only have closed its descriptors. */
		is_rung = true;
	}
	if (is_rung && !current)
		find_recorder();
	store(bell->is_busy, is_needed());
}

static struct writer *new_writer(bool has_frames)
{
	struct writer *writer = calloc(1, sizeof(*writer));
	int fd;

	if (!writer)
		return NULL;
	current->users++;
	*writer = (struct writer){
		.link = current,
		.lane = share("xpmu-marks-lane", XPMU_MARKS_LANE_BYTES, &fd),
		.meter = { .plan = &current->plan, .session = &current->session },
		.record_size = xpmu_marks_record_size(&current->plan),
		.nr_slots = xpmu_marks_nr_slots(&current->plan),
		.thread = gettid(),
	};
	if (!writer->lane)
		return writer;
	madvise(writer->lane, XPMU_MARKS_LANE_BYTES, MADV_DONTFORK);
	writer->lane->has_frames = has_frames;
	prctl(PR_GET_NAME, writer->lane->thread_name);
	/* Hundreds of threads that start at once can fill the socket. */
	poll(&(struct pollfd){ current->socket.fd, POLLOUT, 0 }, 1, LANE_TIMEOUT_MS);
	if (!poke(current, fd)) {
		munmap(writer->lane, XPMU_MARKS_LANE_BYTES);
		writer->lane = NULL;
	} else if (!has_frames) {
		xpmu_marks_meter_open(&writer->meter);
	}
	close(fd);
	return writer;
}

static inline bool is_usable(const struct writer *writer)
{
	return writer && writer->lane && !load(writer->lane->is_closed) &&
	       !load(writer->link->is_dead) && !load(load(bell)->is_rung);
}

/* With the lock held. Returns whether there is a lane to write to. */
static bool renew(struct writer **writer, bool has_frames, bool is_end)
{
	if (*writer && (*writer)->lane && load((*writer)->lane->is_closed))
		store((*writer)->link->is_dead, true);
	update_link();
	if (*writer && (*writer)->link != current) {
		free_writer(*writer);
		*writer = NULL;
	}
	if (!*writer && current)
		*writer = new_writer(has_frames);
	if (*writer && !(*writer)->lane && is_end) {
		store(current->lost, current->lost + 1);
		poke(current, -1);
	}
	return *writer && (*writer)->lane;
}

static __attribute__((noinline)) struct writer *renew_own(bool is_end)
{
	struct manners manners = take_lock();
	bool has_lane = renew(&own, false, is_end);

	if (own && !has_key)
		has_key = !pthread_key_create(&thread_key, end_thread);
	if (own && has_key)
		pthread_setspecific(thread_key, own);
	drop_lock(manners);
	return has_lane ? own : NULL;
}

static struct writer *own_writer(bool is_end)
{
	struct writer *writer = own;

	return __builtin_expect(is_usable(writer), 1) ? writer : renew_own(is_end);
}

static inline void measure(struct writer *writer, struct xpmu_marks_record *now, bool with_session)
{
	__u64 broken = xpmu_marks_meter_read(&writer->meter, now, with_session);

	writer->last_ns = now->start_ns;

	for (__u32 i = 0; broken && i < writer->lane->depth && i < XPMU_MARKS_MAX_DEPTH; i++)
		writer->lane->open[i].measured &= ~broken;
}

static bool may_read(const struct writer *writer, __u32 depth)
{
	return writer->spent_ns[depth] <= writer->last_ns + READ_BURST * READ_INTERVAL_NS;
}

static void measure_start(struct writer *writer, struct xpmu_marks_record *record)
{
	__u64 *spent_ns = &writer->spent_ns[record->depth];

	/* This also tells the time, by which there may be an allowance again. */
	if (!may_read(writer, record->depth))
		measure(writer, record, false);
	if (!may_read(writer, record->depth))
		return;
	measure(writer, record, true);
	if (writer->link->session.fd >= 0)
		*spent_ns = MAX(*spent_ns, writer->last_ns) + READ_INTERVAL_NS;
}

static bool has_read_session(const struct writer *writer, const struct xpmu_marks_record *start)
{
	return start->measured & ((1ULL << writer->link->plan.nr_requests) - 1);
}

static void set_name(struct xpmu_marks_record *record, const char *name)
{
	strncpy(record->name, name, sizeof(record->name) - 1);
}

static void lose(struct xpmu_marks_lane *lane)
{
	store(lane->lost, lane->lost + 1);
}

static inline void emit(struct writer *writer, const struct xpmu_marks_record *start,
			const struct xpmu_marks_record *now)
{
	struct xpmu_marks_lane *lane = writer->lane;
	__u32 head = lane->head, next = head + 1 == writer->nr_slots ? 0 : head + 1;
	struct xpmu_marks_record *record = (void *)&lane->slots[(size_t)head * writer->record_size];

	if (next == __atomic_load_n(&lane->tail, __ATOMIC_ACQUIRE)) {
		lose(lane);
	} else {
		memcpy(record, start, offsetof(struct xpmu_marks_record, values));
		record->end_ns = now->start_ns;
		record->measured &= now->measured;
		record->inexact |= now->inexact;
		for (__u64 left = record->measured; left; left &= left - 1) {
			int i = __builtin_ctzll(left);

			record->values[i] = now->values[i] - start->values[i];
		}
		__atomic_store_n(&lane->head, next, __ATOMIC_RELEASE);
		if (!(next % POKE_RECORDS))
			writer->poke_ns = 0;
	}
	if (now->start_ns >= writer->poke_ns) {
		writer->poke_ns = now->start_ns + POKE_NS;
		poke(writer->link, -1);
	}
}

void xpmu_marks_begin(const char *name)
{
	struct writer *writer = own_writer(false);
	struct xpmu_marks_lane *lane;

	if (!writer)
		return;
	lane = writer->lane;
	if (lane->depth < XPMU_MARKS_MAX_DEPTH) {
		struct xpmu_marks_record *record = &lane->open[lane->depth];

		set_name(record, name ?: "bracket");
		record->thread = writer->thread;
		record->depth = lane->depth;
		measure_start(writer, record);
	} else {
		lose(lane);
	}
	__atomic_store_n(&lane->depth, lane->depth + 1, __ATOMIC_RELEASE);
}

void xpmu_marks_end(void)
{
	struct writer *writer = own_writer(true);
	struct xpmu_marks_record now;
	__u32 depth;

	/* A bracket may have begun before the recording. */
	if (!writer || !writer->lane->depth)
		return;
	depth = writer->lane->depth - 1;
	measure(writer, &now,
		depth < XPMU_MARKS_MAX_DEPTH &&
			has_read_session(writer, &writer->lane->open[depth]));
	store(writer->lane->depth, depth);
	if (depth < XPMU_MARKS_MAX_DEPTH)
		emit(writer, &writer->lane->open[depth], &now);
}

/* Each name has a slot of the lane's stack, which holds the start of its frame. */
static void mark_frame(const char *name)
{
	struct xpmu_marks_lane *lane = frames->lane;
	struct xpmu_marks_record now = {};
	__u32 index = 0;

	set_name(&now, name);
	while (index < lane->depth && strcmp(lane->open[index].name, now.name) != 0)
		index++;
	if (index == XPMU_MARKS_MAX_DEPTH) {
		lose(lane);
		return;
	}
	measure(frames, &now, true);
	if (index < lane->depth) {
		lane->open[index].thread = gettid();
		emit(frames, &lane->open[index], &now);
	} else {
		lane->depth++;
	}
	lane->open[index] = now;
}

void xpmu_marks_frame(const char *name)
{
	struct manners manners = take_lock();

	if (is_usable(frames) || renew(&frames, true, true))
		mark_frame(name ?: "frame");
	drop_lock(manners);
}
