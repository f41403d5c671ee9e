// SPDX-License-Identifier: GPL-2.0-or-later
#include <semaphore.h>
#include <stdlib.h>

#include "feed.h"
#include "scanner.h"
#include "userspace/lib/error.h"
#include "userspace/lib/thread.h"
#include "userspace/lib/note.h"

/**
 * struct scanner
 * @service: the daemon.
 * @provider: whose devices it looks for.
 * @requests: for searches.
 * @notes: of the last search, which are not logged again. The thread's own.
 * @nr_notes: how many.
 * @lock: guards the rest. It is never held during a call to the provider.
 * @cancelled: the daemon is leaving.
 * @feeds: lost ones too, until the next search.
 * @nr_feeds: how many.
 */
struct scanner {
	const struct service *service;
	const struct xpmu_provider *provider;
	sem_t requests;
	struct xpmu_note *notes;
	size_t nr_notes;
	pthread_mutex_t lock;
	bool cancelled;
	struct feed **feeds;
	size_t nr_feeds;
};

static bool was_noted(const struct scanner *scanner, const struct xpmu_note *note)
{
	for (size_t i = 0; i < scanner->nr_notes; i++) {
		if (!strcmp(scanner->notes[i].gpu, note->gpu) &&
		    !strcmp(scanner->notes[i].cause, note->cause))
			return true;
	}
	return false;
}

static void take_notes(struct scanner *scanner, struct xpmu_discovery *found)
{
	for (size_t i = 0; i < found->nr_notes; i++) {
		const struct xpmu_note *note = &found->notes[i];

		if (!was_noted(scanner, note))
			scanner->service->options.log("%s: %s", note->provider,
						      xpmu_note_text(note));
	}
	free(scanner->notes);
	scanner->notes = found->notes;
	scanner->nr_notes = found->nr_notes;
	found->notes = NULL;
	found->nr_notes = 0;
}

/* Returns the index of the feed's device, or the number of devices. */
static size_t find_device(const struct xpmu_discovery *found, const struct feed *feed)
{
	size_t i = 0;

	while (i < found->nr_devices && !feed_serves(feed, &found->devices[i]))
		i++;
	return i;
}

static void finish_feeds(struct scanner *scanner, size_t nr_kept, __u64 deadline_ns)
{
	for (size_t i = nr_kept; i < scanner->nr_feeds; i++)
		feed_finish(scanner->feeds[i], deadline_ns);
	scanner->nr_feeds = nr_kept;
}

enum history {
	DEVICE_NEW,
	DEVICE_FED,
	DEVICE_WAS_LOST
};

static void end_obsolete_feeds(struct scanner *scanner, const struct xpmu_discovery *found,
			       enum history *histories)
{
	size_t nr_kept = 0;

	for (size_t i = 0; i < scanner->nr_feeds; i++) {
		struct feed *feed = scanner->feeds[i];
		size_t index = find_device(found, feed);

		histories[index] = feed_is_lost(feed) ? DEVICE_WAS_LOST : DEVICE_FED;
		if (index < found->nr_devices && histories[index] == DEVICE_FED) {
			scanner->feeds[i] = scanner->feeds[nr_kept];
			scanner->feeds[nr_kept++] = feed;
		} else {
			feed_cancel(feed);
		}
	}
	finish_feeds(scanner, nr_kept, xpmu_clock_ns() + DAEMON_STOP_NS);
}

static int update_feeds(struct scanner *scanner, struct xpmu_discovery *found)
{
	size_t room = scanner->nr_feeds + found->nr_devices + 1;
	struct feed **feeds = reallocarray(scanner->feeds, room, sizeof(struct feed *));
	enum history histories[found->nr_devices + 1];

	if (!feeds)
		return xpmu_no_memory();
	scanner->feeds = feeds;
	memset(histories, 0, sizeof(histories));
	end_obsolete_feeds(scanner, found, histories);
	for (size_t i = 0; i < found->nr_devices; i++) {
		struct feed *feed;

		if (histories[i] == DEVICE_FED)
			continue;
		feed = feed_start(scanner->service, &found->devices[i],
				  histories[i] == DEVICE_WAS_LOST);
		if (feed)
			feeds[scanner->nr_feeds++] = feed;
	}
	return 0;
}

static int search(struct scanner *scanner)
{
	__u64 start_ns = xpmu_clock_ns();
	struct xpmu_discovery *found;
	bool hung;
	int error;

	error = xpmu_discover(&scanner->provider, 1, &scanner->service->options.discovery, &found);
	if (error)
		return error;
	/* A search that was given up says nothing about the devices that are being fed. */
	hung = !found->nr_devices && xpmu_clock_ns() - start_ns >= XPMU_DISCOVERY_NS;
	take_notes(scanner, found);
	pthread_mutex_lock(&scanner->lock);
	if (!scanner->cancelled && !hung)
		error = update_feeds(scanner, found);
	pthread_mutex_unlock(&scanner->lock);
	xpmu_discovery_free(found);
	return error;
}

static void *scan(void *argument)
{
	struct scanner *scanner = argument;

	pthread_setname_np(pthread_self(), "xpmu-scan");
	for (;;) {
		if (search(scanner))
			scanner->service->options.log("%s: cannot look for devices: %s",
						      scanner->provider->name, xpmu_error());
		while (sem_wait(&scanner->requests))
			;
		/* One search serves all the requests made before it. */
		while (!sem_trywait(&scanner->requests))
			;
	}
	return NULL;
}

int scanner_start(const struct service *service, const struct xpmu_provider *provider,
		  struct scanner **started)
{
	struct scanner *scanner = calloc(1, sizeof(*scanner));
	int error;

	if (!scanner)
		return xpmu_no_memory();
	scanner->service = service;
	scanner->provider = provider;
	sem_init(&scanner->requests, 0, 0);
	pthread_mutex_init(&scanner->lock, NULL);
	error = xpmu_thread_start(NULL, scan, scanner);
	if (error)
		free(scanner);
	else
		*started = scanner;
	return error;
}

void scanner_search(struct scanner *scanner)
{
	sem_post(&scanner->requests);
}

void scanner_cancel(struct scanner *scanner)
{
	pthread_mutex_lock(&scanner->lock);
	scanner->cancelled = true;
	for (size_t i = 0; i < scanner->nr_feeds; i++)
		feed_cancel(scanner->feeds[i]);
	pthread_mutex_unlock(&scanner->lock);
}

void scanner_finish(struct scanner *scanner, __u64 deadline_ns)
{
	pthread_mutex_lock(&scanner->lock);
	finish_feeds(scanner, 0, deadline_ns);
	pthread_mutex_unlock(&scanner->lock);
}
