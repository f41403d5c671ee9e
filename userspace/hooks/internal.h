/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of the tracer share. Errors are as in libxpmu; -ESRCH means that a process ended. */
#ifndef XPMU_HOOKS_INTERNAL_H
#define XPMU_HOOKS_INTERNAL_H

#include "arena.h"
#include "choice.h"
#include "modules.h"
#include "stack.h"
#include "userspace/lib/array.h"
#include "userspace/lib/error.h"

#define STOP_TIMEOUT_S 10

enum delay_kind {
	DELAY_CANCEL,
	DELAY_PROFILE,
	DELAY_VIRTUAL,
	NR_DELAYS,
};

/*
 * A signal that has been put off @count times, last at @pc for @run_us. Unless @count is 0, it is on
 * its way again.
 */
struct delay {
	siginfo_t info;
	__u64 pc;
	unsigned int run_us;
	unsigned int count;
};

/**
 * struct task - a thread that is traced
 * @tracee: its ptrace state.
 * @next: in its space, or among the strays.
 * @space: NULL for a stray.
 * @pid: its process.
 * @role: of that.
 * @index: in the profile's threads, or PROFILE_NONE if the ledger does not count it now.
 * @since_ns: when the ledger began to.
 * @is_borrowing: it comes from vfork(), and its parent cannot stop until it has left the space.
 * @is_waiting: it is at AGENT_WAIT, so its stops need no excuse.
 * @is_inside: what space_is_vacant() last found.
 * @delays: of the signals that must not land in an arena.
 * @fault_pc: where in a stub it faults until faults_serve() has moved it, or 0.
 * @fault_is_caught: the program has a handler for that.
 */
struct task {
	struct tracee tracee;
	struct task *next;
	struct space *space;
	pid_t pid;
	enum program_role role;
	__u32 index;
	__u64 since_ns;
	bool is_borrowing;
	bool is_waiting;
	bool is_inside;
	struct delay delays[NR_DELAYS];
	__u64 fault_pc;
	bool fault_is_caught;
};

/**
 * struct placement - a module in an address space
 * @module: NULL if the file is none, or could not be read.
 * @code: its file, and the addresses around all of its code.
 * @bias: is added to the file's addresses.
 * @block: of its stubs, or 0.
 * @place: what they were made for.
 * @output: only while it is being patched.
 * @is_due: it has yet to be patched.
 */
struct placement {
	struct module *module;
	struct mapping code;
	__u64 bias;
	__u64 block;
	struct plan_place place;
	struct plan_output output;
	bool is_due;
};

/**
 * struct counter - a perf event that a task has opened for the agent
 * @owner: the task's index, or PROFILE_NONE once the event is to be closed.
 * @fd: in the process.
 * @id: of the event.
 * @page: where it is mapped, or 0.
 */
struct counter {
	__u32 owner;
	int fd;
	__u64 id;
	__u64 page;
};

/**
 * struct space - an address space, from an exec or a fork until its last task leaves it
 * @next: of all.
 * @hooks: its owner.
 * @tasks: those that use it.
 * @program: what it runs.
 * @is_due: it is to be hooked, and that has not been tried.
 * @is_fresh: it has run nothing since its exec, or had not when it became due.
 * @is_held: its tasks are paused, or on their way there.
 * @has_lent_task: one has been given to the user in the middle of the agent.
 * @is_vacated: its patches are out, and no task will run the agent again.
 * @knows_fibres: @fibres has all that matter until it next runs.
 * @memory: its descriptor, or -1.
 * @maps: as last read.
 * @ledger: NULL unless it is hooked.
 * @ledger_address: in the process.
 * @ledger_room: how much is mapped there.
 * @arenas: that its hooks use.
 * @placements: of the modules that are chosen, and of the loader.
 * @counters: that are open in it.
 * @fibres: signal frames anywhere in its memory. Some may be left over.
 */
