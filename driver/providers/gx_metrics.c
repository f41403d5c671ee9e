// SPDX-License-Identifier: GPL-2.0-only
/*
 * The metrics of the GameCube's and Wii's GPU, and the commands that select them.
 *
 * The codes are libogc2's. Those of libogc for the transform and texture units belong to the
 * neighbouring metric. A code there holds one five-bit signal number for each counter of the set,
 * and only in libogc2 do the two differ for exactly the metrics that use both counters.
 */
#include <linux/string.h>

#include "gx.h"

#define LOAD_CP_REGISTER 0x08
#define LOAD_XF_REGISTER 0x10
#define LOAD_BP_REGISTER 0x61

#define TRANSFORM(name, code, text)                             \
	{                                                       \
		name, GX_SELECT_TRANSFORM, code, { 1, 0 }, text \
	}
#define SETUP(name, code, text)                             \
	{                                                   \
		name, GX_SELECT_SETUP, code, { 1, 0 }, text \
	}
#define RASTER(name, code, text)                             \
	{                                                    \
		name, GX_SELECT_RASTER, code, { 1, 0 }, text \
	}
#define TEXTURE(name, code, c2, c3, text)                       \
	{                                                       \
		name, GX_SELECT_TEXTURE, code, { c2, c3 }, text \
	}
#define VCACHE(name, code, text)                                   \
	{                                                          \
		name, GX_SELECT_VERTEX_CACHE, code, { 0, 1 }, text \
	}
#define REQUESTS(name, code, text)                             \
	{                                                      \
		name, GX_SELECT_REQUESTS, code, { 1, 0 }, text \
	}

/* PERF1 comes first and in order, so that a metric's perf event number is its GX_PERF1_* number. */
const struct gx_metric gx_metrics[] = {
	TEXTURE("texels", 0x042, 0, 4, "Texels processed"),
	TEXTURE("tx_idle", 0x084, 0, 1, "Clocks in which the texture unit is idle"),
	TEXTURE("tx_regs", 0x063, 0, 1, "Clocks spent writing the texture unit's registers"),
	TEXTURE("tx_memstall", 0x129, 0, 1, "Clocks in which the texture unit waits for memory"),
	TEXTURE("tc_check1_2", 0x14b, 1, 2, "Texture cache lines checked, 1 or 2 at a time"),
	TEXTURE("tc_check3_4", 0x18d, 3, 4, "Texture cache lines checked, 3 or 4 at a time"),
	TEXTURE("tc_check5_6", 0x1cf, 5, 6, "Texture cache lines checked, 5 or 6 at a time"),
	TEXTURE("tc_check7_8", 0x211, 7, 8, "Texture cache lines checked, 7 or 8 at a time"),
	TEXTURE("tc_miss", 0x252, 0, 1, "Texture cache misses"),
	VCACHE("vc_elemq_full", 2, "Vertex cache stalls on a full element queue"),
	VCACHE("vc_missq_full", 3, "Vertex cache stalls on a full miss queue"),
	VCACHE("vc_memreq_full", 4, "Vertex cache stalls on a full memory request queue"),
	VCACHE("vc_status7", 5, "Vertex cache stalls on the condition called status 7"),
	VCACHE("vc_missrep_full", 6, "Vertex cache stalls on a full miss replacement queue"),
	VCACHE("vc_streambuf_low", 7, "Vertex cache stalls on a low stream buffer"),
	VCACHE("vc_all_stalls", 9, "Vertex cache stalls of all kinds"),
	VCACHE("vertices", 8, "Vertices through the command processor"),
	REQUESTS("fifo_req", 2, "32-byte reads from the command FIFO"),
	REQUESTS("call_req", 3, "32-byte reads from called display lists"),
	REQUESTS("vc_miss_req", 4, "32-byte reads for vertex cache misses"),
	REQUESTS("cp_all_req", 5, "All 32-byte reads of the command processor"),
	TEXTURE("clocks", 0x021, 0, 1, "GPU clocks, counted in PERF1"),

	TRANSFORM("xf_vertices", 0x273, "Vertices through the transform unit"),
	TRANSFORM("clip_vtx", 0x14a, "Vertices clipped"),
	TRANSFORM("clip_clks", 0x16b, "Clocks spent clipping"),
	TRANSFORM("xf_wait_in", 0x084, "Clocks in which the transform unit waits for input"),
	TRANSFORM("xf_wait_out", 0x0c6, "Clocks in which the transform unit waits to output"),
	TRANSFORM("xf_xfrm_clks", 0x210, "Clocks spent transforming"),
	TRANSFORM("xf_lit_clks", 0x252, "Clocks spent lighting"),
	TRANSFORM("xf_bot_clks", 0x231, "Clocks in which the transform unit's last stage is busy"),
	TRANSFORM("xf_regld_clks", 0x1ad, "Clocks spent loading the transform unit's registers"),
	TRANSFORM("xf_regrd_clks", 0x1ce, "Clocks spent reading the transform unit's registers"),
	TRANSFORM("clip_ratio_total", 0x153, "The divisor of the clip ratio"),
	{ "clip_ratio_clipped", GX_SELECT_TRANSFORM, 0x153, { 0, 1 }, "The clip ratio's dividend" },
	SETUP("triangles", 0xae7f, "Triangles"),
	SETUP("triangles_culled", 0x8e7f, "Triangles that failed the facing test"),
	SETUP("triangles_passed", 0x9e7f, "Triangles that passed the facing test"),
	SETUP("triangles_scissored", 0x1e7f, "Triangles scissored"),
	SETUP("triangles_0tex", 0xac3f, "Triangles with no texture"),
	SETUP("triangles_1tex", 0xac7f, "Triangles with 1 texture"),
	SETUP("triangles_2tex", 0xacbf, "Triangles with 2 textures"),
	SETUP("triangles_3tex", 0xacff, "Triangles with 3 textures"),
	SETUP("triangles_4tex", 0xad3f, "Triangles with 4 textures"),
	SETUP("triangles_5tex", 0xad7f, "Triangles with 5 textures"),
	SETUP("triangles_6tex", 0xadbf, "Triangles with 6 textures"),
	SETUP("triangles_7tex", 0xadff, "Triangles with 7 textures"),
	SETUP("triangles_8tex", 0xae3f, "Triangles with 8 textures"),
	SETUP("triangles_0clr", 0xa27f, "Triangles with no colour"),
	SETUP("triangles_1clr", 0xa67f, "Triangles with 1 colour"),
	SETUP("triangles_2clr", 0xaa7f, "Triangles with 2 colours"),
	RASTER("quad_0cvg", 0x2c0c6, "Pixel quads with no pixel covered"),
	RASTER("quad_non0cvg", 0x2c16b, "Pixel quads with any pixel covered"),
	RASTER("quad_1cvg", 0x2c0e7, "Pixel quads with 1 pixel covered"),
	RASTER("quad_2cvg", 0x2c108, "Pixel quads with 2 pixels covered"),
	RASTER("quad_3cvg", 0x2c129, "Pixel quads with 3 pixels covered"),
	RASTER("quad_4cvg", 0x2c14a, "Pixel quads with 4 pixels covered"),
	RASTER("avg_quad_cnt", 0x2c1ad, "The raw count behind the average quad count"),
	TRANSFORM("xf_clocks", 0x021, "GPU clocks, counted in PERF0"),
};

