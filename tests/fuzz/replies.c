// SPDX-License-Identifier: GPL-2.0-or-later
/* What `xpmu bracket` reads: the list of sockets, and a recorder's reply. No real one is reached. */
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "driver/model/source.h"
#include "fuzz.h"
#include "userspace/brackets/control.h"

/* So that all of a reply fits into the socket's buffer. */
#define MAX_MESSAGES 8
#define ROW_SIZE sizeof(struct control_row)
#define OUTCOME_SIZE (sizeof(__s32) + 4 * XPMU_TEXT_SIZE)

static bool is_playing;
static struct input sockets, reply;

/* What the last reply should be taken for. */
static struct {
	size_t nr_rows;
	bool has_ended;
	bool succeeds;
} expected;

int __real_connect(int fd, const struct sockaddr *address, socklen_t length);
FILE *__real_fopen(const char *path, const char *mode);

/*
 * A letter gives the size: r a row's, R one more, o an outcome's, and any other the text's own. A
 * row has the text in each field. The second byte fills the rest.
 */
static void send_message(int fd, struct input text)
{
	static union {
		struct control_row row;
		char bytes[ROW_SIZE + 1];
		__s32 error;
	} message;
	struct control_row *row = &message.row;
	int kind = take_number(&text, 1);
	size_t size = kind == 'r' || kind == 'R' ? ROW_SIZE + (kind == 'R') : OUTCOME_SIZE;

	memset(&message, take_number(&text, 1), sizeof(message));
	memcpy(message.bytes, text.data, MIN(text.size, sizeof(message.bytes)));
	if (size >= ROW_SIZE) {
		memcpy(row->function, text.data, MIN(text.size, sizeof(row->function)));
		memcpy(row->module, text.data, MIN(text.size, sizeof(row->module)));
	} else if (kind != 'o') {
		size = MIN(text.size, sizeof(message.bytes));
	}
	assert(send(fd, message.bytes, size, MSG_DONTWAIT) == (ssize_t)size);

	if (expected.has_ended)
		return;
	expected.nr_rows += size == ROW_SIZE;
	expected.has_ended = size != ROW_SIZE;
	expected.succeeds = size == OUTCOME_SIZE && message.error >= 0;
}

/* The caller's socket becomes one whose peer has sent the reply, and gone. */
int __wrap_connect(int fd, const struct sockaddr *address, socklen_t length)
{
	struct input rest = reply;
	int ends[2];

	if (!is_playing)
		return __real_connect(fd, address, length);
	assert(!socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) && dup2(ends[0], fd) == fd);
	memset(&expected, 0, sizeof(expected));
	for (int i = 0; i < MAX_MESSAGES && rest.size; i++)
		send_message(ends[1], take_part(&rest));
	close(ends[0]);
	close(ends[1]);
	return 0;
}

FILE *__wrap_fopen(const char *path, const char *mode)
{
	if (is_playing && !strcmp(path, "/proc/net/unix"))
		return fmemopen((void *)sockets.data, sockets.size, "r");
	return __real_fopen(path, mode);
}

static void check_row(const struct control_row *row, void *nr_rows)
{
	assert(memchr(row->pattern, '\0', sizeof(row->pattern)));
	assert(memchr(row->function, '\0', sizeof(row->function)));
	assert(memchr(row->module, '\0', sizeof(row->module)));
	++*(size_t *)nr_rows;
}

/* No message may steer the terminal. */
static bool succeeds_plainly(int result)
{
	bool is_success = succeeds(result);

	assert(is_success || xpmu_text_is_plain(xpmu_error(), strlen(xpmu_error()) + 1));
	xpmu_set_error("%s", "");
	return is_success;
}

/* The first part is /proc/net/unix, and each other one a message of every recorder's reply. */
void fuzz_reply(const __u8 *data, size_t size)
{
	const char *const captures[] = { NULL, "a.xpmu" };
	size_t nr_rows = 0;
	int result;

	reply = (struct input){ data, size };
	sockets = take_part(&reply);
	is_playing = true;
	result = control_call(1, CONTROL_LIST, "", check_row, &nr_rows);
	assert(succeeds_plainly(result) == expected.succeeds && nr_rows == expected.nr_rows);
	for (size_t i = 0; i < XPMU_COUNT(captures); i++) {
		result = control_find(captures[i]);
		assert(!succeeds_plainly(result) || (result > 0 && expected.nr_rows));
	}
	is_playing = false;
}
