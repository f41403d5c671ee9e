// SPDX-License-Identifier: LGPL-2.1-or-later
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "client.h"

/* Out of the way of a program that closes or takes over the low descriptors. */
#define FIRST_FD 200
/* What a live program may hold back while xpmu is not reading. */
#define MAX_BACKLOG (256U << 20)
#define MAX_TEXTS (1U << 20)

#define FOREVER (-1)
#define LIVE_PATIENCE_MS 50
#define LAST_PATIENCE_MS 2000

struct text {
	char *words;
	__u32 id;
};

/* @lock covers all of it. @out[@sent..@size] waits to be sent. */
static struct {
	pthread_mutex_t lock;
	bool is_open;
	int fd;
	struct frames_welcome welcome;
	struct frames_schedule schedule;
	struct frames_order plain;
	const struct frames_order *live;
	bool wants_edges;
	__u32 frame;
	char *out;
	size_t sent, size, room;
	struct text *texts;
	__u32 nr_texts, nr_slots;
} client = { .lock = PTHREAD_MUTEX_INITIALIZER, .fd = -1 };

static const struct frames_order no_order;
static __thread __u64 marked_cpu_ns;

static int enter(void)
{
	int saved = errno;

	pthread_mutex_lock(&client.lock);
	return saved;
}

static void leave(const int *saved)
{
	pthread_mutex_unlock(&client.lock);
	errno = *saved;
}

#define LOCKED int saved_errno __attribute__((cleanup(leave), unused)) = enter()

static __u64 read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void hang_up(void)
{
	if (client.fd >= 0)
		close(client.fd);
	client.fd = -1;
	client.sent = 0;
	client.size = 0;
}

/* Returns room for a message's @size bytes, or NULL. */
static char *reserve(enum frames_message type, size_t size)
{
	const struct frames_header header = { type, size };
	size_t needed = client.size + sizeof(header) + size;
	char *start;

	if (client.fd < 0)
		return NULL;
	if (needed > client.room) {
		char *out = client.size > MAX_BACKLOG ? NULL : realloc(client.out, 2 * needed);

		if (!out) {
			hang_up();
			return NULL;
		}
		client.out = out;
		client.room = 2 * needed;
	}
	start = client.out + client.size;
	client.size = needed;
	return mempcpy(start, &header, sizeof(header));
}

static void say(enum frames_message type, const void *data, size_t size)
{
	char *room = reserve(type, size);

	if (room && size)
		memcpy(room, data, size);
}

/* Gives up for now if xpmu reads nothing for @patience_ms. */
static void flush(int patience_ms)
{
	struct pollfd output = { client.fd, POLLOUT, 0 };

	while (client.sent < client.size) {
		ssize_t count = send(client.fd, client.out + client.sent, client.size - client.sent,
				     MSG_DONTWAIT | MSG_NOSIGNAL);

		if (count > 0)
			client.sent += count;
		else if (errno != EAGAIN)
			hang_up();
		else if (!poll(&output, 1, patience_ms))
			return;
	}
	client.sent = 0;
	client.size = 0;
}

static void deliver(void)
{
	flush(client.welcome.role == FRAMES_LIVE ? LIVE_PATIENCE_MS : FOREVER);
}

static bool ask(enum frames_message type, const void *data, size_t size, void *answer,
		size_t answer_size)
{
	say(type, data, size);
	flush(FOREVER);
	for (size_t done = 0; client.fd >= 0 && done < answer_size;) {
		ssize_t count = recv(client.fd, (char *)answer + done, answer_size - done, 0);

		if (count > 0)
			done += count;
		else if (!count || errno != EINTR)
			hang_up();
	}
	if (client.fd < 0)
		memset(answer, 0, answer_size);
	return client.fd >= 0;
}

static void forget_texts(void)
{
	for (__u32 i = 0; i < client.nr_slots; i++)
		free(client.texts[i].words);
	free(client.texts);
	client.texts = NULL;
	client.nr_texts = 0;
	client.nr_slots = 0;
}

static void lock_for_fork(void)
{
	pthread_mutex_lock(&client.lock);
}

static void unlock_after_fork(void)
{
	pthread_mutex_unlock(&client.lock);
}

static void start_anew_after_fork(void)
{
	hang_up();
	forget_texts();
	client.is_open = false;
	client.live = NULL;
	client.frame = 0;
	marked_cpu_ns = 0;
	unlock_after_fork();
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(lock_for_fork, unlock_after_fork, start_anew_after_fork);
}

