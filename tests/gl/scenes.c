// SPDX-License-Identifier: GPL-2.0-or-later
#include "scene.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MANY_DRAWS 200
#define HEAVY_DRAW 137

/* Each instance is a rectangle. The zero keeps the compiler from dropping the loop. */
static const char vertex_source[] = "layout(location = 0) in vec2 corner;\n"
				    "uniform vec4 place;\n"
				    "uniform int vertex_rounds;\n"
				    "uniform float zero;\n"
				    "out vec2 uv;\n"
				    "void main() {\n"
				    "	float x = corner.x + float(gl_InstanceID);\n"
				    "	for (int i = 0; i < vertex_rounds; i++) x = sin(x) + 0.5;\n"
				    "	uv = corner;\n"
				    "	vec2 at = place.xy + corner * place.zw;\n"
				    "	at.y += 0.1 * corner.x * place.w;\n"
				    "	gl_Position = vec4(at, x * zero, 1.0);\n"
				    "}\n";

#define FRAGMENT(body)                                     \
	"in vec2 uv; out vec4 color; uniform vec4 tint;\n" \
	"uniform int rounds; uniform float scale;\n"       \
	"uniform sampler2D image;\nvoid main() {\n" body "\n}\n"

static const char flat_source[] = FRAGMENT("color = tint;");
static const char busy_source[] = FRAGMENT("vec2 x = uv;"
					   "for (int i = 0; i < rounds; i++) x = sin(x.yx * 3.0);"
					   "color = tint * vec4(abs(x), 1.0, 1.0);");
static const char image_source[] = FRAGMENT("color = tint * texture(image, uv * scale);");
/* Each read lands where the last one says, all over a texture that no cache holds. */
static const char chase_source[] = FRAGMENT("vec4 x = vec4(uv, 0.0, 0.0);"
					    "for (int i = 0; i < rounds; i++)"
					    "	x = textureLod(image, x.xy + x.zw / 256.0, 0.0);"
					    "color = x;");
/* A variant that shrinks the texture makes the loop longer, by the share that is in "scale". */
static const char planted_source[] =
	FRAGMENT("vec2 x = uv;"
		 "float more = textureSize(image, 0).x < 256 ? scale : 0.0;"
		 "for (int i = int(float(rounds) * (1.0 + more)); i > 0; i--) x = sin(x.yx * 3.0);"
		 "color = texture(image, uv) * vec4(abs(x), 1.0, 1.0);");

GLuint screen;
static GLuint flat, busy, image, current;
static GLuint plain, chained, target, target_texture, multisampled, query, list;

static GLuint compile(GLuint program, GLenum stage, const char *body)
{
	const char *parts[] = { scene_is_es() ? "#version 310 es\nprecision highp float;\n" :
						"#version 430\n",
				body };
	GLuint shader = gl.CreateShader(stage);

	gl.ShaderSource(shader, 2, parts, NULL);
	gl.CompileShader(shader);
	gl.AttachShader(program, shader);
	return shader;
}

static void link_program(GLuint program)
{
	char log[1024];
	GLint linked;

	gl.LinkProgram(program);
	gl.GetProgramiv(program, GL_LINK_STATUS, &linked);
	gl.GetProgramInfoLog(program, sizeof(log), NULL, log);
	if (!linked)
		errx(1, "%s", log);
}

/* As many engines do, this lets go of the shaders once they are linked. */
static GLuint make_program(const char *fragment_source)
{
	GLuint program = gl.CreateProgram();
	GLuint shaders[] = { compile(program, GL_VERTEX_SHADER, vertex_source),
			     compile(program, GL_FRAGMENT_SHADER, fragment_source) };

	link_program(program);
	for (int i = 0; i < 2; i++) {
		gl.DetachShader(program, shaders[i]);
		gl.DeleteShader(shaders[i]);
	}
	return program;
}

static GLuint make_texture(int size, bool noise, GLenum min_filter)
{
	unsigned int *texels = noise ? malloc(4UL * size * size) : NULL, seed = 1;
	GLuint texture;

	for (int i = 0; texels && i < size * size; i++)
		texels[i] = (unsigned int)rand_r(&seed) << 16 ^ rand_r(&seed);
	gl.GenTextures(1, &texture);
	gl.BindTexture(GL_TEXTURE_2D, texture);
	gl.TexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, size, size, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
	gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, min_filter);
	if (min_filter != GL_LINEAR)
		gl.GenerateMipmap(GL_TEXTURE_2D);
	free(texels);
	return texture;
}

