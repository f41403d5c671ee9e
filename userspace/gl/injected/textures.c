// SPDX-License-Identifier: LGPL-2.1-or-later
/* The textures that stand in for the program's. They are made at first use, and kept. */
#include <sys/param.h>

#include "effects.h"

#define STB_DXT_STATIC
#define STB_DXT_IMPLEMENTATION
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb/stb_dxt.h>

/* Far above the names that older programs pick for themselves, without glGenTextures(). */
#define FIRST_NAME 0x100000
#define GL_BGRA8_EXT 0x93A1

static const struct {
	GLenum target, binding;
} kinds[] = {
	{ GL_TEXTURE_2D, GL_TEXTURE_BINDING_2D },
	{ GL_TEXTURE_CUBE_MAP, GL_TEXTURE_BINDING_CUBE_MAP },
	{ GL_TEXTURE_2D_ARRAY, GL_TEXTURE_BINDING_2D_ARRAY },
	{ GL_TEXTURE_3D, GL_TEXTURE_BINDING_3D },
	{ GL_TEXTURE_RECTANGLE, GL_TEXTURE_BINDING_RECTANGLE },
};

static size_t kind_of(GLenum target)
{
	size_t i = 0;

	while (i < COUNT_OF(kinds) && kinds[i].target != target)
		i++;
	return i;
}

GLenum gl_binding_of(GLenum target)
{
	return kind_of(target) < COUNT_OF(kinds) ? kinds[kind_of(target)].binding : 0;
}

static int nr_faces(GLenum target)
{
	return target == GL_TEXTURE_CUBE_MAP ? 6 : 1;
}

static GLenum face_of(GLenum target, int face)
{
	return target == GL_TEXTURE_CUBE_MAP ? GL_TEXTURE_CUBE_MAP_POSITIVE_X + (GLenum)face :
					       target;
}

GLint gl_level_get(GLenum target, GLint level, GLenum name)
{
	GLint value = 0;

	GL(GetTexLevelParameteriv, face_of(target, 0), level, name, &value);
	return value;
}

static GLuint create(GLenum target)
{
	GLuint name;

	if (gl_current->has_fixed_function) {
		do
			name = FIRST_NAME + gl_current->share->next_texture++;
		while (GL(IsTexture, name));
	} else {
		GL(GenTextures, 1, &name);
	}
	GL(BindTexture, target, name);
	return name;
}

struct workshop {
	GLenum target;
	GLuint bound;
	struct gl_pixel_store pack, unpack;
};

static void open_workshop(struct workshop *shop, GLenum target)
{
	gl_pass_pause();
	gl_guard_begin();
	shop->target = target;
	shop->bound = gl_get(gl_binding_of(target));
	gl_pixel_store_reset(&shop->pack, true);
	gl_pixel_store_reset(&shop->unpack, false);
}

/* Returns whether the driver took everything. */
static bool close_workshop(const struct workshop *shop)
{
	bool is_fine;

	gl_pixel_store_restore(&shop->pack);
	gl_pixel_store_restore(&shop->unpack);
	GL(BindTexture, shop->target, shop->bound);
	is_fine = gl_guard_end();
	gl_pass_resume();
	return is_fine;
}

