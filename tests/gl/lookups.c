// SPDX-License-Identifier: GPL-2.0-or-later
/* gl_lookups: says in which file each way of looking up a function ends, before and after GL starts. */
#include "scene.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

struct scene_options options = { .window = "glx", .api = "gl", .load = "proc", .size = 16 };

static void show(const char *what, const void *address)
{
	Dl_info info = { .dli_fname = "" };

	if (address && !dladdr(address, &info))
		info.dli_fname = "generated";
	printf("%s=%s\n", what, basename(info.dli_fname));
}

int main(void)
{
	/* From the program, the next object is the layer. From the layer, it would be libc. */
	show("next", dlsym(RTLD_NEXT, "dlsym"));
	show("absent", dlsym(RTLD_DEFAULT, "glDrawArrays"));
	window_open();
	show("draw", gl.DrawArrays);
	show("finish", gl.Finish);
	dlerror();
	show("found", dlsym(dlopen("libGL.so.1", RTLD_LAZY), "glXSwapBuffers"));
	printf("error=%s\n", dlerror() ?: "");
	return 0;
}