/* Draws into @texture or, if that is 0, into a renderbuffer. */
static GLuint make_framebuffer(GLuint texture, int samples)
{
	GLuint framebuffer, buffer;

	gl.GenFramebuffers(1, &framebuffer);
	gl.BindFramebuffer(GL_FRAMEBUFFER, framebuffer);
	if (texture) {
		gl.FramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D,
					texture, 0);
		return framebuffer;
	}
	gl.GenRenderbuffers(1, &buffer);
	gl.BindRenderbuffer(GL_RENDERBUFFER, buffer);
	gl.RenderbufferStorageMultisample(GL_RENDERBUFFER, samples, GL_RGBA8, options.size,
					  options.size);
	gl.FramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, buffer);
	return framebuffer;
}

static void start_context(void)
{
	static const float corners[] = { 0, 0, 1, 0, 0, 1, 1, 1 };
	GLuint array, buffer;

	gl.GenVertexArrays(1, &array);
	gl.BindVertexArray(array);
	gl.GenBuffers(1, &buffer);
	gl.BindBuffer(GL_ARRAY_BUFFER, buffer);
	gl.BufferData(GL_ARRAY_BUFFER, sizeof(corners), corners, GL_STATIC_DRAW);
	gl.VertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
	gl.EnableVertexAttribArray(0);
	gl.Viewport(0, 0, options.size, options.size);
	gl.ClearColor(0.1F, 0.2F, 0.3F, 1);
	gl.BlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);
}

void scenes_start(void)
{
	start_context();
	if (!strcmp(options.window, "surfaceless"))
		screen = make_framebuffer(0, 0);
	flat = make_program(flat_source);
	busy = make_program(busy_source);
	image = make_program(image_source);
}

static void set_int(const char *name, int value)
{
	gl.Uniform1i(gl.GetUniformLocation(current, name), value);
}

/* The colour moves with @frame, so that no two frames are the same. */
static void use(GLuint program, int frame, float alpha)
{
	current = program;
	gl.UseProgram(program);
	gl.Uniform4f(gl.GetUniformLocation(program, "tint"), 0.9F, 0.8F - frame % 64 / 128.0F, 0.7F,
		     alpha);
}

static void use_image(GLuint texture, int frame, float scale)
{
	use(image, frame, 1);
	gl.Uniform1f(gl.GetUniformLocation(image, "scale"), scale);
	gl.BindTexture(GL_TEXTURE_2D, texture);
}

static void rectangles(float x, float y, float size, int count)
{
	gl.Uniform4f(gl.GetUniformLocation(current, "place"), x, y, size, size);
	if (count == 1)
		gl.DrawArrays(GL_TRIANGLE_STRIP, 0, 4);
	else
		gl.DrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, count);
}

static void cover(int layers)
{
	rectangles(-1, -1.25F, 2.25F, layers);
}

static void draw_fill(int frame)
{
	gl.Enable(GL_BLEND);
	use(flat, frame, 0.1F);
	cover(150 * options.work);
}

static void draw_vertex(int frame)
{
	use(flat, frame, 1);
	set_int("vertex_rounds", 200);
	rectangles(0, 0, 0.02F, 1500 * options.work);
}

static void draw_shader(int frame)
{
	use(busy, frame, 1);
	set_int("rounds", 200 * options.work);
	cover(1);
}

static void prepare_texture(void)
{
	image = make_program(chase_source);
	plain = make_texture(2048, true, GL_LINEAR);
}

static void draw_texture(int frame)
{
	use_image(plain, frame, 1);
	set_int("rounds", 24 * options.work);
	cover(1);
}

static void tile(int number)
{
	int row = number / 15;

	rectangles(number % 15 / 7.5F - 1, row / 7.5F - 1, 0.125F, 1);
}

static void draw_tiles(int frame, int odd_one, int rounds, int odd_rounds)
{
	use(busy, frame, 1);
	for (int i = 0; i < MANY_DRAWS; i++) {
		set_int("rounds", (i == odd_one ? odd_rounds : rounds) * options.work);
		tile(i);
	}
}