/* Each command is these bytes, then the code, big-endian, in the rest of its size. */
static const struct {
	u8 size;
	u8 bytes[9];
} commands[] = {
	[GX_SELECT_TRANSFORM] = { 9, { LOAD_XF_REGISTER, 0, 0, 0x10, 0x06 } },
	[GX_SELECT_SETUP] = { 5, { LOAD_BP_REGISTER, 0x23 } },
	[GX_SELECT_RASTER] = { 5, { LOAD_BP_REGISTER, 0x24 } },
	[GX_SELECT_TEXTURE] = { 5, { LOAD_BP_REGISTER, 0x67 } },
	[GX_SELECT_VERTEX_CACHE] = { 6, { LOAD_CP_REGISTER, 0x20 } },
};

static void append(struct xpmu_gx_fetch *fetch, enum gx_selector selector, u32 code)
{
	memcpy(fetch->bytes + fetch->size, commands[selector].bytes, commands[selector].size);
	fetch->size += commands[selector].size;
	if (selector == GX_SELECT_VERTEX_CACHE)
		code = code << 4 | fetch->vcache_attribute;
	for (u8 *byte = fetch->bytes + fetch->size; code; code >>= 8)
		*--byte = code;
}

void gx_encode(struct xpmu_gx_fetch *fetch, unsigned int set, const struct gx_metric *metric)
{
	/* All the others, because an earlier owner may have left any of them set. */
	for (unsigned int selector = 0; selector < ARRAY_SIZE(commands); selector++) {
		if (gx_set_of(selector) == set && (!metric || metric->selector != selector))
			append(fetch, selector, 0);
	}
	if (metric)
		append(fetch, metric->selector, metric->code);
}
