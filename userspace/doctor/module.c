// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether the kernel module is usable, and if not, the first thing in the way. */
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "doctor.h"
#include "userspace/lib/module.h"
#include "userspace/lib/sysfs.h"

#define OLDEST_KERNEL "6.1"
#define EFI_VARIABLES "/sys/firmware/efi/efivars"
#define SECURE_BOOT "SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define DKMS_TREE "/var/lib/dkms/xpmu"
#define DKMS_KEY "/var/lib/dkms/mok.pub"
#define UBUNTU_DKMS_KEY "/var/lib/shim-signed/mok/MOK.der"

bool doctor_in_container(void)
{
	return !access("/.dockerenv", F_OK) || !access("/run/.containerenv", F_OK) ||
	       !access("/run/systemd/container", F_OK);
}

static bool file_says(const char *dir, const char *name, const char *text)
{
	char line[128];

	xpmu_sysfs_read_line(dir, name, line, sizeof(line));
	return strstr(line, text);
}

/* The file starts with four bytes of attributes, and cannot seek past them. */
static bool has_secure_boot(void)
{
	char bytes[5];

	return xpmu_sysfs_read(EFI_VARIABLES, SECURE_BOOT, bytes, sizeof(bytes)) == sizeof(bytes) &&
	       bytes[4] == 1;
}

/* Why the kernel loads only signed modules, or NULL. */
static const char *signature_rule(void)
{
	if (file_says("/sys/module/module/parameters", "sig_enforce", "Y"))
		return "module.sig_enforce";
	if (file_says("/sys/kernel/security", "lockdown", "[integrity]") ||
	    file_says("/sys/kernel/security", "lockdown", "[confidentiality]"))
		return "kernel lockdown";
	return NULL;
}

/* Finds the module among those of @release, which may be a glob. */
static bool find_installed(const char *release, char *path)
{
	glob_t found;
	bool exists;

	snprintf(path, PATH_MAX, "/lib/modules/%s/{updates/dkms,updates,extra}/xpmu.ko*", release);
	exists = !glob(path, GLOB_BRACE, NULL, &found);
	snprintf(path, PATH_MAX, "%s", exists ? found.gl_pathv[0] : "");
	globfree(&found);
	return exists;
}

static void check_installed(struct doctor *doctor, const char *release, char *path)
{
	char other[PATH_MAX];
	bool has_headers;

	if (find_installed(release, path)) {
		doctor_find(doctor, DOCTOR_PROBLEM, "module",
			    "installed but not loaded; run `sudo modprobe xpmu`");
		return;
	}
	snprintf(other, sizeof(other), "/lib/modules/%s/build/Makefile", release);
	has_headers = !access(other, F_OK);
	doctor_find(doctor, DOCTOR_PROBLEM, "module", "not loaded, and %s %s; %s%s%s%s",
		    find_installed("*", other) ? "built only for other kernels than" :
						 "not installed for kernel",
		    release, has_headers ? "" : "install linux-headers-",
		    has_headers ? "" : release, has_headers ? "" : ", and then ",
		    access(DKMS_TREE, F_OK) ? "install the package xpmu-dkms, or install dkms and "
					      "run `sudo make install` in xpmu's source" :
					      "run `sudo dkms autoinstall`");
}

static void check_signature(struct doctor *doctor, const char *path)
{
	const char *rule = signature_rule();
	bool secure_boot = has_secure_boot();

	if (!rule)
		return;
	/* The kernel takes enrolled keys from the firmware only under Secure Boot. */
	doctor_find(doctor, DOCTOR_PROBLEM, "signature",
		    "%s admits only modules signed with a trusted key; %senrol DKMS's key with "
		    "`sudo mokutil --import %s`, reboot and confirm it%s",
		    secure_boot ? "Secure Boot" : rule,
		    strstr(path, "/dkms/") ? "" : "install it through DKMS, which signs it, then ",
		    access(UBUNTU_DKMS_KEY, F_OK) ? DKMS_KEY : UBUNTU_DKMS_KEY,
		    secure_boot ?
			    "" :
			    ". An enrolled key counts only with Secure Boot on; else use a key "
			    "built into the kernel, or boot without the setting");
}

static void check_absent(struct doctor *doctor)
{
	struct utsname kernel;
	char path[PATH_MAX];

	uname(&kernel);
	if (strverscmp(kernel.release, OLDEST_KERNEL) < 0) {
		doctor_find(doctor, DOCTOR_PROBLEM, "module",
			    "it needs Linux " OLDEST_KERNEL " or later, and this is %s",
			    kernel.release);
	} else if (access("/proc/modules", F_OK)) {
		doctor_find(doctor, DOCTOR_PROBLEM, "module",
			    "this kernel cannot load modules; use one built with CONFIG_MODULES");
	} else if (file_says("/proc/sys/kernel", "modules_disabled", "1")) {
		doctor_find(doctor, DOCTOR_PROBLEM, "module",
			    "kernel.modules_disabled is 1 until the next boot; name xpmu in "
			    "/etc/modules-load.d/ and reboot");
	} else if (doctor_in_container()) {
		doctor_find(doctor, DOCTOR_PROBLEM, "module",
			    "not loaded; run `sudo modprobe xpmu` on the host, and start the "
			    "container with --device " XPMU_DEVICE_NODE " --cap-add PERFMON");
	} else {
		check_installed(doctor, kernel.release, path);
		check_signature(doctor, path);
	}
	doctor_find(doctor, DOCTOR_NOTE, "module",
		    "without it, CPU counters and user providers run in process; the drm counters "
		    "and the events for perf need it");
}

static void check_loaded(struct doctor *doctor)
{
	char reason[XPMU_TEXT_SIZE];
	struct xpmu_info info;
	int fd = xpmu_module_open(&info, reason);

	doctor_find(doctor, DOCTOR_OK, "module", "loaded");
	if (fd < 0) {
		doctor_find(doctor, DOCTOR_PROBLEM, "access", "%s", reason);
	} else {
		close(fd);
		doctor_find(doctor, DOCTOR_OK, "access", "you can read the module's %s",
			    info.flags & XPMU_INFO_MAY_COUNT_CPU ?
				    "GPU and CPU counters" :
				    "GPU counters, through its group");
		if (info.abi_version < XPMU_ABI_VERSION)
			doctor_find(
				doctor, DOCTOR_PROBLEM, "version",
				"the module has ABI %u and this program %u; load the new module",
				info.abi_version, XPMU_ABI_VERSION);
	}
	if (file_says(XPMU_MODULE_DIR, "parameters/mode", "off"))
		doctor_find(doctor, DOCTOR_PROBLEM, "mode",
			    "the module is switched off; write `default` to " XPMU_MODULE_DIR
			    "/parameters/mode");
}

void doctor_check_module(struct doctor *doctor)
{
	if (access(XPMU_MODULE_DIR, F_OK))
		check_absent(doctor);
	else
		check_loaded(doctor);
}