static void draw_heavy(int frame)
{
	draw_tiles(frame, HEAVY_DRAW, 4, 10000);
}

static void draw_many(int frame)
{
	draw_tiles(frame, options.slow_draw, 400, 4 * (100 + options.slow_percent));
}

static void prepare_mixed(void)
{
	plain = make_texture(32, true, GL_LINEAR);
	chained = make_texture(64, true, GL_NEAREST_MIPMAP_LINEAR);
	target_texture = make_texture(options.size, false, GL_LINEAR);
	target = make_framebuffer(target_texture, 0);
	multisampled = make_framebuffer(0, 4);
	gl.BindFramebuffer(GL_FRAMEBUFFER, screen);
	gl.ObjectLabel(GL_PROGRAM, flat, -1, "flat <paint>");
	gl.GenQueries(1, &query);
}

static void expect(GLenum name, GLint expected)
{
	GLint values[4];

	gl.GetIntegerv(name, values);
	if (values[name == GL_VIEWPORT ? 2 : 0] != expected)
		errx(1, "state %#x has changed", name);
}

/* Something for each variant to change: tests/host/frames-gl.sh knows these draws by number. */
static void draw_mixed(int frame)
{
	GLint filter;

	gl.PushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "scene");
	gl.BindFramebuffer(GL_FRAMEBUFFER, multisampled);
	gl.Clear(GL_COLOR_BUFFER_BIT);
	use(flat, frame, 1);
	rectangles(-0.7F, -0.7F, 1.3F, 1);
	gl.BindFramebuffer(GL_DRAW_FRAMEBUFFER, target);
	gl.BlitFramebuffer(0, 0, options.size, options.size, 0, 0, options.size, options.size,
			   GL_COLOR_BUFFER_BIT, GL_NEAREST);
	gl.BindFramebuffer(GL_FRAMEBUFFER, screen);
	use_image(target_texture, frame, 1);
	rectangles(-1, -1, 0.9F, 1);

	gl.PushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "walls");
	use_image(plain, frame, options.size / 40.0F);
	rectangles(0, -1, 0.9F, 1);
	use_image(chained, frame, options.size / 100.0F);
	rectangles(-1, 0, 0.9F, 1);
	gl.PopDebugGroup();

	gl.Enable(GL_BLEND);
	gl.BeginQuery(scene_is_es() ? GL_ANY_SAMPLES_PASSED : GL_TIME_ELAPSED, query);
	use(busy, frame, 0.5F);
	set_int("rounds", 2);
	rectangles(0, 0, 0.9F, 2);
	gl.EndQuery(scene_is_es() ? GL_ANY_SAMPLES_PASSED : GL_TIME_ELAPSED);
	expect(GL_BLEND, 1);
	gl.Disable(GL_BLEND);
	gl.PopDebugGroup();

	expect(GL_VIEWPORT, options.size);
	expect(GL_SCISSOR_TEST, 0);
	expect(GL_CURRENT_PROGRAM, busy);
	expect(GL_ACTIVE_TEXTURE, GL_TEXTURE0);
	expect(GL_TEXTURE_BINDING_2D, chained);
	expect(GL_DRAW_FRAMEBUFFER_BINDING, screen);
	expect(GL_READ_FRAMEBUFFER_BINDING, screen);
	gl.GetTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, &filter);
	if (filter != GL_NEAREST_MIPMAP_LINEAR)
		errx(1, "the filter has changed");
}

static void prepare_fixed(void)
{
	plain = make_texture(32, true, GL_LINEAR);
	list = gl.GenLists(3);
	gl.NewList(list, GL_COMPILE);
	gl.Color3f(1, 1, 1);
	gl.EndList();
	gl.NewList(list + 1, GL_COMPILE);
	gl.Rectf(0, 0, 0.8F, 0.8F);
	gl.EndList();
	gl.NewList(list + 2, GL_COMPILE);
	gl.Enable(GL_BLEND);
	gl.Rectf(0, -0.8F, 0.8F, -0.1F);
	gl.Disable(GL_BLEND);
	gl.EndList();
}

