// SPDX-License-Identifier: GPL-2.0-or-later
/* A request is answered by any number of rows, and then by the outcome. */
#include <sys/stat.h>

#include "control.h"
#include "family.h"
#include "userspace/lib/thread.h"

/* How long either side waits for one that is not at work, but stopped. */
#define IDLE_TIMEOUT_S 5
#define OTHER_VERSION "the recorder is another version of xpmu"

struct request {
	__u32 verb;
	char pattern[sizeof(((struct control_row *)0)->pattern)];
};

static void set_timeout(int fd)
{
	const struct timeval timeout = { .tv_sec = IDLE_TIMEOUT_S };

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
}

static void send_row(int fd, const char *pattern, const char *function, const char *module)
{
	struct control_row row = {};

	snprintf(row.pattern, sizeof(row.pattern), "%s", pattern);
	snprintf(row.function, sizeof(row.function), "%s", function ?: "");
	snprintf(row.module, sizeof(row.module), "%s", module);
	if (send(fd, &row, sizeof(row), MSG_NOSIGNAL) < 0)
		shutdown(fd, SHUT_RDWR);
}

static size_t count_functions(const struct sites *sites, int pattern)
{
	size_t count = 0;

	for (const struct sites_function *it = sites->functions; it; it = it->next)
		count += it->patterns >> pattern & 1;
	return count;
}

static void list(int fd, const struct sites *sites, int pattern)
{
	const char *text = sites->patterns[pattern].text;

	for (const struct sites_function *it = sites->functions; it; it = it->next) {
		if (it->patterns >> pattern & 1)
			send_row(fd, text, it->name, it->module);
	}
	if (text && !count_functions(sites, pattern))
		send_row(fd, text, "", "");
}

static int add(int fd, struct sites *sites, const struct request *request)
{
	int pattern = sites_add(sites, request->pattern), error;

	if (pattern < 0)
		return pattern;
	error = sites_scan_family(sites);
	if (!error && !sites->patterns[pattern].is_found && request->verb == CONTROL_ADD)
		error = xpmu_fail(
			-ENOENT,
			"no module that is loaded has a function %s; it may be inlined or "
			"stripped, and --pending waits for modules to come",
			request->pattern);
	if (error)
		sites_remove(sites, request->pattern);
	else
		list(fd, sites, pattern);
	return error;
}

static int carry_out(int fd, struct sites *sites, const char *capture,
		     const struct request *request)
{
	switch (request->verb) {
	case CONTROL_IDENTIFY:
		send_row(fd, "", "", capture);
		return 0;
	case CONTROL_LIST:
		for (int i = 0; i < SITES_MAX_PATTERNS; i++)
			list(fd, sites, i);
		return 0;
	case CONTROL_ADD:
	case CONTROL_ADD_PENDING:
		if (sites->root)
			return add(fd, sites, request);
		return xpmu_fail(-ESRCH,
				 "the recording has neither a command nor --pid to bracket");
	case CONTROL_REMOVE:
		return sites_remove(sites, request->pattern);
	default:
		return xpmu_fail(-EPROTO, OTHER_VERSION);
	}
}

static void conclude(int fd, const struct control_outcome *outcome)
{
	send(fd, outcome, sizeof(*outcome), MSG_NOSIGNAL);
	close(fd);
}

static void *finish(void *data)
{
	struct control *control = data;

	sites_clear_retired(control->sites);
	conclude(control->client, &control->outcome);
	return NULL;
}

void control_settle(struct control *control)
{
	if (control->has_remover)
		pthread_join(control->remover, NULL);
	control->has_remover = false;
}

static struct request receive(int fd)
{
	struct request request;

	fcntl(fd, F_SETFL, 0);
	set_timeout(fd);
	if (recv(fd, &request, sizeof(request), MSG_TRUNC) != sizeof(request))
		request.verb = -1;
	request.pattern[sizeof(request.pattern) - 1] = '\0';
	return request;
}

void control_serve(struct control *control, int listener)
{
	struct control_outcome outcome = {};
	struct request request;
	struct ucred peer;
	int fd = family_accept(listener, &peer);
	bool is_change;

	if (fd < 0)
		return;
	if (!family_is_owner(&peer)) {
		close(fd);
		return;
	}
	request = receive(fd);
	is_change = request.verb != CONTROL_IDENTIFY && request.verb != CONTROL_LIST;
	if (is_change)
		control_settle(control);
	outcome.error = carry_out(fd, control->sites, control->capture, &request);
	if (outcome.error)
		snprintf(outcome.message, sizeof(outcome.message), "%s", xpmu_error());
	if (!is_change || !control->sites->retired) {
		conclude(fd, &outcome);
		return;
	}
	control->client = fd;
	control->outcome = outcome;
	control->has_remover = !xpmu_thread_start(&control->remover, finish, control);
	if (!control->has_remover)
		finish(control);
}

