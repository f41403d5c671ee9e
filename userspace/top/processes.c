// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <sys/param.h>

#include "driver/model/policy.h"
#include "processes.h"
#include "text.h"
#include "userspace/lib/error.h"

/* A client's totals at the last update. */
struct mark {
	__u64 id;
	__u64 busy_ns[XPMU_FDINFO_MAX_NAMES];
};

/* @marks is ordered by id, as the clients are. */
struct top_gpu {
	struct xpmu_clients clients;
	struct mark *marks;
	size_t nr_marks;
};

int top_processes_open(struct top_processes *processes, const struct xpmu_session_options *session)
{
	struct xpmu_target target = { session->pid, session->flags };
	struct xpmu_gpu *gpus;
	int count = xpmu_gpu_list(&gpus);

	*processes = (struct top_processes){};
	if (count < 0)
		return xpmu_fail(count, "cannot list the GPUs: %s", strerror(-count));
	processes->search = xpmu_holders_new(gpus, count);
	processes->gpus = calloc(count + 1, sizeof(*processes->gpus));
	for (int i = 0; processes->search && processes->gpus && i < count; i++) {
		struct xpmu_identity id = gpus[i].id;

		snprintf(id.provider, sizeof(id.provider), "fdinfo");
		if (xpmu_policy_state(session->mode, xpmu_allowlist_find(&id)) == XPMU_STATE_IDLE)
			xpmu_clients_init(&processes->gpus[processes->nr_gpus++].clients,
					  processes->search, &gpus[i], i, &target);
	}
	free(gpus);
	if (!processes->search || !processes->gpus)
		return xpmu_no_memory();
	return top_processes_update(processes);
}

void top_processes_close(struct top_processes *processes)
{
	for (size_t i = 0; i < processes->nr_gpus; i++) {
		xpmu_clients_reset(&processes->gpus[i].clients);
		free(processes->gpus[i].marks);
	}
	xpmu_holders_put(processes->search);
	free(processes->gpus);
	free(processes->rows);
}

static int compare_ids(const void *id, const void *mark)
{
	__u64 left = *(const __u64 *)id, right = ((const struct mark *)mark)->id;

	return (left > right) - (left < right);
}

static int compare_owners(const void *a, const void *b)
{
	const struct top_process *left = a, *right = b;

	return left->pid - right->pid ?:
					strcmp(left->clients->gpu.id.gpu, right->clients->gpu.id.gpu);
}

static void describe_client(struct top_process *row, const struct top_gpu *gpu,
			    const struct xpmu_client *client)
{
	const struct mark *mark = gpu->nr_marks ? bsearch(&client->id, gpu->marks, gpu->nr_marks,
							  sizeof(*mark), compare_ids) :
						  NULL;

	row->pid = client->pid;
	row->clients = &gpu->clients;
	memcpy(row->command, client->command, sizeof(row->command));
	top_make_printable(row->command);
	for (size_t i = 0; i < XPMU_FDINFO_MAX_NAMES; i++) {
		row->busy_ns[i] = client->use.busy_ns[i] - (mark ? mark->busy_ns[i] : 0);
		row->bytes += client->use.bytes[i];
	}
}

/* Appends a row for each open client. */
static int take_clients(struct top_gpu *gpu, struct top_process *rows, size_t *count)
{
	const struct xpmu_clients *clients = &gpu->clients;
	struct mark *marks = calloc(clients->count + 1, sizeof(*marks));

	if (!marks)
		return xpmu_no_memory();
	for (size_t i = 0; i < clients->count; i++) {
		const struct xpmu_client *client = clients->clients[i];

		if (!client->absences)
			describe_client(&rows[(*count)++], gpu, client);
		marks[i].id = client->id;
		memcpy(marks[i].busy_ns, client->use.busy_ns, sizeof(marks[i].busy_ns));
	}
	free(gpu->marks);
	gpu->marks = marks;
	gpu->nr_marks = clients->count;
	return 0;
}

/* Sums each process's clients, and returns how many rows are left. */
static size_t merge_clients(struct top_process *rows, size_t count)
{
	size_t kept = 0;

	qsort(rows, count, sizeof(*rows), compare_owners);
	for (size_t i = 0; i < count; i++) {
		if (!kept || compare_owners(&rows[kept - 1], &rows[i])) {
			rows[kept++] = rows[i];
			continue;
		}
		rows[kept - 1].bytes += rows[i].bytes;
		for (size_t engine = 0; engine < XPMU_FDINFO_MAX_NAMES; engine++)
			rows[kept - 1].busy_ns[engine] += rows[i].busy_ns[engine];
	}
	return kept;
}