/* A textured glBegin, a list that draws nothing, one that draws, and one that also sets state. */
static void draw_fixed(int frame)
{
	gl.Color3f(1, 0.8F - frame % 64 / 128.0F, 1);
	gl.Enable(GL_TEXTURE_2D);
	gl.Begin(GL_TRIANGLES);
	for (int i = 0; i < 3; i++) {
		gl.TexCoord2f(i == 1, i == 2);
		gl.Vertex2f(i == 1 ? 0 : -0.9F, i == 2 ? 0.9F : -0.9F);
	}
	gl.End();
	gl.Disable(GL_TEXTURE_2D);
	for (int i = 0; i < 3; i++)
		gl.CallList(list + i);
}

static void prepare_assembly(void)
{
	static const char text[] = "!!ARBfp1.0\nMOV result.color, fragment.color;\nEND";

	prepare_fixed();
	gl.ProgramStringARB(GL_FRAGMENT_PROGRAM_ARB, GL_PROGRAM_FORMAT_ASCII_ARB, sizeof(text) - 1,
			    text);
	gl.Enable(GL_FRAGMENT_PROGRAM_ARB);
}

static void prepare_trail(void)
{
	target_texture = make_texture(options.size, true, GL_LINEAR);
	target = make_framebuffer(target_texture, 0);
	gl.BindFramebuffer(GL_FRAMEBUFFER, screen);
}

static void show_target(int frame)
{
	gl.BindFramebuffer(GL_FRAMEBUFFER, screen);
	use_image(target_texture, frame, 1);
	cover(1);
}

/* Each frame paints over the one before, so playing it twice gives another picture. */
static void draw_trail(int frame)
{
	gl.BindFramebuffer(GL_FRAMEBUFFER, target);
	gl.Enable(GL_BLEND);
	use(flat, frame, 0.1F);
	cover(1);
	gl.Disable(GL_BLEND);
	show_target(frame);
}

/* Each frame makes a texture, and deletes it. */
static void draw_churn(int frame)
{
	GLuint texture = make_texture(8 + frame % 8, true, GL_LINEAR);

	use_image(texture, frame, 1);
	cover(1);
	gl.DeleteTextures(1, &texture);
}

static void paint_beside(void)
{
	static int frame;
	char pixel[4];

	if (!frame) {
		start_context();
		make_framebuffer(target_texture, 0);
	}
	gl.Clear(GL_COLOR_BUFFER_BIT);
	use(flat, frame++, 1);
	rectangles(-0.5F, -0.5F, 1, 1);
	gl.ReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel);
}

static void draw_threads(int frame)
{
	window_run_beside(paint_beside);
	show_target(frame);
}

static void prepare_compute(void)
{
	busy = gl.CreateProgram();
	compile(busy, GL_COMPUTE_SHADER, "layout(local_size_x = 8) in; void main() {}");
	link_program(busy);
}

static void draw_compute(int frame)
{
	gl.UseProgram(busy);
	gl.DispatchCompute(4, 1, 1);
	use(flat, frame, 1);
	cover(1);
}

/* Each frame is drawn with the colour that the one before has set. */
static void draw_carry(int frame)
{
	if (!frame)
		use(flat, 0, 1);
	cover(1);
	use(flat, frame + 1, 1);
}

static void prepare_textured(void)
{
	plain = make_texture(256, true, GL_LINEAR);
}

static void draw_textured(int frame)
{
	use_image(plain, frame, 1);
	for (int i = 0; i < MANY_DRAWS; i++)
		tile(i);
}

static void prepare_specks(void)
{
	plain = make_texture(4, true, GL_LINEAR);
	chained = make_texture(4, true, GL_LINEAR_MIPMAP_LINEAR);
}

/* Draws that are all calls and no pixels. With --work N, the texture changes after every Nth. */
static void draw_specks(int frame)
{
	use_image(plain, frame, 1);
	for (int i = 0; i < 10 * MANY_DRAWS; i++) {
		gl.BindTexture(GL_TEXTURE_2D, i / options.work % 2 ? plain : chained);
		rectangles(0, 0, 0.001F, 1);
	}
}

static void prepare_planted(void)
{
	image = make_program(planted_source);
	prepare_textured();
}

/* As 'many', but the slow draw is slow only under textures-half. */
static void draw_planted(int frame)
{
	for (int i = 0; i < MANY_DRAWS; i++) {
		use_image(plain, frame, i == options.slow_draw ? options.slow_percent / 100.0F : 0);
		set_int("rounds", 200 * options.work);
		tile(i);
	}
}

