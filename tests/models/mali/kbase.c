// SPDX-License-Identifier: GPL-2.0-or-later
/* kbase's device node, after mali_kbase_core_linux.c and mali_kbase_gpuprops.c. */
#include <sys/param.h>

#include "model.h"

static int handshake(struct model_file *file, bool is_csf, uint16_t *version)
{
	unsigned int major = model_get(file, "major"), minor = model_get(file, "minor");

	if (is_csf != (major == 1) || file->has_version)
		return -EPERM;
	version[1] = version[0] == major ? MIN(version[1], minor) : minor;
	version[0] = major;
	file->has_version = true;
	return 0;
}

static int get_properties(const struct model_file *file, const void *argument)
{
	const struct {
		uint32_t code, log2_size;
		uint64_t value;
	} properties[] = {
		{ 1, 2, model_get(file, "gpu_id") >> 16 },
		{ 2, 1, 1 },
		{ 14, 0, 18 },
		{ 15, 0, model_get(file, "l2_slices") },
		{ 25, 3, model_get(file, "cores") },
		{ 29, 2, model_get(file, "l2_features") },
		{ 55, 3, model_get(file, "gpu_id") },
		{ 62, 2, 1 },
		{ 64, 3, model_get(file, "cores") },
		{ 65, 3, 0 },
		{ 82, 0, 1 },
	};
	const uint32_t *fields = argument;
	unsigned char list[256];
	size_t length = 0;

	for (size_t i = 0; i < sizeof(properties) / sizeof(*properties); i++) {
		uint32_t key = properties[i].code << 2 | properties[i].log2_size;

		memcpy(list + length, &key, 4);
		memcpy(list + length + 4, &properties[i].value, 1 << properties[i].log2_size);
		length += 4 + (1 << properties[i].log2_size);
	}
	length = model_get(file, "properties_size") ?: length;
	if (fields[3] || (fields[2] && fields[2] < length))
		return -EINVAL;
	if (fields[2])
		memcpy(*(void *const *)argument, list, length);
	return length;
}

int model_kbase_ioctl(struct model_file *file, unsigned int request, void *argument)
{
	bool is_csf = model_get(file, "major") == 1;
	bool has_vinstr = model_get(file, "minor") < (is_csf ? 21 : 40);
	bool has_kinstr = model_get(file, "minor") >= (is_csf ? 10 : 34);

	/* Before r21, every call had another number. */
	if (model_get(file, "major") == 10)
		return -ENOTTY;
	if (request == 0xc0048000 || request == 0xc0048034)
		return handshake(file, request == 0xc0048034, argument);
	if (request == 0x40048001) {
		if (!file->has_version || file->has_context)
			return -EPERM;
		file->has_context = true;
		return 0;
	}
	if (!file->has_context)
		return -EPERM;
	if (request == 0x40108003)
		return get_properties(file, argument);
	if (request == 0x40148008 && has_vinstr)
		return model_vinstr_setup(file, argument);
	if (request == 0xc0108038 && has_kinstr)
		return model_kinstr_enumerate(file, argument);
	if (request == 0xc0108039 && has_kinstr)
		return model_kinstr_setup(file, argument);
	return -ENOTTY;
}