/* The recorder makes the check that counts; this one gives the reason. */
static int connect_to(int fd, pid_t recorder)
{
	struct sockaddr_un address;
	socklen_t length = xpmu_marks_address(&address, CONTROL_SOCKET, recorder);
	struct ucred peer = {};
	socklen_t size = sizeof(peer);

	if (connect(fd, (struct sockaddr *)&address, length) ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return xpmu_fail(-errno, "cannot reach the recorder, process %d: %m", recorder);
	if (geteuid() && peer.uid != geteuid())
		return xpmu_fail(-EACCES, "the recording belongs to another user; use sudo");
	return 0;
}

static int take_answer(int fd, control_visitor *visit, void *data)
{
	union {
		struct control_row row;
		struct control_outcome outcome;
	} answer;
	ssize_t size;

	while ((size = recv(fd, &answer, sizeof(answer), MSG_TRUNC)) == sizeof(answer.row)) {
		answer.row.pattern[sizeof(answer.row.pattern) - 1] = '\0';
		answer.row.function[sizeof(answer.row.function) - 1] = '\0';
		answer.row.module[sizeof(answer.row.module) - 1] = '\0';
		visit(&answer.row, data);
	}
	if (size <= 0)
		return xpmu_fail(-EPIPE, "the recorder has ended, or does not answer");
	if (size != sizeof(answer.outcome))
		return xpmu_fail(-EPROTO, OTHER_VERSION);
	if (answer.outcome.error >= 0)
		return 0;
	answer.outcome.message[sizeof(answer.outcome.message) - 1] = '\0';
	capture_make_printable(answer.outcome.message);
	return xpmu_fail(answer.outcome.error, "%s",
			 answer.outcome.message[0] ? answer.outcome.message :
						     "the recorder refuses, and gives no reason");
}

int control_call(pid_t recorder, enum control_verb verb, const char *pattern,
		 control_visitor *visit, void *data)
{
	struct request request = { .verb = verb };
	int fd, error;

	if (strlen(pattern) >= sizeof(request.pattern))
		return xpmu_fail(-ENAMETOOLONG, "the name is over %zu bytes; shorten it with a *",
				 sizeof(request.pattern) - 1);
	memcpy(request.pattern, pattern, strlen(pattern));
	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return xpmu_fail(-errno, "cannot make a socket: %m");
	if (verb == CONTROL_IDENTIFY)
		set_timeout(fd);
	error = connect_to(fd, recorder);
	if (!error) {
		send(fd, &request, sizeof(request), MSG_NOSIGNAL);
		error = take_answer(fd, visit, data);
	}
	close(fd);
	return error;
}

/* @wanted is NULL if any capture will do. */
struct search {
	const struct stat *wanted;
	pid_t asked;
	pid_t found;
	char captures[2][PATH_MAX];
	size_t nr_found;
	bool has_foreign;
};

static void consider(const struct control_row *row, void *data)
{
	struct search *search = data;
	const struct stat *wanted = search->wanted;
	struct stat status;

	if (wanted && (stat(row->module, &status) || status.st_dev != wanted->st_dev ||
		       status.st_ino != wanted->st_ino))
		return;
	memcpy(search->captures[search->nr_found > 0], row->module, PATH_MAX);
	capture_make_printable(search->captures[search->nr_found > 0]);
	search->found = search->asked;
	search->nr_found++;
}

static int ask_recorders(struct search *search)
{
	static const char prefix[] = " @" CONTROL_SOCKET "/";
	/* The flags of a socket that listens. */
	static const char listening[] = " 00010000 ";
	FILE *sockets = fopen("/proc/net/unix", "re");
	char *line = NULL;
	size_t size = 0;

	if (!sockets)
		return xpmu_fail(-errno, "cannot look for recorders in /proc/net/unix: %m");
	while (getline(&line, &size, sockets) > 0) {
		const char *name = strstr(line, prefix);

		if (!name || !strstr(line, listening))
			continue;
		search->asked = strtol(name + strlen(prefix), NULL, 10);
		if (search->asked > 0 &&
		    control_call(search->asked, CONTROL_IDENTIFY, "", consider, search) == -EACCES)
			search->has_foreign = true;
	}
	free(line);
	fclose(sockets);
	return 0;
}

int control_find(const char *capture)
{
	struct stat wanted;
	struct search search = { .wanted = capture ? &wanted : NULL };
	int error;

	if (capture && stat(capture, &wanted))
		return xpmu_fail(-errno, "%s: %m", capture);
	error = ask_recorders(&search);
	if (error || search.nr_found == 1)
		return error ?: search.found;
	if (search.nr_found)
		return xpmu_fail(-ENOTUNIQ,
				 "%zu recordings run, as into %s and %s; choose with -o FILE",
				 search.nr_found, search.captures[0], search.captures[1]);
	return xpmu_fail(-ESRCH, "no `xpmu record` of yours is %s%s%s",
			 capture ? "writing " : "running", capture ?: "",
			 search.has_foreign ? "; to change another user's recording, use sudo" :
					      "");
}
