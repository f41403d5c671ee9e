# SPDX-License-Identifier: LGPL-2.1-or-later
# The counters that G77 and G610 have in the same places. Other catalogs include this one.
counters:
  - {name: tiler_active, block: tiler, index: 4, unit: cycles,
     description: Cycles in which the tiler had work,
     machine_name: MaliTilerActiveCy, streamline_name: MaliGPUCyclesTilerActive}
  - {name: triangles, block: tiler, index: 6, unit: primitives,
     description: Triangles that entered the tiler,
     machine_name: MaliGeomTrianglePrim, streamline_name: MaliInputPrimitivesTrianglePrimitives}
  - {name: lines, block: tiler, index: 7, unit: primitives,
     description: Lines that entered the tiler,
     machine_name: MaliGeomLinePrim, streamline_name: MaliInputPrimitivesLinePrimitives}
  - {name: points, block: tiler, index: 8, unit: primitives,
     description: Points that entered the tiler,
     machine_name: MaliGeomPointPrim, streamline_name: MaliInputPrimitivesPointPrimitives}
  - {name: front_facing, block: tiler, index: 9, unit: primitives,
     description: Surviving triangles that face the camera,
     machine_name: MaliGeomFrontFacePrim, streamline_name: MaliVisiblePrimitivesFrontFacingPrimitives}
  - {name: back_facing, block: tiler, index: 10, unit: primitives,
     description: Surviving triangles that face away from the camera,
     machine_name: MaliGeomBackFacePrim, streamline_name: MaliVisiblePrimitivesBackFacingPrimitives}
  - {name: prim_visible, block: tiler, index: 11, unit: primitives,
     description: Primitives that survived every culling stage,
     machine_name: MaliGeomVisiblePrim, streamline_name: MaliPrimitiveCullingVisiblePrimitives}
  - {name: prim_culled, block: tiler, index: 12, unit: primitives,
     description: Primitives dropped for facing the wrong way or lying off screen,
     machine_name: MaliGeomFaceXYPlaneCullPrim, streamline_name: MaliPrimitiveCullingFacingOrXYPlaneTestCulledPrimitives}
  - {name: prim_clipped, block: tiler, index: 13, unit: primitives,
     description: Primitives dropped for lying outside the near and far planes,
     machine_name: MaliGeomZPlaneCullPrim, streamline_name: MaliPrimitiveCullingZPlaneTestCulledPrimitives}
  - {name: prim_sat_culled, block: tiler, index: 14, unit: primitives, aliases: [prim_sample_culled],
     description: Primitives dropped for being too small to cover a sample,
     machine_name: MaliGeomSampleCullPrim, streamline_name: MaliPrimitiveCullingSampleTestCulledPrimitives}
  - {name: bus_read, block: tiler, index: 17, unit: beats,
     description: Data that the tiler read from the memory system,
     machine_name: MaliTilerRdBt, streamline_name: MaliTilerL2AccessesReadBeats}
  - {name: idvs_pos_shad_req, block: tiler, index: 21, unit: requests, aliases: [pos_shader_warps],
     description: Groups of four vertices sent for position shading,
     machine_name: MaliGeomPosShadTask, streamline_name: MaliTilerShadingRequestsPositionShadingRequests}
  - {name: idvs_pos_shad_stall, block: tiler, index: 23, unit: cycles, aliases: [pos_shader_stall],
     description: Cycles in which the tiler could not hand over position shading,
     machine_name: MaliTilerPosShadStallCy, streamline_name: MaliTilerStallCyclesPositionShadingStalls}
  - {name: idvs_pos_fifo_full, block: tiler, index: 24, unit: cycles, aliases: [pos_fifo_full],
     description: Cycles in which the buffer of shaded positions was full,
     machine_name: MaliTilerPosShadFIFOFullCy, streamline_name: MaliTilerStallCyclesPositionFIFOFullStalls}
  - {name: vcache_hit, block: tiler, index: 26, unit: requests,
     description: Vertex positions that the tiler found in its cache,
     machine_name: MaliTilerPosCacheHit, streamline_name: MaliTilerVertexCachePositionCacheHits}
  - {name: vcache_miss, block: tiler, index: 27, unit: requests,
     description: Vertex positions that the tiler had to fetch,
     machine_name: MaliTilerPosCacheMiss, streamline_name: MaliTilerVertexCachePositionCacheMisses}
  - {name: idvs_vbu_hit, block: tiler, index: 34, unit: requests, aliases: [vbu_hit],
     description: Lookups of vertices whose varyings were shaded already,
     machine_name: MaliTilerVarCacheHit, streamline_name: MaliTilerVertexCacheVaryingCacheHits}
  - {name: idvs_vbu_miss, block: tiler, index: 35, unit: requests,
     description: Lookups of vertices whose varyings had yet to be shaded,
     machine_name: MaliTilerVarCacheMiss, streamline_name: MaliTilerVertexCacheVaryingCacheMisses}
  - {name: idvs_var_shad_req, block: tiler, index: 37, unit: requests, aliases: [var_shader_warps],
     description: Groups of four vertices sent for varying shading,
     machine_name: MaliGeomVarShadTask, streamline_name: MaliTilerShadingRequestsVaryingShadingRequests}
  - {name: idvs_var_shad_stall, block: tiler, index: 38, unit: cycles, aliases: [var_shader_stall],
     description: Cycles in which the tiler could not hand over varying shading,
     machine_name: MaliTilerVarShadStallCy, streamline_name: MaliTilerStallCyclesVaryingShadingStalls}
  - {name: mmu_requests, block: memory, index: 4, unit: requests,
     description: Address translations asked of the main MMU,
     machine_name: MaliMMULookup, streamline_name: MaliStage1MMUTranslationsMMULookups}
  - {name: mmu_table_reads_l3, block: memory, index: 5, unit: requests,
     description: Reads of level 3 page tables,
     machine_name: MaliMMUL3Rd, streamline_name: MaliStage1MMUTranslationsL3TableReads}
  - {name: mmu_table_reads_l2, block: memory, index: 6, unit: requests, aliases: [mmu_table_walk],
     description: Reads of level 2 page tables,
     machine_name: MaliMMUL2Rd, streamline_name: MaliStage1MMUTranslationsL2TableReads}
  - {name: mmu_hit_l3, block: memory, index: 7, unit: requests,
     description: Translations that found their level 3 entry in the TLB,
     machine_name: MaliMMUL3Hit, streamline_name: MaliStage1MMUTranslationsL3TableReadHits}
  - {name: mmu_hit_l2, block: memory, index: 8, unit: requests, aliases: [mmu_hit],
     description: Translations that found their level 2 entry in the TLB,
     machine_name: MaliMMUL2Hit, streamline_name: MaliStage1MMUTranslationsL2TableReadHits}
  - {name: l2_rd_msg_in, block: memory, index: 16, unit: requests,
     description: Reads that the GPU's own units asked of the L2 cache,
     machine_name: MaliL2CacheRd, streamline_name: MaliL2CacheRequestsReadRequests}
  - {name: l2_rd_msg_in_stall, block: memory, index: 17, unit: cycles,
     description: Cycles in which a unit's read waited to enter the L2 cache,
     machine_name: MaliL2CacheRdStallCy, streamline_name: MaliL2CacheStallCyclesReadStalls}
  - {name: l2_wr_msg_in, block: memory, index: 18, unit: requests,
     description: Writes that the GPU's own units asked of the L2 cache,
     machine_name: MaliL2CacheWr, streamline_name: MaliL2CacheRequestsWriteRequests}
  - {name: l2_wr_msg_in_stall, block: memory, index: 19, unit: cycles,
     description: Cycles in which a unit's write waited to enter the L2 cache,
     machine_name: MaliL2CacheWrStallCy, streamline_name: MaliL2CacheStallCyclesWriteStalls}
  - {name: l2_snp_msg_in, block: memory, index: 20, unit: requests,
     description: Snoops that the GPU's own units asked of the L2 cache,
     machine_name: MaliL2CacheSnp, streamline_name: MaliL2CacheRequestsSnoopRequests}
  - {name: l2_snp_msg_in_stall, block: memory, index: 21, unit: cycles,
     description: Cycles in which a unit's snoop waited to enter the L2 cache,
     machine_name: MaliL2CacheSnpStallCy, streamline_name: MaliL2CacheStallCyclesSnoopStalls}
  - {name: l2_rd_msg_out, block: memory, index: 22, unit: requests,
     description: Reads that the L2 cache asked of the shader cores' L1 caches,
     machine_name: MaliL2CacheL1Rd, streamline_name: MaliL2CacheRequestsL1ReadRequests}
  - {name: l2_rd_msg_out_stall, block: memory, index: 23, unit: cycles,
     description: Cycles in which a read from the L2 cache to an L1 cache waited,
     machine_name: MaliL2CacheL1RdStallCy, streamline_name: MaliL2CacheStallCyclesL1ReadStalls}
  - {name: l2_wr_msg_out, block: memory, index: 24, unit: requests,
     description: Answers to writes that the L2 cache sent to the GPU's own units,
     machine_name: MaliL2CacheL1Wr, streamline_name: MaliL2CacheRequestsL1WriteRequests}
  - {name: l2_any_lookup, block: memory, index: 25, unit: requests,
     description: L2 cache lookups of every kind,
     machine_name: MaliL2CacheLookup, streamline_name: MaliL2CacheLookupsAnyLookups}
  - {name: l2_read_lookup, block: memory, index: 26, unit: requests,
     description: L2 cache lookups for reads,
     machine_name: MaliL2CacheRdLookup, streamline_name: MaliL2CacheLookupsReadLookups}
  - {name: l2_write_lookup, block: memory, index: 27, unit: requests,
     description: L2 cache lookups for writes,
     machine_name: MaliL2CacheWrLookup, streamline_name: MaliL2CacheLookupsWriteLookups}
  - {name: l2_ext_snoop_lookup, block: memory, index: 28, unit: requests,
     description: L2 cache lookups caused by snoops from outside the GPU,
     machine_name: MaliL2CacheSnpLookup, streamline_name: MaliL2CacheLookupsExternalSnoopLookups}
  - {name: l2_ext_read, block: memory, index: 29, unit: transactions,
     description: Reads sent to external memory,
     machine_name: MaliExtBusRd, streamline_name: MaliExternalBusAccessesReadTransactions}
  - {name: l2_ext_read_nosnp, block: memory, index: 30, unit: transactions,
     description: External reads that needed no coherency,
     machine_name: MaliExtBusRdNoSnoop, streamline_name: MaliExternalBusAccessesReadNoSnoopTransactions}
  - {name: l2_ext_read_unique, block: memory, index: 31, unit: transactions,
     description: Coherent external reads that took sole ownership of a line,
     machine_name: MaliExtBusRdUnique, streamline_name: MaliExternalBusAccessesReadUniqueTransactions}
  - {name: l2_ext_read_beats, block: memory, index: 32, unit: beats,
     description: Data read from external memory; a beat is bus_bytes long,
     machine_name: MaliExtBusRdBt, streamline_name: MaliExternalBusBeatsReadBeats}
  - {name: l2_ext_ar_stall, block: memory, index: 33, unit: cycles,
     description: Cycles in which the external bus held a read back,
     machine_name: MaliExtBusRdStallCy, streamline_name: MaliExternalBusStallCyclesReadStalls}
  - {name: l2_ext_ar_cnt_q1, block: memory, index: 34, unit: transactions,
     description: External reads begun with under a quarter of the slots in use,
     machine_name: MaliExtBusRdOTQ1, streamline_name: MaliExternalBusOutstandingReads025Outstanding}
  - {name: l2_ext_ar_cnt_q2, block: memory, index: 35, unit: transactions,
     description: External reads begun with a quarter to half of the slots in use,
     machine_name: MaliExtBusRdOTQ2, streamline_name: MaliExternalBusOutstandingReads2550Outstanding}
  - {name: l2_ext_ar_cnt_q3, block: memory, index: 36, unit: transactions,
     description: External reads begun with half to three quarters of the slots in use,
     machine_name: MaliExtBusRdOTQ3, streamline_name: MaliExternalBusOutstandingReads5075Outstanding}
  - {name: l2_ext_rresp_0_127, block: memory, index: 37, unit: beats,
     description: External read beats that came after 0 to 127 cycles,
     machine_name: MaliExtBusRdLat0, streamline_name: MaliExternalBusReadLatency0127Cycles}
  - {name: l2_ext_rresp_128_191, block: memory, index: 38, unit: beats,
     description: External read beats that came after 128 to 191 cycles,
     machine_name: MaliExtBusRdLat128, streamline_name: MaliExternalBusReadLatency128191Cycles}
  - {name: l2_ext_rresp_192_255, block: memory, index: 39, unit: beats,
     description: External read beats that came after 192 to 255 cycles,
     machine_name: MaliExtBusRdLat192, streamline_name: MaliExternalBusReadLatency192255Cycles}
  - {name: l2_ext_rresp_256_319, block: memory, index: 40, unit: beats,
     description: External read beats that came after 256 to 319 cycles,
     machine_name: MaliExtBusRdLat256, streamline_name: MaliExternalBusReadLatency256319Cycles}
  - {name: l2_ext_rresp_320_383, block: memory, index: 41, unit: beats,
     description: External read beats that came after 320 to 383 cycles,
     machine_name: MaliExtBusRdLat320, streamline_name: MaliExternalBusReadLatency320383Cycles}
  - {name: l2_ext_write, block: memory, index: 42, unit: transactions,
     description: Writes sent to external memory,
     machine_name: MaliExtBusWr, streamline_name: MaliExternalBusAccessesWriteTransactions}
  - {name: l2_ext_write_nosnp_full, block: memory, index: 43, unit: transactions,
     description: "External writes of a whole line, without coherency",
     machine_name: MaliExtBusWrNoSnoopFull, streamline_name: MaliExternalBusAccessesWriteNoSnoopFullTransactions}
  - {name: l2_ext_write_nosnp_ptl, block: memory, index: 44, unit: transactions,
     description: "External writes of part of a line, without coherency",
     machine_name: MaliExtBusWrNoSnoopPart, streamline_name: MaliExternalBusAccessesWriteNoSnoopPartialTransactions}
  - {name: l2_ext_write_snp_full, block: memory, index: 45, unit: transactions,
     description: Coherent external writes of a whole line,
     machine_name: MaliExtBusWrSnoopFull, streamline_name: MaliExternalBusAccessesWriteSnoopFullTransactions}
  - {name: l2_ext_write_snp_ptl, block: memory, index: 46, unit: transactions,
     description: Coherent external writes of part of a line,
     machine_name: MaliExtBusWrSnoopPart, streamline_name: MaliExternalBusAccessesWriteSnoopPartialTransactions}
  - {name: l2_ext_write_beats, block: memory, index: 47, unit: beats,
     description: Data written to external memory; a beat is bus_bytes long,
     machine_name: MaliExtBusWrBt, streamline_name: MaliExternalBusBeatsWriteBeats}
  - {name: l2_ext_w_stall, block: memory, index: 48, unit: cycles,
     description: Cycles in which the external bus held a write back,
     machine_name: MaliExtBusWrStallCy, streamline_name: MaliExternalBusStallCyclesWriteStalls}
  - {name: l2_ext_aw_cnt_q1, block: memory, index: 49, unit: transactions,
     description: External writes begun with under a quarter of the slots in use,
     machine_name: MaliExtBusWrOTQ1, streamline_name: MaliExternalBusOutstandingWrites025Outstanding}
  - {name: l2_ext_aw_cnt_q2, block: memory, index: 50, unit: transactions,
     description: External writes begun with a quarter to half of the slots in use,
     machine_name: MaliExtBusWrOTQ2, streamline_name: MaliExternalBusOutstandingWrites2550Outstanding}
  - {name: l2_ext_aw_cnt_q3, block: memory, index: 51, unit: transactions,
     description: External writes begun with half to three quarters of the slots in use,
     machine_name: MaliExtBusWrOTQ3, streamline_name: MaliExternalBusOutstandingWrites5075Outstanding}
  - {name: l2_ext_snoop, block: memory, index: 52, unit: transactions,
     description: Snoops that came from outside the GPU,
     machine_name: MaliL2CacheIncSnp, streamline_name: MaliExternalBusAccessesSnoopTransactions}
  - {name: l2_ext_snoop_stall, block: memory, index: 53, unit: cycles,
     description: Cycles in which a snoop from outside had to wait,
     machine_name: MaliL2CacheIncSnpStallCy, streamline_name: MaliExternalBusStallCyclesSnoopStalls}
  - {name: frag_active, block: shader_core, index: 4, unit: cycles,
     description: Cycles in which a shader core had fragment work,
     machine_name: MaliFragActiveCy, streamline_name: MaliShaderCoreCyclesFragmentActive}
  - {name: frag_primitives_out, block: shader_core, index: 5, unit: primitives,
     description: "Primitives read from tile lists, once for each tile",
     machine_name: MaliFragRdPrim, streamline_name: MaliFragmentPrimitivesLoadedPrimitives}
  - {name: frag_prim_rast, block: shader_core, index: 6, unit: primitives,
     description: "Primitives rasterized, once for each tile that they touch",
     machine_name: MaliFragRastPrim, streamline_name: MaliFragmentPrimitivesRasterizedPrimitives}
  - {name: frag_fpk_active, block: shader_core, index: 7, unit: cycles,
     description: Cycles in which quads waited in the forward pixel kill buffer; high is good,
     machine_name: MaliFragFPKActiveCy, streamline_name: MaliShaderCoreCyclesFragmentPrePipeBufferActive}
  - {name: frag_warps, block: shader_core, index: 9, unit: warps,
     description: Warps started for fragment work,
     machine_name: MaliFragWarp, streamline_name: MaliShaderWarpsFragmentWarps}
  - {name: frag_partial_quads_rast, block: shader_core, index: 10, unit: quads,
     description: Rasterized quads that their primitive covers only in part,
     machine_name: MaliFragRastPartQd, streamline_name: MaliFragmentQuadsPartialRasterizedFineQuads}
  - {name: frag_quads_rast, block: shader_core, index: 11, unit: quads,
     description: Quads of 2x2 pixels that the rasterizer made,
     machine_name: MaliFragRastQd, streamline_name: MaliFragmentQuadsRasterizedFineQuads}
  - {name: frag_quads_ezs_test, block: shader_core, index: 12, unit: quads,
     description: Quads tested for depth and stencil before shading,
     machine_name: MaliFragEZSTestQd, streamline_name: MaliFragmentZSQuadsEarlyZSTestedQuads}
  - {name: frag_quads_ezs_update, block: shader_core, index: 13, unit: quads,
     description: Quads that wrote depth or stencil before shading,
     machine_name: MaliFragEZSUpdateQd, streamline_name: MaliFragmentZSQuadsEarlyZSUpdatedQuads}
  - {name: frag_quads_ezs_kill, block: shader_core, index: 14, unit: quads,
     description: Quads dropped by depth or stencil before shading,
     machine_name: MaliFragEZSKillQd, streamline_name: MaliFragmentZSQuadsEarlyZSKilledQuads}
  - {name: frag_lzs_test, block: shader_core, index: 15, unit: quads,
     description: Quads tested for depth and stencil after shading,
     machine_name: MaliFragLZSTestQd, streamline_name: MaliFragmentZSQuadsLateZSTestedQuads}
  - {name: frag_lzs_kill, block: shader_core, index: 16, unit: quads,
     description: Quads dropped by depth or stencil after shading,
     machine_name: MaliFragLZSKillQd, streamline_name: MaliFragmentZSQuadsLateZSKilledQuads}
  - {name: warp_reg_size_64, block: shader_core, index: 17, unit: warps,
     description: "Warps that need over 32 registers, so that half as many fit",
     machine_name: MaliCoreAllRegsWarp, streamline_name: MaliShaderWarpsAllRegisterWarps}
  - {name: frag_ptiles, block: shader_core, index: 18, unit: tiles,
     description: Tiles rendered,
     machine_name: MaliFragTile, streamline_name: MaliFragmentTilesTiles}
  - {name: frag_trans_elim, block: shader_core, index: 19, unit: tiles,
     description: "Tiles not written out, because memory held the same pixels",
     machine_name: MaliFragTileKill, streamline_name: MaliFragmentTilesKilledUnchangedTiles}
  - {name: quad_fpk_killer, block: shader_core, index: 20, unit: quads,
     description: "Opaque quads, which can hide earlier ones before those are shaded",
     machine_name: MaliFragOpaqueQd, streamline_name: MaliFragmentFPKHSRQuadsOccludingQuads}
  - {name: full_quad_warps, block: shader_core, index: 21, unit: warps, aliases: [full_warps],
     description: Warps that started with no empty thread slot,
     machine_name: MaliCoreFullWarp, streamline_name: MaliShaderWarpsFullWarps}
  - {name: compute_active, block: shader_core, index: 22, unit: cycles,
     description: Cycles in which a shader core had vertex or compute work,
     machine_name: MaliNonFragActiveCy, streamline_name: MaliShaderCoreCyclesNonFragmentActive}
  - {name: compute_tasks, block: shader_core, index: 23, unit: tasks,
     description: Vertex and compute tasks that the shader cores took on,
     machine_name: MaliNonFragTask, streamline_name: MaliShaderCoreTasksNonFragmentTasks}
  - {name: compute_warps, block: shader_core, index: 24, unit: warps, aliases: [compute_threads],
     description: Warps started for vertex and compute work,
     machine_name: MaliNonFragWarp, streamline_name: MaliShaderWarpsNonFragmentWarps}
  - {name: exec_core_active, block: shader_core, index: 26, unit: cycles,
     description: Cycles in which a shader core had at least one warp to run,
     machine_name: MaliCoreActiveCy, streamline_name: MaliShaderCoreCyclesExecutionCoreActive}
  - {name: exec_instr_fma, block: shader_core, index: 27, unit: instructions,
     description: Instructions run by the multiply-add pipe,
     machine_name: MaliEngFMAInstr, streamline_name: MaliALUInstructionsFMAPipeInstructions}
  - {name: exec_instr_cvt, block: shader_core, index: 28, unit: instructions,
     description: Instructions run by the convert pipe,
     machine_name: MaliEngCVTInstr, streamline_name: MaliALUInstructionsCVTPipeInstructions}
  - {name: exec_instr_sfu, block: shader_core, index: 29, unit: instructions,
     description: Instructions run by the special-function pipe,
     machine_name: MaliEngSFUInstr, streamline_name: MaliALUInstructionsSFUPipeInstructions}
  - {name: exec_instr_diverged, block: shader_core, index: 31, unit: instructions,
     description: Instructions run while a warp's threads were on different paths,
     machine_name: MaliEngDivergedInstr, streamline_name: MaliALUInstructionsDivergedInstructions}
  - {name: exec_icache_miss, block: shader_core, index: 32, unit: requests,
     description: Misses in the instruction cache,
     machine_name: MaliEngICacheMiss, streamline_name: MaliInstructionCacheICacheMisses}
  - {name: exec_starve_arith, block: shader_core, index: 33, unit: cycles,
     description: Cycles in which the arithmetic unit had no warp ready,
     machine_name: MaliEngStarveCy, streamline_name: MaliShaderCoreStallCyclesExecutionEngineStarvation}
  - {name: call_blend_shader, block: shader_core, index: 34, unit: instructions,
     description: Blends that needed a shader instead of the fixed-function unit,
     machine_name: MaliEngSWBlendInstr, streamline_name: MaliALUInstructionsBlendShaderInstructions}
  - {name: tex_msgi_num_flits, block: shader_core, index: 35, unit: beats,
     description: Request data sent to the texture unit,
     machine_name: MaliTexInBt, streamline_name: MaliTextureUnitBusInputBeats}
  - {name: tex_dfch_clk_stalled, block: shader_core, index: 36, unit: cycles,
     description: Cycles in which the texture unit waited for a descriptor,
     machine_name: MaliTexDescStallCy, streamline_name: MaliTextureUnitStallCyclesDescriptorStalls}
  - {name: tex_tfch_clk_stalled, block: shader_core, index: 37, unit: cycles,
     description: Cycles in which the texture unit waited to fetch texels,
     machine_name: MaliTexDataFetchStallCy, streamline_name: MaliTextureUnitStallCyclesFetchQueueStalls}
  - {name: tex_tfch_starved_pending_data_fetch, block: shader_core, index: 38, unit: cycles,
     description: Cycles in which the filter stood idle until texels arrived,
     machine_name: MaliTexFiltStallCy, streamline_name: MaliTextureUnitStallCyclesFilteringUnitStalls}
  - {name: tex_filt_num_operations, block: shader_core, index: 39, unit: cycles,
     description: Cycles in which the texture unit filtered,
     machine_name: MaliTexFiltIssueCy, streamline_name: MaliTextureUnitCyclesFilteringActive}
  - {name: tex_filt_num_fxr_operations, block: shader_core, index: 40, unit: cycles,
     description: Cycles of bilinear filtering at the unit's full width,
     machine_name: MaliTexFullBiFiltCy, streamline_name: MaliTextureUnitCyclesFullBilinearFilteringActive}
  - {name: tex_filt_num_fst_operations, block: shader_core, index: 41, unit: cycles,
     description: Cycles of trilinear filtering at the unit's full width,
     machine_name: MaliTexFullTriFiltCy, streamline_name: MaliTextureUnitCyclesFullTrilinearFilteringActive}
  - {name: tex_msgo_num_msg, block: shader_core, index: 42, unit: issues,
     description: Results sent back by the texture unit,
     machine_name: MaliTexOutMsg, streamline_name: MaliTextureUnitQuadsTextureMessages}
  - {name: tex_msgo_num_flits, block: shader_core, index: 43, unit: beats, aliases: [tex_rsps_num_operations],
     description: Result data sent back by the texture unit,
     machine_name: MaliTexOutBt, streamline_name: MaliTextureUnitBusOutputBeats}
  - {name: ls_mem_read_full, block: shader_core, index: 44, unit: cycles,
     description: Loads that used the cache's whole width,
     machine_name: MaliLSFullRd, streamline_name: MaliLoadStoreUnitCyclesFullReads}
  - {name: ls_mem_read_short, block: shader_core, index: 45, unit: cycles,
     description: Loads that used only part of the cache's width,
     machine_name: MaliLSPartRd, streamline_name: MaliLoadStoreUnitCyclesPartialReads}
  - {name: ls_mem_write_full, block: shader_core, index: 46, unit: cycles,
     description: Stores that used the cache's whole width,
     machine_name: MaliLSFullWr, streamline_name: MaliLoadStoreUnitCyclesFullWrites}
  - {name: ls_mem_write_short, block: shader_core, index: 47, unit: cycles,
     description: Stores that used only part of the cache's width,
     machine_name: MaliLSPartWr, streamline_name: MaliLoadStoreUnitCyclesPartialWrites}
  - {name: ls_mem_atomic, block: shader_core, index: 48, unit: cycles, aliases: [lsc_atomic_op],
     description: Atomic accesses by the load/store unit,
     machine_name: MaliLSAtomic, streamline_name: MaliLoadStoreUnitCyclesAtomicAccesses}
  - {name: vary_instr, block: shader_core, index: 49, unit: requests,
     description: "Interpolation instructions, each for a whole warp",
     machine_name: MaliVarInstr, streamline_name: MaliVaryingUnitRequestsInterpolationRequests}
  - {name: vary_slot_32, block: shader_core, index: 50, unit: issues,
     description: Slots of the varying unit spent on 32-bit interpolation,
     machine_name: MaliVar32IssueSlot, streamline_name: MaliVaryingUnitRequests32BitInterpolationSlots}
  - {name: vary_slot_16, block: shader_core, index: 51, unit: issues,
     description: Slots of the varying unit spent on 16-bit interpolation,
     machine_name: MaliVar16IssueSlot, streamline_name: MaliVaryingUnitRequests16BitInterpolationSlots}
  - {name: attr_instr, block: shader_core, index: 52, unit: instructions,
     description: Instructions run by the attribute unit,
     machine_name: MaliAttrInstr, streamline_name: MaliAttributeUnitRequestsAttributeRequests}
  - {name: beats_rd_ftc, block: shader_core, index: 54, unit: beats,
     description: Data that the fragment front end read through the L2 cache,
     machine_name: MaliSCBusFFEL2RdBt, streamline_name: MaliShaderCoreL2ReadsFragmentFrontEndBeats}
  - {name: beats_rd_ftc_ext, block: shader_core, index: 55, unit: beats,
     description: Data for the fragment front end that missed the L2 cache,
     machine_name: MaliSCBusFFEExtRdBt, streamline_name: MaliShaderCoreExternalReadsFragmentFrontEndBeats}
  - {name: beats_rd_lsc, block: shader_core, index: 56, unit: beats,
     description: Data that the load/store unit read through the L2 cache,
     machine_name: MaliSCBusLSL2RdBt, streamline_name: MaliShaderCoreL2ReadsLoadStoreUnitBeats}
  - {name: beats_rd_lsc_ext, block: shader_core, index: 57, unit: beats,
     description: Data for the load/store unit that missed the L2 cache,
     machine_name: MaliSCBusLSExtRdBt, streamline_name: MaliShaderCoreExternalReadsLoadStoreUnitBeats}
  - {name: beats_rd_tex, block: shader_core, index: 58, unit: beats,
     description: Data that the texture unit read through the L2 cache,
     machine_name: MaliSCBusTexL2RdBt, streamline_name: MaliShaderCoreL2ReadsTextureUnitBeats}
  - {name: beats_rd_tex_ext, block: shader_core, index: 59, unit: beats,
     description: Data for the texture unit that missed the L2 cache,
     machine_name: MaliSCBusTexExtRdBt, streamline_name: MaliShaderCoreExternalReadsTextureUnitBeats}
  - {name: beats_rd_other, block: shader_core, index: 60, unit: beats,
     description: Data that a core's other units read through the L2 cache,
     machine_name: MaliSCBusOtherL2RdBt, streamline_name: MaliShaderCoreL2ReadsOtherUnitBeats}
  - {name: beats_wr_lsc_other, block: shader_core, index: 61, unit: beats,
     description: Data that the load/store unit wrote for any other reason,
     machine_name: MaliSCBusLSOtherWrBt, streamline_name: MaliShaderCoreL2WritesLoadStoreUnitOtherBeats}
  - {name: beats_wr_tib, block: shader_core, index: 62, unit: beats,
     description: Finished tiles' data written to the L2 cache,
     machine_name: MaliSCBusTileWrBt, streamline_name: MaliShaderCoreL2WritesTileUnitBeats}
  - {name: beats_wr_lsc_wb, block: shader_core, index: 63, unit: beats,
     description: Data that the load/store cache wrote back to the L2 cache,
     machine_name: MaliSCBusLSWBWrBt, streamline_name: MaliShaderCoreL2WritesLoadStoreUnitWriteBackBeats}
