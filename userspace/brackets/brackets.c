// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reading symbols and placing probes take long, so a thread of its own, the prober, does those. The
 * recorder's thread takes the brackets, and alone writes the capture.
 */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "brackets.h"
#include "control.h"
#include "family.h"
#include "lanes.h"
#include "loader.h"
#include "userspace/frames/backend.h"
#include "userspace/lib/thread.h"

/* How often to look for modules whose loader does not tell of them. */
#define SCAN_MS 250

enum {
	FD_STOP,
	FD_CONTROL,
	FD_LOADER,
	/* The probes own this one. */
	FD_REQUESTS,
	NR_FDS
};

/* While it runs, the prober owns @sites but for the pointer to its probes. */
struct brackets {
	struct brackets_options options;
	struct bracket_columns columns;
	const struct capture_recorder *recorder;
	struct bracket_sink sink;
	struct lanes *lanes;
	struct sites sites;
	struct control control;
	bool watches_probes;
	char *capture;
	int epoll;
	struct pollfd fds[NR_FDS];
	pthread_t prober;
	bool has_prober;
};

int brackets_prepare_command(bool has_patterns)
{
	const char *others = getenv("LD_AUDIT");
	char number[16], library[PATH_MAX], *list;
	int error;

	snprintf(number, sizeof(number), "%d", getpid());
	if (setenv(XPMU_MARKS_VARIABLE, number, true))
		return xpmu_no_memory();
	if (!has_patterns)
		return 0;
	error = frames_find_file(LOADER_LIBRARY, library);
	if (error)
		return error;
	if (asprintf(&list, "%s%s%s", library, others ? ":" : "", others ?: "") < 0)
		return xpmu_no_memory();
	error = setenv("LD_AUDIT", list, true) ? xpmu_no_memory() : 0;
	free(list);
	return error;
}

/* As execvp() will. A static program has no loader to tell of it. */
static void scan_command(struct sites *sites, const char *command)
{
	const char *folders = strchr(command, '/') ? "" : getenv("PATH") ?: "/bin:/usr/bin";
	char path[PATH_MAX], real[PATH_MAX];

	do {
		int length = strcspn(folders, ":");

		snprintf(path, sizeof(path), "%.*s%s%s", length, folders, length ? "/" : "",
			 command);
		if (!access(path, X_OK) && realpath(path, real)) {
			sites_scan_file(sites, real);
			return;
		}
		folders += length;
	} while (*folders++);
}

static int place_probes(struct brackets *brackets)
{
	const struct brackets_options *options = &brackets->options;
	struct sites *sites = &brackets->sites;

	for (size_t i = 0; i < options->nr_patterns; i++) {
		int error = sites_add(sites, options->patterns[i]);

		if (error < 0 && error != -EEXIST)
			return error;
	}
	if (options->command) {
		if (options->nr_patterns)
			scan_command(sites, options->command);
		return 0;
	}
	sites_scan_family(sites);
	for (int i = 0; i < SITES_MAX_PATTERNS && sites->patterns[i].text; i++) {
		if (sites->patterns[i].is_found)
			continue;
		xpmu_set_error("no module that is loaded has a function %s; waiting for one",
			       sites->patterns[i].text);
		options->warn(xpmu_error());
	}
	return 0;
}

/* Another user can take a socket's name, which must not stop the counters from being recorded. */
static int listen_or_warn(const struct brackets *brackets, const char *name)
{
	int fd = family_listen(name, getpid());

	if (fd < 0)
		brackets->options.warn(xpmu_error());
	return fd;
}

int brackets_open(const struct brackets_options *options, struct brackets **opened)
{
	struct brackets *brackets = calloc(1, sizeof(*brackets));
	bool has_loader = options->command && options->nr_patterns;

	*opened = brackets;
	if (!brackets)
		return xpmu_no_memory();
	brackets->options = *options;
	brackets->sites.root = options->root;
	brackets->sites.columns = &brackets->columns;
	brackets->sites.warn = options->warn;
	brackets->epoll = epoll_create1(EPOLL_CLOEXEC);
	brackets->fds[FD_STOP].fd = eventfd(0, EFD_CLOEXEC);
	brackets->fds[FD_CONTROL].fd = listen_or_warn(brackets, CONTROL_SOCKET);
	brackets->fds[FD_LOADER].fd = has_loader ? listen_or_warn(brackets, LOADER_SOCKET) : -1;
	brackets->fds[FD_REQUESTS].fd = -1;
	for (int i = 0; i < NR_FDS; i++)
		brackets->fds[i].events = POLLIN;
	if (brackets->epoll < 0 || brackets->fds[FD_STOP].fd < 0)
		return xpmu_fail(-EMFILE, "too many open files");
	bracket_columns_choose(&brackets->columns, options->selection, options->mode);
	return place_probes(brackets);
}

static void serve_loader(struct brackets *brackets)
{
	struct ucred peer;
	int fd = family_accept(brackets->fds[FD_LOADER].fd, &peer);

	if (fd < 0)
		return;
	if (family_is_owner(&peer) || family_has(brackets->options.root, peer.pid))
		sites_scan_process(&brackets->sites, peer.pid);
	close(fd);
}

/* Returns false when the prober is to stop. */
static bool wait_for_work(struct brackets *brackets)
{
	const struct probes *probes = brackets->sites.probes;

	if (probes)
		brackets->fds[FD_REQUESTS].fd = probes_request_fd(probes);
	return poll(brackets->fds, NR_FDS, probes ? SCAN_MS : -1) >= 0 &&
	       !brackets->fds[FD_STOP].revents;
}

