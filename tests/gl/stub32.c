// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A 32-bit program, and with DRIVER its GL, for machines that have none of that size. It shows four
 * frames of three draws, and the driver prints the vertices of those that reach it.
 */
#include <GL/glx.h>
#include <stdio.h>

#ifdef DRIVER
#pragma GCC diagnostic ignored "-Wunused-parameter"

Bool glXMakeCurrent(Display *dpy, GLXDrawable drawable, GLXContext ctx)
{
	return True;
}

void glXSwapBuffers(Display *dpy, GLXDrawable drawable)
{
}

const GLubyte *glGetString(GLenum name)
{
	return (const GLubyte *)"1.1 stub";
}

void glGetIntegerv(GLenum pname, GLint *params)
{
	*params = 0;
}

GLenum glGetError(void)
{
	return GL_NO_ERROR;
}

void glFinish(void)
{
}

void glDrawArrays(GLenum mode, GLint first, GLsizei count)
{
	printf("%d\n", count);
}
#else
int main(void)
{
	glXMakeCurrent(NULL, 1, (GLXContext)stdout);
	for (int frame = 0; frame < 4; frame++) {
		for (int i = 1; i <= 3; i++)
			glDrawArrays(GL_TRIANGLES, 0, 3 * i);
		glXSwapBuffers(NULL, 1);
	}
	return 0;
}
#endif
