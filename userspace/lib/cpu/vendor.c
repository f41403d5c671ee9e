// SPDX-License-Identifier: LGPL-2.1-or-later
/* libpfm4 holds megabytes of tables, so it is loaded only for a name that nothing else knows. */
#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>

#include "vendor.h"

#define LOAD(library, function) (pfm.function = dlsym(library, "pfm_" #function))

/* libpfm4 is not thread-safe. The lock also guards these pointers. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
	__typeof__(&pfm_initialize) initialize;
	__typeof__(&pfm_get_os_event_encoding) get_os_event_encoding;
	__typeof__(&pfm_get_event_info) get_event_info;
	__typeof__(&pfm_strerror) strerror;
	bool ready;
} pfm;

static bool load(void)
{
	void *library;

	if (pfm.ready)
		return true;
	library = dlopen("libpfm.so.4", RTLD_NOW | RTLD_LOCAL);
	if (!library)
		return false;
	pfm.ready = LOAD(library, initialize) && LOAD(library, get_os_event_encoding) &&
		    LOAD(library, get_event_info) && LOAD(library, strerror) &&
		    pfm.initialize() == PFM_SUCCESS;
	if (!pfm.ready)
		dlclose(library);
	return pfm.ready;
}

static void describe(int index, char *description)
{
	pfm_event_info_t info = { .size = sizeof(info) };

	if (pfm.get_event_info(index, PFM_OS_PERF_EVENT, &info) == PFM_SUCCESS && info.desc)
		snprintf(description, XPMU_TEXT_SIZE, "%.*s", (int)strcspn(info.desc, "\t\n"),
			 info.desc);
}

static int encode(const char *name, struct xpmu_perf_part *part, unsigned int *exclude,
		  char *description, char *reason)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t arg = { .attr = &attr, .size = sizeof(arg) };
	int result;

	if (!load()) {
		snprintf(
			reason, XPMU_TEXT_SIZE,
			"no CPU counter is called '%s'; for a vendor's event names, install libpfm4",
			name);
		return -ENOENT;
	}
	/* libpfm4 would encode the first of a list and ignore the rest. */
	result = strchr(name, ',') ? PFM_ERR_NOTFOUND :
				     pfm.get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3,
							       PFM_OS_PERF_EVENT, &arg);
	/* Without perf events it supports no name at all, and this one may be a GPU counter's. */
	if (result == PFM_ERR_NOTFOUND || result == PFM_ERR_NOTSUPP) {
		snprintf(reason, XPMU_TEXT_SIZE, "no CPU counter is called '%s'", name);
		return -ENOENT;
	}
	if (result != PFM_SUCCESS) {
		snprintf(reason, XPMU_TEXT_SIZE, "libpfm4 refuses '%s': %s", name,
			 pfm.strerror(result));
		return -EINVAL;
	}
	*part = (struct xpmu_perf_part){ attr.type, attr.config, attr.config1, attr.config2 };
	*exclude = (attr.exclude_user ? XPMU_EXCLUDE_USER : 0) |
		   (attr.exclude_kernel ? XPMU_EXCLUDE_KERNEL : 0);
	describe(arg.idx, description);
	return 0;
}

int xpmu_vendor_encode(const char *name, struct xpmu_perf_part *part, unsigned int *exclude,
		       char *description, char *reason)
{
	int err;

	pthread_mutex_lock(&lock);
	err = encode(name, part, exclude, description, reason);
	pthread_mutex_unlock(&lock);
	return err;
}