static enum xpmu_status status_of(const struct xpmu_clients *clients, bool is_shown)
{
	if (clients->is_asleep)
		return XPMU_STATUS_ASLEEP;
	return is_shown ? XPMU_STATUS_EXACT : XPMU_STATUS_UNSUPPORTED;
}

static void finish_row(struct top_process *row, __u64 span_ns)
{
	const struct xpmu_clients *clients = row->clients;
	__u64 most_ns = 0;

	row->engine = "";
	for (size_t i = 0; i < clients->engines.count; i++) {
		if (row->busy_ns[i] > most_ns) {
			most_ns = row->busy_ns[i];
			row->engine = clients->engines.names[i];
		}
	}
	row->busy_status =
		status_of(clients,
			  clients->shown_engines || xpmu_fdinfo_driver(&clients->gpu)->omits_idle);
	row->bytes_status = status_of(clients, clients->shown_regions);
	row->busy = row->busy_status ? NAN : 100.0 * MIN(most_ns, span_ns) / span_ns;
	if (row->bytes_status)
		row->bytes = NAN;
	/* A driver adds a long job's time at its end, and a new client may bring older work. */
	if (!row->busy_status && most_ns > span_ns + span_ns / 20)
		row->busy_status = XPMU_STATUS_ESTIMATED;
}

static const char *gap_of(const struct xpmu_clients *clients)
{
	if (clients->has_evidence && !clients->has_stats)
		return "a GPU's driver gives no figures for processes";
	return clients->is_partial ?
		       "some processes are hidden: run as root, outside any container" :
		       NULL;
}

static void adopt_rows(struct top_processes *processes, struct top_process *rows, size_t count)
{
	__u64 now_ns = xpmu_clock_ns();

	if (processes->count)
		qsort(processes->rows, processes->count, sizeof(*rows), compare_owners);
	for (struct top_process *row = rows; row < rows + count; row++) {
		const struct top_process *old =
			processes->count ? bsearch(row, processes->rows, processes->count,
						   sizeof(*rows), compare_owners) :
					   NULL;

		finish_row(row, now_ns - processes->time_ns);
		if (old)
			row->history = old->history;
		if (processes->time_ns)
			top_history_add(&row->history, row->busy);
	}
	free(processes->rows);
	processes->rows = rows;
	processes->count = count;
	processes->time_ns = now_ns;
}

int top_processes_update(struct top_processes *processes)
{
	struct top_process *rows;
	size_t room = 1, count = 0;
	int error = 0;

	processes->gap = NULL;
	for (size_t i = 0; i < processes->nr_gpus; i++) {
		struct xpmu_clients *clients = &processes->gpus[i].clients;

		error = xpmu_clients_update(clients);
		if (error)
			return xpmu_fail(error, "cannot search /proc: %s", strerror(-error));
		room += clients->count;
		processes->gap = processes->gap ?: gap_of(clients);
	}
	rows = calloc(room, sizeof(*rows));
	if (!rows)
		return xpmu_no_memory();
	for (size_t i = 0; !error && i < processes->nr_gpus; i++)
		error = take_clients(&processes->gpus[i], rows, &count);
	adopt_rows(processes, rows, merge_clients(rows, count));
	return error;
}

/* The largest first, and a missing value last. */
static int compare_amounts(double left, double right)
{
	return !!isnan(left) - !!isnan(right) ?: (left < right) - (left > right);
}

struct sorting {
	enum top_order order;
	bool reversed;
};

static int compare_rows(const void *a, const void *b, void *argument)
{
	const struct top_process *left = a, *right = b;
	const struct sorting *sorting = argument;
	int result = 0;

	if (sorting->order == TOP_BY_BUSY)
		result = compare_amounts(left->busy, right->busy);
	if (!result && sorting->order <= TOP_BY_MEMORY)
		result = compare_amounts(left->bytes, right->bytes);
	if (sorting->order == TOP_BY_COMMAND)
		result = strcasecmp(left->command, right->command);
	result = result ?: compare_owners(left, right);
	return sorting->reversed ? -result : result;
}

void top_processes_sort(struct top_processes *processes, enum top_order order, bool reversed)
{
	qsort_r(processes->rows, processes->count, sizeof(*processes->rows), compare_rows,
		&(struct sorting){ order, reversed });
}
