// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Stands in for the programs that the docs' examples profile, and has the functions that they name.
 * GAME_FRAMES is how long it plays. With GAME_SCENE set, it runs that shell command instead.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <xpmu.h>

#define SPIKE_EVERY 3
#define FRAME_US 2000
#define SPIKE_US 25000

static volatile int state;

/* Each has a body of its own, under the symbol that the docs know it by. */
#define FUNCTION(name, symbol)                    \
	void name(void) __asm__(symbol);          \
	__attribute__((noinline)) void name(void) \
	{                                         \
		for (int i = 0; i < 10; i++)      \
			state += __LINE__;        \
	}

FUNCTION(sum_matrix, "sum_matrix")
FUNCTION(physics_step, "physics_step")
FUNCTION(collide, "_ZN7Physics7collideEv")
FUNCTION(tick, "_ZN5World4tickEf")
FUNCTION(draw, "_ZN8Renderer4drawEv")

void frame(int number) __asm__("_ZN4Game5frameEi");

__attribute__((noinline)) void frame(int number)
{
	sum_matrix();
	physics_step();
	collide();
	tick();
	draw();
	usleep(number % SPIKE_EVERY ? FRAME_US : SPIKE_US);
	state++;
}

int main(void)
{
	const char *scene = getenv("GAME_SCENE");
	long frames = strtol(getenv("GAME_FRAMES") ?: "6", NULL, 10);

	if (scene)
		return execl("/bin/sh", "sh", "-c", scene, NULL);
	/* So that an ordinary user can attach under Yama. */
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	dlopen("libEGL.so.1", RTLD_LAZY);
	for (int i = 1; i <= frames; i++) {
		xpmu_mark_begin("update");
		frame(i);
		xpmu_mark_end();
		xpmu_mark_frame(NULL);
	}
	return 0;
}