static void *run_prober(void *data)
{
	struct brackets *brackets = data;
	__u64 scan_ns = xpmu_clock_ns() + SCAN_MS * XPMU_NS_PER_MS;

	pthread_setname_np(pthread_self(), "xpmu-prober");
	while (wait_for_work(brackets)) {
		if (brackets->fds[FD_REQUESTS].revents)
			probes_serve(brackets->sites.probes);
		if (brackets->fds[FD_CONTROL].revents)
			control_serve(&brackets->control, brackets->fds[FD_CONTROL].fd);
		if (brackets->fds[FD_LOADER].revents)
			serve_loader(brackets);
		if (xpmu_clock_ns() < scan_ns)
			continue;
		sites_scan_family(&brackets->sites);
		scan_ns = xpmu_clock_ns() + SCAN_MS * XPMU_NS_PER_MS;
	}
	return NULL;
}

static void stop_prober(struct brackets *brackets)
{
	if (brackets->has_prober) {
		eventfd_write(brackets->fds[FD_STOP].fd, 1);
		pthread_join(brackets->prober, NULL);
		brackets->has_prober = false;
	}
	for (int i = 0; i < FD_REQUESTS; i++) {
		if (brackets->fds[i].fd >= 0)
			close(brackets->fds[i].fd);
		brackets->fds[i].fd = -1;
	}
}

static int watch(const struct brackets *brackets, int fd, __u32 flags)
{
	if (epoll_ctl(brackets->epoll, EPOLL_CTL_ADD, fd,
		      &(struct epoll_event){ .events = EPOLLIN | flags }))
		return xpmu_fail(-errno, "cannot wait for samples and brackets: %m");
	return 0;
}

/* The recorder is an ancestor of its command, and of nothing else. */
static int take_marks(struct brackets *brackets)
{
	const struct brackets_options *options = &brackets->options;
	int error = lanes_open(options->root, options->command ? getpid() : options->root,
			       &brackets->columns.plan, &brackets->sink, &brackets->lanes);

	if (error == -EADDRINUSE) {
		options->warn("another recording takes this process's marks, so this one has none");
		return 0;
	}
	if (!error && !options->command)
		lanes_ring(brackets->lanes);
	return error ?: watch(brackets, lanes_fd(brackets->lanes), 0);
}

int brackets_start(struct brackets *brackets, const struct capture_recorder *recorder)
{
	const char *capture = brackets->options.capture;
	char *folder = capture[0] == '/' ? NULL : get_current_dir_name();
	int error =
		asprintf(&brackets->capture, "%s%s%s", folder ?: "", folder ? "/" : "", capture);

	free(folder);
	if (error < 0)
		return xpmu_no_memory();
	brackets->recorder = recorder;
	brackets->control =
		(struct control){ .sites = &brackets->sites, .capture = brackets->capture };
	brackets->sink.start_ns = recorder->run.start_ns;
	bracket_columns_follow(&brackets->columns, recorder->session);
	error = bracket_writer_create(capture_writer_file(recorder->writer),
				      brackets->columns.indices, brackets->columns.count,
				      &brackets->sink.writer) ?:
			watch(brackets, xpmu_session_fd(recorder->session), 0);
	if (!error && brackets->options.root)
		error = take_marks(brackets);
	error = error ?: xpmu_thread_start(&brackets->prober, run_prober, brackets);
	brackets->has_prober = !error;
	return error;
}

int brackets_fd(const struct brackets *brackets)
{
	return brackets->epoll;
}

static int take_probes(struct brackets *brackets)
{
	struct probes *probes = __atomic_load_n(&brackets->sites.probes, __ATOMIC_ACQUIRE);
	struct epoll_event events[3];
	int error = 0;

	if (!probes)
		return 0;
	/* By its edges, since a ring is readable as soon as it has one record. */
	if (!brackets->watches_probes)
		error = watch(brackets, probes_fd(probes), EPOLLET);
	brackets->watches_probes = true;
	epoll_wait(brackets->epoll, events, XPMU_COUNT(events), 0);
	return error ?: probes_update(probes, &brackets->sink);
}

int brackets_update(struct brackets *brackets)
{
	int error = take_probes(brackets);

	if (!error && brackets->lanes)
		error = lanes_update(brackets->lanes);
	if (!error && xpmu_clock_ns() >= brackets->recorder->due_ns)
		error = bracket_writer_flush(brackets->sink.writer, false);
	return error;
}

int brackets_stop(struct brackets *brackets, __u64 *count, __u64 *lost)
{
	const struct sites *sites = &brackets->sites;
	int error = brackets->lanes ? lanes_stop(brackets->lanes) : 0;

	stop_prober(brackets);
	if (!error && sites->probes)
		error = probes_stop(sites->probes, &brackets->sink);
	error = error ?: bracket_writer_flush(brackets->sink.writer, true);
	*count = bracket_writer_count(brackets->sink.writer);
	*lost = bracket_writer_lost(brackets->sink.writer);
	for (int i = 0; !error && i < SITES_MAX_PATTERNS; i++) {
		if (!sites->patterns[i].text || sites->patterns[i].is_found)
			continue;
		xpmu_set_error("no module had a function %s; it may be inlined or stripped",
			       sites->patterns[i].text);
		brackets->options.warn(xpmu_error());
	}
	return error;
}

void brackets_close(struct brackets *brackets)
{
	if (!brackets)
		return;
	stop_prober(brackets);
	lanes_close(brackets->lanes);
	control_settle(&brackets->control);
	sites_free(&brackets->sites);
	bracket_writer_free(brackets->sink.writer);
	close(brackets->epoll);
	free(brackets->capture);
	free(brackets);
}
