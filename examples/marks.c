// SPDX-License-Identifier: GPL-2.0-or-later
/* Marks 60 frames and their parts. Try: xpmu record -o marks.xpmu -- ./marks */
#include <xpmu.h>

static void work(int amount)
{
	for (volatile int i = 0; i < amount; i++)
		;
}

int main(void)
{
	xpmu_mark_frame(NULL);
	for (int frame = 0; frame < 60; frame++) {
		xpmu_mark_begin("simulate");
		work(frame % 20 ? 100000 : 1000000);
		xpmu_mark_end();

		xpmu_mark_begin("render");
		work(200000);
		xpmu_mark_end();

		xpmu_mark_frame(NULL);
	}
	return 0;
}