static GLuint make_stage(GLenum stage, const char *body)
{
	GLuint program = gl.CreateProgram();

	gl.ProgramParameteri(program, GL_PROGRAM_SEPARABLE, GL_TRUE);
	compile(program, stage, body);
	link_program(program);
	return program;
}

/* A cube map under a sampler object on the second unit, a uniform block, and a pipeline. */
static void prepare_objects(void)
{
	static const float shift[4] = { -1, -1 };
	unsigned int texels[16 * 16], seed = 1;
	GLuint name;

	busy = gl.CreateProgram();
	compile(busy, GL_VERTEX_SHADER,
		"layout(location = 0) in vec2 corner; out vec2 uv; uniform float sizes[2];"
		"uniform Block { vec4 shift; };"
		"void main() { uv = corner; gl_Position = vec4(shift.xy + corner * sizes[1], 0, 1); }");
	compile(busy, GL_FRAGMENT_SHADER,
		"in vec2 uv; out vec4 color; layout(binding = 1) uniform samplerCube sky;"
		"void main() { color = texture(sky, vec3(uv * 20.0 - 10.0, 1.0)); }");
	link_program(busy);
	gl.UniformBlockBinding(busy, 0, 3);
	gl.GenBuffers(1, &name);
	gl.BindBufferBase(GL_UNIFORM_BUFFER, 3, name);
	gl.BufferData(GL_UNIFORM_BUFFER, sizeof(shift), shift, GL_STATIC_DRAW);

	gl.ActiveTexture(GL_TEXTURE1);
	gl.GenTextures(1, &name);
	gl.BindTexture(GL_TEXTURE_CUBE_MAP, name);
	for (int i = 0; i < 16 * 16; i++)
		texels[i] = rand_r(&seed);
	for (int face = 0; face < 6; face++)
		gl.TexImage2D(GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, 0, GL_RGBA8, 16, 16, 0,
			      GL_RGBA, GL_UNSIGNED_BYTE, texels);
	gl.ActiveTexture(GL_TEXTURE0);
	gl.GenSamplers(1, &name);
	gl.SamplerParameteri(name, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
	gl.BindSampler(1, name);

	image = make_stage(GL_VERTEX_SHADER,
			   "layout(location = 0) in vec2 corner;"
			   "void main() { gl_Position = vec4(corner * 0.8, 0, 1); }");
	gl.GenProgramPipelines(1, &name);
	gl.BindProgramPipeline(name);
	gl.UseProgramStages(name, GL_VERTEX_SHADER_BIT, image);
	gl.UseProgramStages(name, GL_FRAGMENT_SHADER_BIT,
			    make_stage(GL_FRAGMENT_SHADER,
				       "out vec4 color; void main() { color = vec4(1.0); }"));
}

static void draw_objects(int frame)
{
	gl.UseProgram(busy);
	gl.Uniform1f(gl.GetUniformLocation(busy, "sizes[1]"), 0.9F - frame % 64 / 128.0F);
	gl.DrawArrays(GL_TRIANGLE_STRIP, 0, 4);
	gl.UseProgram(0);
	gl.DrawArrays(GL_TRIANGLE_STRIP, 0, 4);
}

const struct scene scenes[] = {
	{ "fill", NULL, draw_fill },
	{ "vertex", NULL, draw_vertex },
	{ "shader", NULL, draw_shader },
	{ "texture", prepare_texture, draw_texture },
	{ "heavy", NULL, draw_heavy },
	{ "many", NULL, draw_many },
	{ "mixed", prepare_mixed, draw_mixed },
	{ "fixed", prepare_fixed, draw_fixed },
	{ "assembly", prepare_assembly, draw_fixed },
	{ "trail", prepare_trail, draw_trail },
	{ "churn", NULL, draw_churn },
	{ "carry", NULL, draw_carry },
	{ "textured", prepare_textured, draw_textured },
	{ "specks", prepare_specks, draw_specks },
	{ "planted", prepare_planted, draw_planted },
	{ "objects", prepare_objects, draw_objects },
	{ "threads", prepare_trail, draw_threads },
	{ "compute", prepare_compute, draw_compute },
	{},
};
