// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "internal.h"

/* A stream of signals must not keep the caller from its own deadlines. */
#define MAX_EVENTS_AT_ONCE 64
#define STRAY_POLL_NS (10 * XPMU_NS_PER_MS)

void hooks_notify(struct hooks *hooks, int error, const char *subject, const char *outcome)
{
	char *text, **notice;

	if (!error || error == -ESRCH || hooks->error || !hooks->options->notify ||
	    asprintf(&text, "%s %s: %s", subject, outcome, xpmu_error()) < 0)
		return;
	for (size_t i = 0; i < hooks->nr_notices; i++) {
		if (!strcmp(hooks->notices[i], text)) {
			free(text);
			return;
		}
	}
	hooks->options->notify(text, hooks->options->data);
	notice = xpmu_append(hooks->notices, hooks->nr_notices);
	if (notice)
		*notice = text;
	else
		free(text);
}

void hooks_fail(struct hooks *hooks, int error)
{
	if (!error || hooks->error)
		return;
	hooks->error = error;
	snprintf(hooks->message, sizeof(hooks->message), "%s", xpmu_error());
}

static int take_error(struct hooks *hooks)
{
	int error = hooks->error;

	hooks->error = 0;
	return error ? xpmu_fail(error, "%s", hooks->message) : 0;
}

static sigset_t set_of(int signal)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, signal);
	return signals;
}

static void mask_signal(int how, int signal)
{
	sigset_t signals = set_of(signal);

	pthread_sigmask(how, &signals, NULL);
}

/* Ctrl-Z signals xpmu too, which must pass the command's signal on before it stops itself. */
static void follow_job_stop(struct hooks *hooks)
{
	if (hooks->command && hooks->saw_job_stop) {
		mask_signal(SIG_UNBLOCK, SIGTSTP);
		mask_signal(SIG_BLOCK, SIGTSTP);
	}
	hooks->saw_job_stop = false;
}

/* Makes hooks_fd() readable, and has the caller look at its child. */
static void call_again(void)
{
	kill(getpid(), SIGCHLD);
}

static bool watch(const struct hooks *hooks, int fd)
{
	return !epoll_ctl(hooks->poll_fd, EPOLL_CTL_ADD, fd,
			  &(struct epoll_event){ .events = EPOLLIN });
}

int hooks_create(const struct hooks_options *options, struct profile *profile,
		 struct hooks **created)
{
	sigset_t signals = set_of(SIGCHLD);
	struct hooks *hooks;

	hooks = calloc(1, sizeof(*hooks));
	if (!hooks)
		return xpmu_no_memory();
	hooks->options = options;
	hooks->profile = profile;
	hooks->modules.options = options;
	hooks->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	hooks->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	hooks->event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (!watch(hooks, hooks->signal_fd) || !watch(hooks, hooks->event_fd)) {
		int error = xpmu_fail(-errno, "cannot watch for events: %m");

		hooks_free(hooks);
		return error;
	}
	*created = hooks;
	return 0;
}

int hooks_follow(struct hooks *hooks, pid_t child)
{
	struct space *space = space_create(hooks);
	int error;

	mask_signal(SIG_BLOCK, SIGCHLD);
	error = space ? attach_thread(space, child, child, ROLE_COMMAND) : xpmu_no_memory();
	if (error)
		return xpmu_fail(error, "cannot trace the command: %s", xpmu_error());
	hooks->command = child;
	mask_signal(SIG_BLOCK, SIGTSTP);
	return 0;
}

int hooks_attach(struct hooks *hooks, pid_t pid)
{
	int error;

	mask_signal(SIG_BLOCK, SIGCHLD);
	error = attach_process(hooks, pid);
	call_again();
	return take_error(hooks) ?: error;
}

int hooks_fd(const struct hooks *hooks)
{
	return hooks->poll_fd;
}