struct space {
	struct space *next;
	struct hooks *hooks;
	struct task *tasks;
	struct program program;
	bool is_due;
	bool is_fresh;
	bool is_held;
	bool has_lent_task;
	bool is_vacated;
	bool knows_fibres;
	int memory;
	struct maps maps;
	struct ledger *ledger;
	__u64 ledger_address;
	__u64 ledger_room;
	struct arena *arenas;
	struct placement *placements;
	struct counter *counters;
	struct signal_frame *fibres;
	size_t nr_arenas, nr_placements, nr_counters, nr_fibres;
};

/**
 * struct hooks
 * @options: the user's.
 * @profile: being filled.
 * @modules: all that were read.
 * @spaces: all that are followed.
 * @strays: tasks in no space: those that have stopped before their parents told of them, and those
 *	that could not be detached yet.
 * @command: xpmu's own child, whose end is not to be waited for; or 0.
 * @command_has_ended: that has been seen.
 * @has_hooked_command: its own process has had hooks.
 * @has_lent_task: some space has.
 * @saw_job_stop: a signal has stopped a task since the last update.
 * @poll_fd: is readable with either of the next two.
 * @signal_fd: tells of SIGCHLD.
 * @event_fd: tells of AGENT_WAIT.
 * @notices: that have been given.
 * @nr_notices: how many.
 * @error: the first that the user has yet to be told of.
 * @message: of that.
 */
struct hooks {
	const struct hooks_options *options;
	struct profile *profile;
	struct modules modules;
	struct space *spaces;
	struct task *strays;
	pid_t command;
	bool command_has_ended;
	bool has_hooked_command;
	bool has_lent_task;
	bool saw_job_stop;
	int poll_fd;
	int signal_fd;
	int event_fd;
	char **notices;
	size_t nr_notices;
	int error;
	char message[2 * XPMU_TEXT_SIZE];
};

#define for_each_task(task, space) for ((task) = (space)->tasks; (task); (task) = (task)->next)

/* attach.c */

int attach_process(struct hooks *hooks, pid_t pid);

/* Seizes one thread, and gives the cause if that fails. */
int attach_thread(struct space *space, pid_t pid, pid_t tid, enum program_role role);

/* hooks.c */

/* Tells the user of "@subject @outcome: " and the last error's message, unless that is -ESRCH. */
void hooks_notify(struct hooks *hooks, int error, const char *subject, const char *outcome);

/* Keeps an error that must end the capture. */
void hooks_fail(struct hooks *hooks, int error);

/* tasks.c */

struct task *task_create(pid_t tid);
struct task *task_find(const struct hooks *hooks, pid_t tid);
void task_join(struct task *task, struct space *space);

/* Takes it out of its space, and frees it. */
void task_forget(struct hooks *hooks, struct task *task);

/* Detaches and forgets it. One that is not stopped, having been killed, stays among the strays. */
void task_let_go(struct hooks *hooks, struct task *task);

/* Enters a paused task in the profile and the ledger. @twin is as in &struct ledger_thread. */
int task_start_counting(struct task *task, __u32 twin, bool with_counters);
void task_stop_counting(struct task *task);

/* Takes the name and the affinity that it has now. */
void task_describe(const struct task *task);

/* Takes the time for which it has been stopped so far out of its functions. */
void task_excuse(struct task *task);

/* Lets it go on, or pause if its space is held. */
void task_resume(struct task *task);

/* events.c */

/* Deals with one report, and returns true; or returns false if there is none. */
bool events_take_one(struct hooks *hooks);

/* Lets go of children whose parents were killed before they could tell of them, if any. */
bool events_release_orphans(struct hooks *hooks);

/* space.c */

struct space *space_create(struct hooks *hooks);

/* Collects its ledger, and forgets its tasks. */
void space_destroy(struct space *space);

const char *space_name(const struct space *space);
int space_open_memory(struct space *space);
int space_read_maps(struct space *space);

/* Pauses all its tasks. Some may end or be born meanwhile. Either way, space_resume() follows. */
int space_hold(struct space *space);
void space_resume(struct space *space);