__attribute__((destructor)) static void say_the_rest(void)
{
	if (pthread_mutex_trylock(&client.lock))
		return;
	flush(LAST_PATIENCE_MS);
	hang_up();
	forget_texts();
	free(client.out);
	client.out = NULL;
	client.room = 0;
	pthread_mutex_unlock(&client.lock);
}

static int dial(const char *name, size_t length)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd, high;

	if (length >= sizeof(address.sun_path))
		return -1;
	memcpy(address.sun_path + 1, name, length);
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -1;
	if (connect(fd, (struct sockaddr *)&address,
		    offsetof(struct sockaddr_un, sun_path) + 1 + length)) {
		close(fd);
		return -1;
	}
	high = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_FD);
	if (high < 0)
		return fd;
	close(fd);
	return high;
}

const struct frames_welcome *frames_client_open(enum frames_api api, __u32 flags)
{
	struct frames_hello hello = { FRAMES_PROTOCOL, api, flags, 0, "", "" };
	const char *name, *colon;

	LOCKED;
	if (client.is_open)
		return &client.welcome;
	client.is_open = true;
	name = secure_getenv(FRAMES_ENVIRONMENT);
	colon = name ? strchr(name, ':') : NULL;
	if (colon && strlen(colon + 1) == sizeof(hello.secret)) {
		memcpy(hello.secret, colon + 1, sizeof(hello.secret));
		client.fd = dial(name, colon - name);
	}
	hello.pid = getpid();
	snprintf(hello.program, sizeof(hello.program), "%s", program_invocation_short_name);
	ask(FRAMES_SAY_HELLO, &hello, sizeof(hello), &client.welcome, sizeof(client.welcome));
	if (client.welcome.role == FRAMES_IDLE)
		hang_up();
	return &client.welcome;
}

static struct text *find_slot(struct text *slots, __u32 count, const char *words, size_t length)
{
	__u32 hash = 2166136261U;

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (unsigned char)words[i]) * 16777619U;
	for (;; hash++) {
		struct text *slot = &slots[hash & (count - 1)];

		if (!slot->words || (!strncmp(slot->words, words, length) && !slot->words[length]))
			return slot;
	}
}

static bool grow_texts(void)
{
	__u32 count = 2 * client.nr_slots ?: 256;
	struct text *slots = calloc(count, sizeof(*slots));

	if (!slots)
		return false;
	for (__u32 i = 0; i < client.nr_slots; i++) {
		const struct text *old = &client.texts[i];

		if (old->words)
			*find_slot(slots, count, old->words, strlen(old->words)) = *old;
	}
	free(client.texts);
	client.texts = slots;
	client.nr_slots = count;
	return true;
}

__u32 frames_client_text(const char *text)
{
	size_t length = text ? strnlen(text, FRAMES_MAX_TEXT - 1) : 0;
	struct text *slot;

	LOCKED;
	if (!length || client.fd < 0 || (client.nr_texts >= client.nr_slots / 2 && !grow_texts()))
		return 0;
	slot = find_slot(client.texts, client.nr_slots, text, length);
	if (slot->words || client.nr_texts == MAX_TEXTS)
		return slot->id;
	slot->words = strndup(text, length);
	if (!slot->words)
		return 0;
	slot->id = ++client.nr_texts;
	say(FRAMES_SAY_TEXT, text, length);
	return slot->id;
}

static void choose_live_order(void)
{
	const struct frames_schedule *schedule = &client.schedule;
	const struct frames_order *order = &client.plain;

	if (client.fd < 0)
		order = NULL;
	else if (schedule->every && client.frame >= schedule->frames.first &&
		 client.frame <= schedule->frames.last &&
		 (client.frame - schedule->frames.first) % schedule->every == 0)
		order = &schedule->order;
	__atomic_store_n(&client.live, order, __ATOMIC_RELEASE);
}

void frames_client_describe(const struct frames_device *device)
{
	LOCKED;
	ask(FRAMES_SAY_DEVICE, device, sizeof(*device), &client.schedule, sizeof(client.schedule));
	client.plain = client.schedule.order;
	client.plain.timing = FRAMES_TIME_FRAME;
	client.plain.wants = 0;
	choose_live_order();
}

const struct frames_schedule *frames_client_schedule(void)
{
	return &client.schedule;
}

__u32 frames_client_frame_number(void)
{
	return __atomic_load_n(&client.frame, __ATOMIC_RELAXED);
}