static void start(struct space *space)
{
	int error = agent_prepare(space, space->tasks->tracee.tid) ?: agent_install(space);

	hooks_notify(space->hooks, error, space_name(space), "is not hooked");
	if (!error && space->tasks && space->tasks->tracee.tid == space->hooks->command)
		space->hooks->has_hooked_command = true;
	space->is_due = false;
	space_resume(space);
}

/* Returns whether it did something, and so may have taken a SIGCHLD or made more work. */
static bool tend_spaces(struct hooks *hooks)
{
	struct space *space, *next;
	bool has_worked = false;

	for (space = hooks->spaces; space; space = next) {
		next = space->next;
		if (!space->tasks) {
			space_destroy(space);
		} else if (space->is_due) {
			start(space);
			has_worked = true;
		} else if (faults_serve(space) || ledgers_serve(space)) {
			space_resume(space);
			has_worked = true;
		} else {
			has_worked |= waiters_serve(space);
		}
	}
	return has_worked;
}

int hooks_update(struct hooks *hooks)
{
	int nr_events = 0;
	eventfd_t count;

	tracee_await_any(0);
	eventfd_read(hooks->event_fd, &count);
	while (nr_events < MAX_EVENTS_AT_ONCE && events_take_one(hooks))
		nr_events++;
	if (events_release_orphans(hooks) + tend_spaces(hooks) || nr_events == MAX_EVENTS_AT_ONCE ||
	    hooks->command_has_ended)
		call_again();
	else
		follow_job_stop(hooks);
	hooks->command_has_ended = false;
	return take_error(hooks);
}

static void let_go_of_known(struct hooks *hooks)
{
	struct task *task, *next;

	do {
		while (hooks->spaces) {
			struct space *space = hooks->spaces;

			hooks_notify(hooks, agent_remove(space), space_name(space),
				     "keeps its hooks, which do nothing now");
			space_destroy(space);
		}
	} while (events_release_orphans(hooks));
	for (task = hooks->strays; task; task = next) {
		next = task->next;
		if (task->tracee.stop != TRACEE_RUNNING)
			task_let_go(hooks, task);
	}
}

/* A thread that is killed meanwhile stops once more, and would keep its process from ending. */
static void let_go_of_all(struct hooks *hooks)
{
	__u64 deadline_ns;

	let_go_of_known(hooks);
	deadline_ns = xpmu_clock_ns() + STOP_TIMEOUT_S * XPMU_NS_PER_S;
	while (tracee_any_is_left() && (hooks->strays || !hooks->has_lent_task) &&
	       xpmu_clock_ns() < deadline_ns) {
		if (!events_take_one(hooks))
			tracee_await_any(STRAY_POLL_NS);
		let_go_of_known(hooks);
	}
	while (hooks->strays)
		task_forget(hooks, hooks->strays);
}

int hooks_finish(struct hooks *hooks)
{
	if (hooks->spaces || hooks->strays || hooks->command)
		let_go_of_all(hooks);
	modules_mark_unpatched(&hooks->modules);
	if (hooks->command) {
		mask_signal(SIG_UNBLOCK, SIGTSTP);
		call_again();
	}
	hooks->command = 0;
	return take_error(hooks);
}

bool hooks_outlast_command(const struct hooks *hooks)
{
	for (const struct space *space = hooks->spaces; space; space = space->next) {
		if (space->tasks && (space->ledger || space->is_due || !hooks->modules.chosen))
			return !hooks->has_hooked_command;
	}
	return false;
}

const struct hooks_module *hooks_modules(const struct hooks *hooks)
{
	return hooks->modules.chosen;
}

void hooks_free(struct hooks *hooks)
{
	hooks_finish(hooks);
	modules_free(&hooks->modules);
	for (size_t i = 0; i < hooks->nr_notices; i++)
		free(hooks->notices[i]);
	free(hooks->notices);
	close(hooks->poll_fd);
	close(hooks->signal_fd);
	close(hooks->event_fd);
	free(hooks);
}
