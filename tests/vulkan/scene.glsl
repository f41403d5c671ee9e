#version 450
// SPDX-License-Identifier: GPL-2.0-or-later
// Every shader of the scenes. rules.mk compiles it once for each.

layout(push_constant) uniform Draw {
	vec4 rect;
	vec4 colour;
	int cells;
	int rounds;
	float repeats;
} draw;

#if defined(STEP)
layout(binding = 0) buffer Clock { uint frames; };

void main()
{
	frames++;
}

#elif defined(GRID)
layout(binding = 0) readonly buffer Clock { uint frames; };
layout(location = 0) out vec2 place;
layout(location = 1) out vec4 colour;

void main()
{
	int corner = gl_VertexIndex % 6, cell = gl_VertexIndex / 6;
	vec2 at = vec2(cell % draw.cells + (0x32 >> corner & 1),
		       cell / draw.cells + (0x2c >> corner & 1)) / draw.cells;

	place = at;
	for (int i = 0; i < draw.rounds; i++)
		at += 0.0001 * sin(at.yx * 7);
	colour = draw.colour + vec4(frames % 16 / 64.0, 0, 0, 0);
	gl_Position = vec4(draw.rect.xy + at * draw.rect.zw, 0.5, 1);
}

#else
layout(location = 0) in vec2 place;
layout(location = 1) in vec4 colour;
layout(location = 0) out vec4 result;

#if defined(COMBINED)
layout(binding = 1) uniform sampler2D picture;
#define SAMPLER picture
#elif defined(SEPARATE)
layout(binding = 2) uniform texture2D picture;
layout(binding = 3) uniform sampler filtering;
#define SAMPLER sampler2D(picture, filtering)
#endif

void main()
{
	result = colour;
#ifdef SAMPLER
	// Magnified at one end and minified, mostly one way, at the other.
	result = texture(SAMPLER, vec2(place.x * place.x * place.x, place.y / 8) * draw.repeats);
#elif defined(COSTLY)
	for (int i = 0; i < draw.rounds; i++)
		result.rgb = fract(sin(result.gbr * 7 + place.xyx) * 3);
#endif
}
#endif
