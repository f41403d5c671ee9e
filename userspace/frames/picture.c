// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <zlib.h>

#include "results.h"

#define MAX_SIDE 960
#define CHANNELS 3

/* zlib is smaller and several times faster than the deflater that stb has of its own. */
static unsigned char *deflate_rows(unsigned char *rows, int size, int *packed_size, int quality)
{
	uLongf room = compressBound(size);
	unsigned char *packed = malloc(room);

	(void)quality;
	if (packed && compress2(packed, &room, rows, size, 3) == Z_OK) {
		*packed_size = (int)room;
		return packed;
	}
	free(packed);
	return NULL;
}

#define STBIW_ZLIB_COMPRESS deflate_rows
#define STBIW_CRC32(buffer, size) crc32(0, buffer, size)
#define STBI_WRITE_NO_STDIO
#define STB_IMAGE_WRITE_STATIC
#ifndef __clang_analyzer__
#define STB_IMAGE_WRITE_IMPLEMENTATION
#endif
#include <stb/stb_image_write.h>

static void write_part(void *file, void *data, int size)
{
	fwrite(data, 1, size, file);
}

static __u8 average(const __u8 *corner, size_t stride, size_t width, size_t height)
{
	size_t sum = 0;

	for (size_t y = 0; y < height; y++) {
		for (size_t x = 0; x < width; x++)
			sum += corner[y * stride + x * CHANNELS];
	}
	return sum / MAX(width * height, 1);
}

bool frames_encode_picture(const struct frames_result *result, char **png, size_t *size)
{
	const struct frames_picture *full = &result->picture;
	size_t step = howmany(MAX(full->width, full->height), MAX_SIDE);
	size_t width = howmany(full->width, step), height = howmany(full->height, step);
	size_t stride = (size_t)full->width * CHANNELS;
	__u8 *small = malloc(width * height * CHANNELS), *out = small;
	FILE *file = small ? open_memstream(png, size) : NULL;
	bool is_written;

	if (!file) {
		free(small);
		return false;
	}
	for (size_t y = 0; y < full->height; y += step) {
		for (size_t x = 0; x < full->width; x += step) {
			for (size_t i = 0; i < CHANNELS; i++)
				*out++ = average(result->pixels + y * stride + x * CHANNELS + i,
						 stride, MIN(step, full->width - x),
						 MIN(step, full->height - y));
		}
	}
	is_written = stbi_write_png_to_func(write_part, file, (int)width, (int)height, CHANNELS,
					    small, 0) &&
		     !ferror(file);
	free(small);
	return !fclose(file) && is_written;
}
