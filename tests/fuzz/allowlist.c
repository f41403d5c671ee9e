// SPDX-License-Identifier: GPL-2.0-or-later
/* The patterns that an administrator gives the module. */
#include "driver/model/policy.h"
#include "driver/model/source.h"
#include "fuzz.h"

/* A pattern, and then the provider, driver, model and version of a device. */
void fuzz_allowlist(const __u8 *data, size_t size)
{
	struct input input = { data, size }, part = take_part(&input);
	char *pattern = text_of(part.data, part.size);
	struct xpmu_identity id = {};
	char *fields[] = { id.provider, id.driver, id.model, id.version };
	char own[sizeof(id)];

	for (size_t i = 0; i < XPMU_COUNT(fields); i++) {
		size_t room = (i ? XPMU_NAME_SIZE : XPMU_PROVIDER_SIZE) - 1;

		part = take_part(&input);
		memcpy(fields[i], part.data, part.size < room ? part.size : room);
	}
	if (!xpmu_identity_check(&id)) {
		/* A blocked device's reason spells this pattern. */
		snprintf(own, sizeof(own), "%s/%s/%s/%s", id.provider, id.driver, id.model,
			 id.version);
		assert(xpmu_pattern_is_valid(own) && xpmu_pattern_matches(own, &id));
		/* Only a star reaches past what it spells. */
		if (xpmu_pattern_is_valid(pattern) && xpmu_pattern_matches(pattern, &id))
			assert(strchr(pattern, '*') || !strncmp(pattern, own, strlen(pattern)));
	}
	free(pattern);
}
