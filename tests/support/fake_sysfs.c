// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "fake_sysfs.h"

/* Not Check's assertions, since benchmarks use this too. */
#define must(call)                                      \
	do {                                            \
		if ((call) < 0)                         \
			err(EXIT_FAILURE, "%s", #call); \
	} while (0)

static int set_control(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int result = fd < 0 ? -1 : write(fd, text, strlen(text));

	if (fd >= 0)
		close(fd);
	return result < 0 ? -1 : 0;
}

static int become_root_inside(void)
{
	char user[32], group[32];

	snprintf(user, sizeof(user), "0 %u 1", geteuid());
	snprintf(group, sizeof(group), "0 %u 1", getegid());
	return unshare(CLONE_NEWUSER | CLONE_NEWNS) || set_control("/proc/self/uid_map", user) ||
	       set_control("/proc/self/setgroups", "deny") ||
	       set_control("/proc/self/gid_map", group);
}

int fake_folder_try(const char *dir)
{
	if ((unshare(CLONE_NEWNS) && become_root_inside()) ||
	    mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL))
		return errno;
	return mount("fake", dir, "tmpfs", 0, NULL) ? errno : 0;
}

int fake_machine_try(void)
{
	if (fake_folder_try("/sys") || mount("dev", "/dev", "tmpfs", 0, NULL) ||
	    mkdir("/dev/pts", 0755))
		return errno;
	return mount("pts", "/dev/pts", "devpts", 0, "newinstance,ptmxmode=0600") ? errno : 0;
}

void fake_machine_enter(void)
{
	int error = fake_machine_try();

	if (error)
		test_skip("cannot make a mount namespace: %s", strerror(error));
}

static void prepare(char path[PATH_MAX], const char *dir, const char *name)
{
	snprintf(path, PATH_MAX, "%s/%s", dir, name);
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
}

/* A provider's thread may read at any moment, and must see the old file or the new. */
void fake_write(const char *dir, const char *name, const void *data, size_t size)
{
	char path[PATH_MAX], draft[PATH_MAX + 8];
	int fd;

	prepare(path, dir, name);
	snprintf(draft, sizeof(draft), "%s~", path);
	fd = open(draft, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
	must(fd);
	must(write(fd, data, size));
	close(fd);
	must(rename(draft, path));
}

void fake_printf(const char *dir, const char *name, const char *format, ...)
{
	char text[4096];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fake_write(dir, name, text, strlen(text));
}

void fake_link(const char *dir, const char *name, const char *target)
{
	char path[PATH_MAX];

	prepare(path, dir, name);
	unlink(path);
	must(symlink(target, path));
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
			int type __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
	return remove(path);
}

void fake_remove(const char *dir, const char *name)
{
	char path[PATH_MAX];

	prepare(path, dir, name);
	must(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
}

struct fake_card fake_device_add(const char *name, const char *driver, const char *model)
{
	bool is_pci = strchr(model, ':');
	struct fake_card card = {};
	char dir[PATH_MAX];

	snprintf(card.dir, sizeof(card.dir), "/sys/devices/%s/%s",
		 is_pci ? "pci0000:00" : "platform", name);
	if (is_pci) {
		fake_printf(card.dir, "vendor", "0x%.4s\n", model);
		fake_printf(card.dir, "device", "0x%s\n", strchr(model, ':') + 1);
	} else {
		fake_write(card.dir, "of_node/compatible", dir,
			   snprintf(dir, sizeof(dir), "%s%cgeneric", model, 0) + 1);
	}
	snprintf(dir, sizeof(dir), "/sys/bus/%s/drivers/%s", is_pci ? "pci" : "platform", driver);
	fake_link(dir, name, card.dir);
	fake_link(card.dir, "driver", dir);
	return card;
}

static void add_node(const struct fake_card *card, const char *name, char terminal[32])
{
	int master = open("/dev/pts/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC);
	char dir[PATH_MAX];
	struct stat node;

	must(master);
	must(unlockpt(master));
	must(-ptsname_r(master, terminal, 32));
	must(stat(terminal, &node));
	snprintf(dir, sizeof(dir), "%s/drm/%s", card->dir, name);
	fake_printf(dir, "dev", "%u:%u\n", major(node.st_rdev), minor(node.st_rdev));
	fake_link(dir, "device", card->dir);
	fake_link("/sys/class/drm", name, dir);
	fake_link("/dev/dri", name, terminal);
}

struct fake_card fake_card_add(const char *name, const char *driver, const char *model)
{
	struct fake_card card = fake_device_add(name, driver, model);
	static int count;
	char node[32];

	snprintf(node, sizeof(node), "card%d", count);
	add_node(&card, node, card.node);
	snprintf(node, sizeof(node), "renderD%d", 128 + count++);
	add_node(&card, node, card.node);
	return card;
}

void fake_card_set_status(const struct fake_card *card, const char *runtime_status)
{
	fake_printf(card->dir, "power/runtime_status", "%s\n", runtime_status);
}

int fake_watch(const char *path)
{
	int watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

	must(inotify_add_watch(watch, path, IN_OPEN));
	return watch;
}

bool fake_was_opened(int watch)
{
	struct inotify_event event;
	bool was_opened = false;

	while (read(watch, &event, sizeof(event)) > 0)
		was_opened |= !!(event.mask & IN_OPEN);
	return was_opened;
}

struct xpmu_context *fake_machine_context(const struct xpmu_provider *provider)
{
	struct xpmu_context_options options = { sizeof(options), .flags = XPMU_CONTEXT_NO_MODULE };
	static const struct xpmu_provider *providers[2];
	struct xpmu_context *context;

	providers[0] = provider;
	must(xpmu_context_open(&options, &context));
	xpmu_context_set_providers(context, providers);
	return context;
}

const char *fake_counter_names(struct xpmu_context *context, size_t device)
{
	struct xpmu_device *found = xpmu_context_device(context, device);
	struct xpmu_counter *counter;
	static char names[4096];
	size_t length = 0;

	names[0] = '\0';
	for (size_t i = 0; (counter = xpmu_device_counter(found, i)); i++) {
		if (xpmu_counter_status(counter) != XPMU_STATUS_UNSUPPORTED)
			length += snprintf(names + length, sizeof(names) - length, "%s%s",
					   length ? " " : "", xpmu_counter_describe(counter)->name);
	}
	return names;
}
