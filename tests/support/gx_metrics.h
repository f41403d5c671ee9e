/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef XPMU_TESTS_GX_METRICS_H
#define XPMU_TESTS_GX_METRICS_H

#include "driver/model/env.h"
#include "tests/modules/gx_model.h"

/* From libogc2's GX_SetGPMetric() and GX_ReadGPMetric(), PERF1 first and by number. */
static const struct metric {
	const char *name;
	unsigned int unit, code, weights[2];
} metrics[] = {
	{ "texels", BP_67, 0x42, { 0, 4 } },
	{ "tx_idle", BP_67, 0x84, { 0, 1 } },
	{ "tx_regs", BP_67, 0x63, { 0, 1 } },
	{ "tx_memstall", BP_67, 0x129, { 0, 1 } },
	{ "tc_check1_2", BP_67, 0x14b, { 1, 2 } },
	{ "tc_check3_4", BP_67, 0x18d, { 3, 4 } },
	{ "tc_check5_6", BP_67, 0x1cf, { 5, 6 } },
	{ "tc_check7_8", BP_67, 0x211, { 7, 8 } },
	{ "tc_miss", BP_67, 0x252, { 0, 1 } },
	{ "vc_elemq_full", CP_20, 2, { 0, 1 } },
	{ "vc_missq_full", CP_20, 3, { 0, 1 } },
	{ "vc_memreq_full", CP_20, 4, { 0, 1 } },
	{ "vc_status7", CP_20, 5, { 0, 1 } },
	{ "vc_missrep_full", CP_20, 6, { 0, 1 } },
	{ "vc_streambuf_low", CP_20, 7, { 0, 1 } },
	{ "vc_all_stalls", CP_20, 9, { 0, 1 } },
	{ "vertices", CP_20, 8, { 0, 1 } },
	{ "fifo_req", MMIO_06, 2, { 1, 0 } },
	{ "call_req", MMIO_06, 3, { 1, 0 } },
	{ "vc_miss_req", MMIO_06, 4, { 1, 0 } },
	{ "cp_all_req", MMIO_06, 5, { 1, 0 } },
	{ "clocks", BP_67, 0x21, { 0, 1 } },
	{ "xf_vertices", XF_1006, 0x273, { 1, 0 } },
	{ "clip_vtx", XF_1006, 0x14a, { 1, 0 } },
	{ "clip_clks", XF_1006, 0x16b, { 1, 0 } },
	{ "xf_wait_in", XF_1006, 0x84, { 1, 0 } },
	{ "xf_wait_out", XF_1006, 0xc6, { 1, 0 } },
	{ "xf_xfrm_clks", XF_1006, 0x210, { 1, 0 } },
	{ "xf_lit_clks", XF_1006, 0x252, { 1, 0 } },
	{ "xf_bot_clks", XF_1006, 0x231, { 1, 0 } },
	{ "xf_regld_clks", XF_1006, 0x1ad, { 1, 0 } },
	{ "xf_regrd_clks", XF_1006, 0x1ce, { 1, 0 } },
	{ "xf_clocks", XF_1006, 0x21, { 1, 0 } },
	{ "clip_ratio_total", XF_1006, 0x153, { 1, 0 } },
	{ "clip_ratio_clipped", XF_1006, 0x153, { 0, 1 } },
	{ "triangles", BP_23, 0xae7f, { 1, 0 } },
	{ "triangles_culled", BP_23, 0x8e7f, { 1, 0 } },
	{ "triangles_passed", BP_23, 0x9e7f, { 1, 0 } },
	{ "triangles_scissored", BP_23, 0x1e7f, { 1, 0 } },
#define TEXTURES(n)                                                \
	{                                                          \
		"triangles_" #n "tex", BP_23, 0xac3f + 0x40 * (n), \
		{                                                  \
			1, 0                                       \
		}                                                  \
	}
#define COLOURS(n)                                                  \
	{                                                           \
		"triangles_" #n "clr", BP_23, 0xa27f + 0x400 * (n), \
		{                                                   \
			1, 0                                        \
		}                                                   \
	}
	TEXTURES(0),
	TEXTURES(1),
	TEXTURES(2),
	TEXTURES(3),
	TEXTURES(4),
	TEXTURES(5),
	TEXTURES(6),
	TEXTURES(7),
	TEXTURES(8),
	COLOURS(0),
	COLOURS(1),
	COLOURS(2),
	{ "quad_0cvg", BP_24, 0x2c0c6, { 1, 0 } },
	{ "quad_non0cvg", BP_24, 0x2c16b, { 1, 0 } },
	{ "quad_1cvg", BP_24, 0x2c0e7, { 1, 0 } },
	{ "quad_2cvg", BP_24, 0x2c108, { 1, 0 } },
	{ "quad_3cvg", BP_24, 0x2c129, { 1, 0 } },
	{ "quad_4cvg", BP_24, 0x2c14a, { 1, 0 } },
	{ "avg_quad_cnt", BP_24, 0x2c1ad, { 1, 0 } },
};

#define NR_METRICS XPMU_COUNT(metrics)

#endif
