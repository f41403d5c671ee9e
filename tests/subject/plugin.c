// SPDX-License-Identifier: GPL-2.0-or-later
/* It is built twice, with two names for plugin_work(). */
static volatile int calls;

__attribute__((noinline)) static void plugin_work(void)
{
	calls++;
}

__attribute__((constructor)) static void plugin_start(void)
{
	plugin_work();
	calls++;
}

int plugin_run(int count)
{
	for (int i = 0; i < count; i++)
		plugin_work();
	return calls;
}
