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

/* PERF1 comes first and in order, so that a metric's perf event number is its GX_PERF1_* number. */
const struct gx_metric gx_metrics[] = {
	{ "texels", GX_TEXTURE, 0x042, { 0, 4 }, "Texels processed" },
	{ "tx_idle", GX_TEXTURE, 0x084, { 0, 1 }, "Clocks in which the texture unit is idle" },
	{ "tx_regs", GX_TEXTURE, 0x063, { 0, 1 }, "Clocks spent writing texture registers" },
	{ "tx_memstall", GX_TEXTURE, 0x129, { 0, 1 }, "Clocks the texture unit waits for memory" },
	{ "tc_check1_2", GX_TEXTURE, 0x14b, { 1, 2 }, "TC lines checked, 1 or 2 at once" },
	{ "tc_check3_4", GX_TEXTURE, 0x18d, { 3, 4 }, "TC lines checked, 3 or 4 at once" },
	{ "tc_check5_6", GX_TEXTURE, 0x1cf, { 5, 6 }, "TC lines checked, 5 or 6 at once" },
	{ "tc_check7_8", GX_TEXTURE, 0x211, { 7, 8 }, "TC lines checked, 7 or 8 at once" },
	{ "tc_miss", GX_TEXTURE, 0x252, { 0, 1 }, "Texture cache misses" },
	{ "vc_elemq_full", GX_VERTEX_CACHE, 2, { 0, 1 }, "VC stalls: element queue full" },
	{ "vc_missq_full", GX_VERTEX_CACHE, 3, { 0, 1 }, "VC stalls: miss queue full" },
	{ "vc_memreq_full", GX_VERTEX_CACHE, 4, { 0, 1 }, "VC stalls: request queue full" },
	{ "vc_status7", GX_VERTEX_CACHE, 5, { 0, 1 }, "VC stalls: status 7" },
	{ "vc_missrep_full", GX_VERTEX_CACHE, 6, { 0, 1 }, "VC stalls: replacement queue full" },
	{ "vc_streambuf_low", GX_VERTEX_CACHE, 7, { 0, 1 }, "VC stalls: stream buffer low" },
	{ "vc_all_stalls", GX_VERTEX_CACHE, 9, { 0, 1 }, "Vertex cache stalls of all kinds" },
	{ "vertices", GX_VERTEX_CACHE, 8, { 0, 1 }, "Vertices through the command processor" },
	{ "fifo_req", GX_REQUESTS, 2, { 1, 0 }, "32-byte reads from the command FIFO" },
	{ "call_req", GX_REQUESTS, 3, { 1, 0 }, "32-byte reads from called display lists" },
	{ "vc_miss_req", GX_REQUESTS, 4, { 1, 0 }, "32-byte reads for vertex cache misses" },
	{ "cp_all_req", GX_REQUESTS, 5, { 1, 0 }, "All 32-byte reads of the command processor" },
	{ "clocks", GX_TEXTURE, 0x021, { 0, 1 }, "GPU clocks, counted in PERF1" },

	{ "xf_vertices", GX_TRANSFORM, 0x273, { 1, 0 }, "Vertices through the transform unit" },
	{ "clip_vtx", GX_TRANSFORM, 0x14a, { 1, 0 }, "Vertices clipped" },
	{ "clip_clks", GX_TRANSFORM, 0x16b, { 1, 0 }, "Clocks spent clipping" },
	{ "xf_wait_in", GX_TRANSFORM, 0x084, { 1, 0 }, "Clocks transform waits for input" },
	{ "xf_wait_out", GX_TRANSFORM, 0x0c6, { 1, 0 }, "Clocks transform waits to output" },
	{ "xf_xfrm_clks", GX_TRANSFORM, 0x210, { 1, 0 }, "Clocks spent transforming" },
	{ "xf_lit_clks", GX_TRANSFORM, 0x252, { 1, 0 }, "Clocks spent lighting" },
	{ "xf_bot_clks", GX_TRANSFORM, 0x231, { 1, 0 }, "Clocks transform's last stage is busy" },
	{ "xf_regld_clks", GX_TRANSFORM, 0x1ad, { 1, 0 }, "Clocks loading transform registers" },
	{ "xf_regrd_clks", GX_TRANSFORM, 0x1ce, { 1, 0 }, "Clocks reading transform registers" },
	{ "clip_ratio_total", GX_TRANSFORM, 0x153, { 1, 0 }, "The divisor of the clip ratio" },
	{ "clip_ratio_clipped", GX_TRANSFORM, 0x153, { 0, 1 }, "The clip ratio's dividend" },
	{ "triangles", GX_SETUP, 0xae7f, { 1, 0 }, "Triangles" },
	{ "triangles_culled", GX_SETUP, 0x8e7f, { 1, 0 }, "Triangles that failed the facing test" },
	{ "triangles_passed", GX_SETUP, 0x9e7f, { 1, 0 }, "Triangles that passed the facing test" },
	{ "triangles_scissored", GX_SETUP, 0x1e7f, { 1, 0 }, "Triangles scissored" },
	{ "triangles_0tex", GX_SETUP, 0xac3f, { 1, 0 }, "Triangles with no texture" },
	{ "triangles_1tex", GX_SETUP, 0xac7f, { 1, 0 }, "Triangles with 1 texture" },
	{ "triangles_2tex", GX_SETUP, 0xacbf, { 1, 0 }, "Triangles with 2 textures" },
	{ "triangles_3tex", GX_SETUP, 0xacff, { 1, 0 }, "Triangles with 3 textures" },
	{ "triangles_4tex", GX_SETUP, 0xad3f, { 1, 0 }, "Triangles with 4 textures" },
	{ "triangles_5tex", GX_SETUP, 0xad7f, { 1, 0 }, "Triangles with 5 textures" },
	{ "triangles_6tex", GX_SETUP, 0xadbf, { 1, 0 }, "Triangles with 6 textures" },
	{ "triangles_7tex", GX_SETUP, 0xadff, { 1, 0 }, "Triangles with 7 textures" },
	{ "triangles_8tex", GX_SETUP, 0xae3f, { 1, 0 }, "Triangles with 8 textures" },
	{ "triangles_0clr", GX_SETUP, 0xa27f, { 1, 0 }, "Triangles with no colour" },
	{ "triangles_1clr", GX_SETUP, 0xa67f, { 1, 0 }, "Triangles with 1 colour" },
	{ "triangles_2clr", GX_SETUP, 0xaa7f, { 1, 0 }, "Triangles with 2 colours" },
	{ "quad_0cvg", GX_RASTER, 0x2c0c6, { 1, 0 }, "Pixel quads with no pixel covered" },
	{ "quad_non0cvg", GX_RASTER, 0x2c16b, { 1, 0 }, "Pixel quads with any pixel covered" },
	{ "quad_1cvg", GX_RASTER, 0x2c0e7, { 1, 0 }, "Pixel quads with 1 pixel covered" },
	{ "quad_2cvg", GX_RASTER, 0x2c108, { 1, 0 }, "Pixel quads with 2 pixels covered" },
	{ "quad_3cvg", GX_RASTER, 0x2c129, { 1, 0 }, "Pixel quads with 3 pixels covered" },
	{ "quad_4cvg", GX_RASTER, 0x2c14a, { 1, 0 }, "Pixel quads with 4 pixels covered" },
	{ "avg_quad_cnt", GX_RASTER, 0x2c1ad, { 1, 0 }, "Raw count behind the quad average" },
	{ "xf_clocks", GX_TRANSFORM, 0x021, { 1, 0 }, "GPU clocks, counted in PERF0" },
};

/* Each command is these bytes, then the code, big-endian, in the rest of its size. */
static const struct {
	u8 size;
	u8 bytes[9];
} commands[] = {
	[GX_TRANSFORM] = { 9, { LOAD_XF_REGISTER, 0, 0, 0x10, 0x06 } },
	[GX_SETUP] = { 5, { LOAD_BP_REGISTER, 0x23 } },
	[GX_RASTER] = { 5, { LOAD_BP_REGISTER, 0x24 } },
	[GX_TEXTURE] = { 5, { LOAD_BP_REGISTER, 0x67 } },
	[GX_VERTEX_CACHE] = { 6, { LOAD_CP_REGISTER, 0x20 } },
};

static void append(struct xpmu_gx_fetch *fetch, enum gx_selector selector, u32 code)
{
	memcpy(fetch->bytes + fetch->size, commands[selector].bytes, commands[selector].size);
	fetch->size += commands[selector].size;
	if (selector == GX_VERTEX_CACHE)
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
