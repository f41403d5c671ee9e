// SPDX-License-Identifier: GPL-2.0-or-later
/* The agent's code, which the build embeds. */
#include <string.h>

#include "injected/layout.h"
#include "ledger.h"
#include "userspace/lib/asset.h"

extern const struct xpmu_asset xpmu_agent[];

size_t agent_image_size(void)
{
	return xpmu_agent[0].size;
}

void agent_image_write(__u8 *out, __u64 address, __u64 ledger_address,
		       __u64 routines[AGENT_NR_PROBES])
{
	struct agent_image image;

	memcpy(&image, xpmu_agent[0].data, sizeof(image));
	memcpy(out, xpmu_agent[0].data, xpmu_agent[0].size);
	memcpy(out + offsetof(struct agent_image, ledger), &ledger_address, sizeof(ledger_address));
	for (int probe = 0; probe < AGENT_NR_PROBES; probe++)
		routines[probe] = address + image.routines[probe];
}