const struct frames_order *frames_client_live_order(void)
{
	return __atomic_load_n(&client.live, __ATOMIC_ACQUIRE) ?: &no_order;
}

void frames_client_frame(void)
{
	LOCKED;
	if (client.welcome.role != FRAMES_REPLAY && client.fd >= 0) {
		struct frames_mark mark = { read_clock(CLOCK_MONOTONIC), 0, client.frame, 0 };
		__u64 cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);

		mark.cpu_ns = marked_cpu_ns ? cpu_ns - marked_cpu_ns : 0;
		marked_cpu_ns = cpu_ns;
		say(FRAMES_SAY_FRAME, &mark, sizeof(mark));
		flush(0);
	}
	__atomic_store_n(&client.frame, client.frame + 1, __ATOMIC_RELAXED);
	choose_live_order();
}

bool frames_client_next_order(struct frames_order *order)
{
	LOCKED;
	ask(FRAMES_SAY_READY, NULL, 0, order, sizeof(*order));
	client.wants_edges = order->wants & FRAMES_WANT_EDGES;
	return client.fd >= 0;
}

void frames_span_begin(struct frames_span *span)
{
	span->cpu_ns = read_clock(CLOCK_PROCESS_CPUTIME_ID);
	span->wall_ns = read_clock(CLOCK_MONOTONIC);
}

void frames_span_end(struct frames_span *span)
{
	span->wall_ns = read_clock(CLOCK_MONOTONIC) - span->wall_ns;
	span->cpu_ns = read_clock(CLOCK_PROCESS_CPUTIME_ID) - span->cpu_ns;
}

static void mark_edge(void)
{
	char answer;

	LOCKED;
	if (client.wants_edges)
		ask(FRAMES_SAY_EDGE, NULL, 0, &answer, sizeof(answer));
}

void frames_client_begin(struct frames_pass *pass)
{
	*pass = (struct frames_pass){ .frame = client.welcome.frame };
	mark_edge();
	frames_span_begin(&pass->span);
}

void frames_client_submitted(struct frames_pass *pass)
{
	pass->submit_ns = read_clock(CLOCK_MONOTONIC) - pass->span.wall_ns;
}

void frames_client_end(struct frames_pass *pass)
{
	frames_span_end(&pass->span);
	mark_edge();
}

void frames_client_draw(const struct frames_draw *draw)
{
	LOCKED;
	say(FRAMES_SAY_DRAW, draw, sizeof(*draw));
}

void frames_client_value(const struct frames_value *value)
{
	LOCKED;
	say(FRAMES_SAY_VALUE, value, sizeof(*value));
}

void frames_client_picture(__u32 width, __u32 height, const void *top, ptrdiff_t stride,
			   bool is_bgra)
{
	const struct frames_picture picture = { width, height };
	int red = is_bgra ? 2 : 0;
	char *out;

	LOCKED;
	if (!width || !height || width > FRAMES_MAX_PICTURE_SIDE ||
	    height > FRAMES_MAX_PICTURE_SIDE)
		return;
	out = reserve(FRAMES_SAY_PICTURE, sizeof(picture) + (size_t)3 * width * height);
	if (!out)
		return;
	out = mempcpy(out, &picture, sizeof(picture));
	for (__u32 y = 0; y < height; y++) {
		const char *pixel = (const char *)top + stride * (ptrdiff_t)y;

		for (__u32 x = 0; x < width; x++, pixel += 4) {
			*out++ = pixel[red];
			*out++ = pixel[1];
			*out++ = pixel[2 - red];
		}
	}
}

void frames_client_pass(const struct frames_pass *pass)
{
	LOCKED;
	say(FRAMES_SAY_PASS, pass, sizeof(*pass));
	/* In a replay it goes with the request for the next order, which saves waking xpmu twice. */
	if (client.welcome.role != FRAMES_REPLAY)
		deliver();
}

static void say_text(enum frames_message type, const char *text)
{
	__u32 id = frames_client_text(text);

	LOCKED;
	say(type, &id, sizeof(id));
	deliver();
}

void frames_client_note(const char *text)
{
	say_text(FRAMES_SAY_NOTE, text);
}

void frames_client_fail(const char *text)
{
	say_text(FRAMES_SAY_FAILURE, text);
}

void frames_client_cannot_repeat(const char *text)
{
	say_text(FRAMES_SAY_CANNOT_REPEAT, text);
}