GLuint gl_texture_tiny(GLenum target, const char **why_not)
{
	static const unsigned char texels[] = { 255, 64, 64,  255, 64,	255, 64, 255,
						64,  64, 255, 255, 255, 255, 64, 255 };
	GLuint *tiny = &gl_current->share->tiny_textures[kind_of(target)];
	struct workshop shop;

	if (*tiny)
		return *tiny;
	open_workshop(&shop, target);
	*tiny = create(target);
	for (int face = 0; face < nr_faces(target); face++) {
		if (target == GL_TEXTURE_3D || target == GL_TEXTURE_2D_ARRAY)
			GL(TexImage3D, target, 0, GL_RGBA8, 2, 2, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE,
			   texels);
		else
			GL(TexImage2D, face_of(target, face), 0, GL_RGBA, 2, 2, 0, GL_RGBA,
			   GL_UNSIGNED_BYTE, texels);
	}
	GL(TexParameteri, target, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
	GL(TexParameteri, target, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
	/* So that it is complete under a sampler object that wants mip-maps. */
	if (gl_current->has.samplers)
		GL(TexParameteri, target, GL_TEXTURE_MAX_LEVEL, 0);
	if (!close_workshop(&shop)) {
		GL(DeleteTextures, 1, tiny);
		*tiny = 0;
		*why_not = "the driver refused the small texture";
	}
	return *tiny;
}

/* Of @name, which it binds. Returns 4 bytes a texel, to be freed, or NULL. */
static unsigned char *read_level(GLuint name, GLenum target, int face, GLint level,
				 struct gl_image *image)
{
	unsigned char *texels;

	GL(BindTexture, target, name);
	*image = (struct gl_image){
		.key = { face_of(target, face), name, level, 0 },
		.mask = GL_COLOR_BUFFER_BIT,
		.width = gl_level_get(target, level, GL_TEXTURE_WIDTH),
		.height = gl_level_get(target, level, GL_TEXTURE_HEIGHT),
	};
	if (gl_current->is_es)
		return gl_image_read(image);
	texels = calloc((size_t)image->width * image->height, 4);
	if (texels)
		GL(GetTexImage, image->key.kind, level, GL_RGBA, GL_UNSIGNED_BYTE, texels);
	return texels;
}

/* The BC format for one of 8 bits a colour, or 0. */
static GLenum compressed_format(GLint format)
{
	switch (format) {
	case 3:
	case GL_RGB:
	case GL_RGB8:
		return GL_COMPRESSED_RGB_S3TC_DXT1_EXT;
	case 4:
	case GL_RGBA:
	case GL_RGBA8:
	case GL_BGRA:
	case GL_BGRA8_EXT:
		return GL_COMPRESSED_RGBA_S3TC_DXT5_EXT;
	case GL_SRGB:
	case GL_SRGB8:
		return GL_COMPRESSED_SRGB_S3TC_DXT1_EXT;
	case GL_SRGB_ALPHA:
	case GL_SRGB8_ALPHA8:
		return GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT;
	default:
		return 0;
	}
}

static bool upload_compressed(const struct gl_image *image, const unsigned char *texels,
			      GLenum format)
{
	bool has_alpha = format == GL_COMPRESSED_RGBA_S3TC_DXT5_EXT ||
			 format == GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT;
	size_t block_size = has_alpha ? 16 : 8, columns = howmany(image->width, 4);
	size_t count = columns * howmany(image->height, 4);
	unsigned char *blocks = calloc(count, block_size);

	for (size_t i = 0; blocks && i < count; i++) {
		unsigned char block[16 * 4];

		for (size_t j = 0; j < 16; j++) {
			size_t x = MIN(i % columns * 4 + j % 4, image->width - 1UL);
			size_t y = MIN(i / columns * 4 + j / 4, image->height - 1UL);

			memcpy(block + 4 * j, texels + 4 * (y * image->width + x), 4);
		}
		stb_compress_dxt_block(blocks + i * block_size, block, has_alpha, STB_DXT_NORMAL);
	}
	if (!blocks)
		return false;
	GL(CompressedTexImage2D, image->key.kind, image->key.level, format, image->width,
	   image->height, 0, count * block_size, blocks);
	free(blocks);
	return true;
}

/* From @level of @source into @level - @base of @shadow, as @format. */
static bool copy_level(GLuint shadow, GLuint source, GLenum target, GLint level, GLint base,
		       GLenum format, bool compresses)
{
	bool is_fine = true;

	for (int face = 0; is_fine && face < nr_faces(target); face++) {
		struct gl_image image;
		unsigned char *texels = read_level(source, target, face, level, &image);

		GL(BindTexture, target, shadow);
		image.key.level -= base;
		is_fine = texels && (!compresses || upload_compressed(&image, texels, format));
		if (texels && !compresses)
			GL(TexImage2D, image.key.kind, image.key.level, format, image.width,
			   image.height, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
		free(texels);
	}
	return is_fine;
}

static const char *refuse(GLenum target, GLint base, GLint format, bool compresses)
{
	if (target != GL_TEXTURE_2D && target != GL_TEXTURE_CUBE_MAP)
		return "only 2D textures and cube maps are copied";
	if (!gl_level_get(target, base, GL_TEXTURE_WIDTH))
		return "the draw's textures are empty";
	if (compresses && gl_level_get(target, base, GL_TEXTURE_COMPRESSED))
		return "the draw's textures are compressed already";
	if (compresses && !compressed_format(format))
		return "the draw's textures are not of 8-bit colours";
	if (gl_level_get(target, base, GL_TEXTURE_DEPTH_SIZE) ||
	    gl_level_get(target, base, GL_TEXTURE_RED_SIZE) > 8 ||
	    (gl_current->is_es && !compressed_format(format)))
		return "the draw's textures have a format that cannot be copied";
	return NULL;
}

/* The compressed copy is made from the levels of the plain one. */
static const char *build(struct gl_texture *texture, GLenum target, bool compresses)
{
	GLuint *shadows = texture->shadows;
	GLint base = 0, format, size;
	const char *refusal;
	bool is_fine = true;

	GL(GetTexParameteriv, target, GL_TEXTURE_BASE_LEVEL, &base);
	format = gl_level_get(target, base, GL_TEXTURE_INTERNAL_FORMAT);
	size = MAX(gl_level_get(target, base, GL_TEXTURE_WIDTH),
		   gl_level_get(target, base, GL_TEXTURE_HEIGHT));
	refusal = refuse(target, base, format, compresses);
	if (refusal)
		return refusal;
	if (!shadows[0]) {
		bool is_srgb = compressed_format(format) >= GL_COMPRESSED_SRGB_S3TC_DXT1_EXT;
		GLenum es_format = is_srgb ? GL_SRGB8_ALPHA8 : GL_RGBA8;

		shadows[0] = create(target);
		is_fine = copy_level(shadows[0], texture->name, target, base, base,
				     gl_current->is_es ? es_format : (GLenum)format, false);
		GL(GenerateMipmap, target);
	}
	if (compresses) {
		GL(BindTexture, target, shadows[0]);
		GL(TexParameteri, target, GL_TEXTURE_BASE_LEVEL, 0);
		shadows[1] = create(target);
	}
	for (GLint level = 0; compresses && is_fine && size >> level; level++)
		is_fine = copy_level(shadows[1], shadows[0], target, level, 0,
				     compressed_format(format), true);
	return is_fine ? NULL : "the draw's textures cannot be read back";
}

static void drop_shadows(struct gl_texture *texture)
{
	GL(DeleteTextures, 2, texture->shadows);
	memset(texture->shadows, 0, sizeof(texture->shadows));
	memset(texture->refusals, 0, sizeof(texture->refusals));
	texture->is_changed = false;
}

GLuint gl_texture_shadow(struct gl_texture *texture, GLenum target, bool is_compressed,
			 const char **why_not)
{
	const char **refusal = &texture->refusals[is_compressed];
	struct workshop shop;

	if (texture->is_changed || (!texture->shadows[is_compressed] && !*refusal)) {
		bool had_plain;

		open_workshop(&shop, target);
		if (texture->is_changed)
			drop_shadows(texture);
		had_plain = texture->shadows[0];
		*refusal = texture->refusals[0] ?: build(texture, target, is_compressed);
		if (!close_workshop(&shop) && !*refusal)
			*refusal = "the driver refused a copy of the draw's textures";
		/* It may be the plain copy that failed. */
		if (*refusal && !had_plain) {
			GL(DeleteTextures, 1, &texture->shadows[0]);
			texture->shadows[0] = 0;
		}
	}
	*why_not = *refusal ?: *why_not;
	return *refusal ? 0 : texture->shadows[is_compressed];
}

void gl_texture_restore(struct gl_texture *texture)
{
	GLint base = 0;
	GLuint bound;

	if (texture->raised_base == texture->own_base)
		return;
	bound = gl_get(gl_binding_of(texture->target));
	GL(BindTexture, texture->target, texture->name);
	GL(GetTexParameteriv, texture->target, GL_TEXTURE_BASE_LEVEL, &base);
	if (base == texture->raised_base)
		GL(TexParameteri, texture->target, GL_TEXTURE_BASE_LEVEL, texture->own_base);
	GL(BindTexture, texture->target, bound);
	texture->raised_base = texture->own_base;
}

void gl_textures_restore(void)
{
	for (struct gl_texture *texture = gl_current->share->textures; texture;
	     texture = texture->hh.next)
		gl_texture_restore(texture);
}

void gl_texture_changing(GLuint name)
{
	GL_LOCKED;
	struct gl_texture *texture;

	HASH_FIND_INT(gl_current->share->textures, &name, texture);
	if (texture) {
		gl_texture_restore(texture);
		texture->is_changed = true;
	}
	if (texture && texture->is_render_target)
		gl_targets_texture_changing(name);
}

void gl_bound_texture_changing(GLenum target)
{
	if (target >= GL_TEXTURE_CUBE_MAP_POSITIVE_X && target <= GL_TEXTURE_CUBE_MAP_NEGATIVE_Z)
		target = GL_TEXTURE_CUBE_MAP;
	if (gl_binding_of(target) && gl_current->share->textures && !gl_current->is_in_primitive)
		gl_texture_changing(gl_get(gl_binding_of(target)));
}

void gl_texture_attaching(GLuint name)
{
	GL_LOCKED;
	struct gl_texture *texture = name ? GL_ENTRY_OF(gl_current->share->textures, name) : NULL;

	gl_targets_changing();
	if (texture) {
		gl_texture_restore(texture);
		texture->is_render_target = true;
	}
}

void gl_textures_deleting(GLsizei count, const GLuint *names)
{
	GL_LOCKED;

	gl_targets_deleting(true, count, names);
	for (GLsizei i = 0; names && i < count; i++) {
		struct gl_texture *texture;

		HASH_FIND_INT(gl_current->share->textures, &names[i], texture);
		if (texture) {
			HASH_DEL(gl_current->share->textures, texture);
			drop_shadows(texture);
			free(texture);
		}
	}
}

void gl_textures_free(struct gl_share *share)
{
	xpmu_hash_free(share->textures, free);
}