/*
 * Lets tasks of a held space run until none is where @test holds, as stack_is_at() has it. Returns 1
 * if that came about, or 0 if it takes too long.
 */
int space_vacate(struct space *space, bool (*test)(__u64 pc, const void *data), const void *data);
bool space_is_vacant(struct space *space, bool (*test)(__u64 pc, const void *data),
		     const void *data);

/* Tests for those two, whose @data is the space. */
bool space_has_arena_at(__u64 pc, const void *space);
bool space_has_agent_at(__u64 pc, const void *space);

/* For a held space whose maps are fresh. */
int space_move_tasks(struct space *space, const struct plan_move *moves, size_t count);

/* Calls remote_begin() for a paused task. */
int space_begin_remote(struct space *space, struct task *task, struct remote *remote);

/* placements.c */

/* Looks at the maps as last read, and plans what is new. Returns 1 if something is due. */
int placements_survey(struct space *space);

/* Gives the module of the executable. */
int placements_get_executable(struct space *space, struct module **module);

/*
 * The steps that hook what is due in a held space. The second, which tells the ledger of the calls
 * under way, is optional. The user is told of failures.
 */
void placements_write_stubs(struct space *space);
void placements_seed(struct space *space);
void placements_patch(struct space *space);

/* Takes out of a held space the patches of all its arenas, whoever made them. */
int placements_revert(struct space *space);

/* Takes out those of one function. */
int placements_revert_function(struct space *space, const struct placement *placement,
			       __u32 function);

/* fibres.c */

/* Whether a signal handler of its may have switched away from some. */
bool fibres_may_exist(const struct space *space);

/* As stack_move() and stack_is_at(), for a held space whose maps are fresh. */
int fibres_move(struct space *space, const struct plan_move *moves, size_t count);
bool fibres_may_be_at(struct space *space, bool (*test)(__u64 pc, const void *data),
		      const void *data);

/* Whenever any of its tasks runs. */
void fibres_forget(struct space *space);

/* delays.c */

/* For a task that has stopped for a signal. Returns whether it has been let go on without it. */
bool delays_put_off(struct task *task);

/* faults.c */

/* Keeps back the signal that a task has stopped for, if that is a fault in a stub. */
void faults_intercept(struct task *task);

/* Has such tasks fault in the program's own code instead. Returns whether it has held the space. */
bool faults_serve(struct space *space);

/* agent.c */

/* What is slow, and needs no ptrace. It fails for a program that must not be hooked. */
int agent_prepare(struct space *space, pid_t tid);

/* Hooks a prepared space. space_resume() follows. */
int agent_install(struct space *space);

/* Gives the paused child of a fork hooks of its own. */
int agent_inherit(struct task *child, const struct task *parent);

/* Takes the hooks out of a space, and lets go of its tasks. */
int agent_remove(struct space *space);

/* ledgers.c */

/* For a space whose tasks are paused. @parent has just forked it, or is NULL. */
int ledgers_create(struct space *space, const struct task *parent);

/* Has a paused task map more of it, if that is wanted. */
void ledgers_widen(struct task *task);

/* The same for a space that runs. Returns whether it has held that. */
bool ledgers_serve(struct space *space);

/* leftovers.c */

/* Finds the arenas that the space has, though this xpmu did not put them there. */
int leftovers_find_arenas(struct space *space);

/* Unpatches a held space. It keeps the arenas and the ledger, but any that a task will not leave. */
int leftovers_take_over(struct space *space);

/* waiters.c */

/* Serves a task at AGENT_WAIT, and returns whether there was one. */
bool waiters_serve(struct space *space);

/* counters.c */

/* Has a paused task open its counters. A failure goes into the profile. */
void counters_open(struct task *task, struct ledger_thread *thread);

/* Has the child of a fork map empty pages where its parent has those of its counters. */
void counters_stand_in(struct remote *child, const struct task *parent);

/* Has a paused task close those that have no owner. */
void counters_close_unowned(struct task *task);

#endif
