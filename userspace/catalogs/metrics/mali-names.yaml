# SPDX-License-Identifier: GPL-2.0-or-later
# Names for Mali counters that Arm's tools have used. The counter catalogs have today's.
gauges: [shader_cores, l2_slices, bus_bytes]

aliases:
  # Constants
  - {name: MALI_CONFIG_SHADER_CORE_COUNT, is: shader_cores}
  - {name: MALI_CONFIG_L2_CACHE_COUNT, is: l2_slices}
  - {name: MALI_CONFIG_EXT_BUS_BYTE_SIZE, is: bus_bytes}
  - {name: MALI_CONFIG_TIME_SPAN, is: elapsed}
  - {name: MaliConfigCoreCount, is: shader_cores}
  - {name: MaliConfigL2CacheCount, is: l2_slices}
  - {name: MaliConfigExtBusBeatSize, is: bus_bytes}
  - {name: MaliConstantsShaderCoreCount, is: shader_cores}
  - {name: MaliConstantsL2SliceCount, is: l2_slices}
  - {name: MaliConstantsBusWidthBits, is: bus_bytes, times: 8}
  - {name: ZOOM, is: elapsed}

  # Front end
  - {name: MaliGPUCyclesInterruptActive, is: MaliGPUIRQActiveCy}
  - {name: MaliGPUCyclesFragmentQueueActive, is: MaliFragQueueActiveCy}
  - {name: MaliGPUWaitCyclesFragmentDescriptorReadsCycles, is: MaliFragQueueWaitRdCy}
  - {name: MaliGPUWaitCyclesFragmentJobIssueCycles, is: MaliFragQueueWaitIssueCy}
  - {name: MaliGPUWaitCyclesFragmentJobDependencyCycles, is: MaliFragQueueWaitDepCy}
  - {name: MaliGPUWaitCyclesFragmentJobFinishCycles, is: MaliFragQueueWaitFinishCy}
  - {name: MaliGPUWaitCyclesNonFragmentDescriptorReadCycles, is: MaliNonFragQueueWaitRdCy}
  - {name: MaliGPUWaitCyclesNonFragmentJobIssueCycles, is: MaliNonFragQueueWaitIssueCy}
  - {name: MaliGPUWaitCyclesNonFragmentJobDependencyCycles, is: MaliNonFragQueueWaitDepCy}
  - {name: MaliGPUWaitCyclesNonFragmentJobFinishCycles, is: MaliNonFragQueueWaitFinishCy}
  - {name: MaliGPUWaitCyclesFragmentQueueEndpointStall, is: MaliFragQueueAssignStallCy}

  # Tiler
  - {name: MaliPrimitiveCullingFacingAndXYPlaneTestCulledPrimitives, is: MaliGeomFaceXYPlaneCullPrim}
  - {name: MaliTilerCyclesPositionShadingStallCycles, is: MaliTilerPosShadStallCy}
  - {name: MaliTilerCyclesPositionFIFOFullCycles, is: MaliTilerPosShadFIFOFullCy}

  # Memory
  - {name: MaliMMUStage1TranslationsMMULookups, is: MaliMMULookup}
  - {name: MaliL2CacheStallCyclesReadStallCycles, is: MaliL2CacheRdStallCy}
  - {name: MaliL2CacheStallCyclesWriteStallCycles, is: MaliL2CacheWrStallCy}
  - {name: MaliL2CacheStallCyclesSnoopStallCycles, is: MaliL2CacheSnpStallCy}
  - {name: MaliL2CacheStallCyclesL1ReadStallCycles, is: MaliL2CacheL1RdStallCy}
  - {name: MaliL2CacheLookupsAnyLookup, is: MaliL2CacheLookup}
  - {name: MaliL2CacheLookupsReadLookup, is: MaliL2CacheRdLookup}
  - {name: MaliL2CacheLookupsWriteLookup, is: MaliL2CacheWrLookup}
  - {name: MaliExternalBusAccessesReadTransaction, is: MaliExtBusRd}
  - {name: MaliExternalBusAccessesWriteTransaction, is: MaliExtBusWr}
  - {name: MaliExternalBusBeatsReadBeat, is: MaliExtBusRdBt}
  - {name: MaliExternalBusBeatsWriteBeat, is: MaliExtBusWrBt}
  - {name: MaliExternalBusStallsReadStallCycles, is: MaliExtBusRdStallCy}
  - {name: MaliExternalBusStallsWriteStallCycles, is: MaliExtBusWrStallCy}
  - {name: MaliExternalBusStallsSnoopStallCycles, is: MaliL2CacheIncSnpStallCy}

  # Shader core, as Streamline has named it since it shows sums
  - {name: MaliShaderCoreCyclesFragmentFPKBufferActive, is: MaliFragFPKActiveCy}
  - {name: MaliShaderCoreTilesTiles, is: MaliFragTile}
  - {name: MaliShaderCoreTilesKilledUnchangedTiles, is: MaliFragTileKill}
  - {name: MaliFragmentFPKQuadsOccludingQuads, is: MaliFragOpaqueQd}
  - {name: MaliALUInstructionsBlendShaderCalls, is: MaliEngSWBlendInstr}
  - {name: MaliTextureUnitCyclesTextureFilteringActive, is: MaliTexFiltIssueCy}
  - {name: MaliTextureUnitCyclesFullBilinearFilterActive, is: MaliTexFullBiFiltCy}
  - {name: MaliTextureUnitCyclesFullTrilinearFilterActive, is: MaliTexFullTriFiltCy}
  - {name: MaliLoadStoreUnitCyclesFullRead, is: MaliLSFullRd}
  - {name: MaliLoadStoreUnitCyclesPartialRead, is: MaliLSPartRd}
  - {name: MaliLoadStoreUnitCyclesFullWrite, is: MaliLSFullWr}
  - {name: MaliLoadStoreUnitCyclesPartialWrite, is: MaliLSPartWr}
  - {name: MaliLoadStoreUnitCyclesAtomicAccess, is: MaliLSAtomic}
  - {name: MaliVaryingUnitIssues32BitInterpolationIssues, is: MaliVar32IssueSlot}
  - {name: MaliVaryingUnitIssues16BitInterpolationIssues, is: MaliVar16IssueSlot}
  - {name: MaliShaderCoreL2ReadsTextureL2ReadBeats, is: MaliSCBusTexL2RdBt}
  - {name: MaliShaderCoreL2ReadsLoadStoreL2ReadBeats, is: MaliSCBusLSL2RdBt}
  - {name: MaliShaderCoreExternalReadsTextureExternalReadBeats, is: MaliSCBusTexExtRdBt}

  # Shader core, as Streamline named it while it showed the mean over the cores
  - {name: MaliCoreCyclesFragmentActive, is: MaliFragActiveCy, per_core: true}
  - {name: MaliCoreCyclesFragmentFPKBActive, is: MaliFragFPKActiveCy, per_core: true}
  - {name: MaliCoreCyclesNonFragmentActive, is: MaliNonFragActiveCy, per_core: true}
  - {name: MaliCoreCyclesExecutionCoreActive, is: MaliCoreActiveCy, per_core: true}
  - {name: MaliCorePrimitivesReadPrimitives, is: MaliFragRdPrim, per_core: true}
  - {name: MaliCorePrimitivesRasterizedPrimitives, is: MaliFragRastPrim, per_core: true}
  - {name: MaliCoreWarpsFragmentWarps, is: MaliFragWarp, per_core: true}
  - {name: MaliCoreWarpsNonFragmentWarps, is: MaliNonFragWarp, per_core: true}
  - {name: MaliCoreWarpsAllRegisterWarps, is: MaliCoreAllRegsWarp, per_core: true}
  - {name: MaliCoreWarpsFullQuadWarps, is: MaliCoreFullWarp, per_core: true}
  - {name: MaliCoreQuadsPartialRasterizedQuads, is: MaliFragRastPartQd, per_core: true}
  - {name: MaliCoreQuadsRasterizedQuads, is: MaliFragRastQd, per_core: true}
  - {name: MaliCoreQuadsEarlyZSTestedQuads, is: MaliFragEZSTestQd, per_core: true}
  - {name: MaliCoreQuadsEarlyZSUpdatedQuads, is: MaliFragEZSUpdateQd, per_core: true}
  - {name: MaliCoreQuadsEarlyZSKilledQuads, is: MaliFragEZSKillQd, per_core: true}
  - {name: MaliCoreQuadsLateZSTestedQuads, is: MaliFragLZSTestQd, per_core: true}
  - {name: MaliCoreQuadsLateZSKilledQuads, is: MaliFragLZSKillQd, per_core: true}
  - {name: MaliCoreQuadsFPKOccluderQuads, is: MaliFragOpaqueQd, per_core: true}
  - {name: MaliCoreTilesTiles, is: MaliFragTile, per_core: true}
  - {name: MaliCoreTilesConstantTilesKilled, is: MaliFragTileKill, per_core: true}
  - {name: MaliCoreTasksNonFragmentTasks, is: MaliNonFragTask, per_core: true}
  - {name: MaliCorePUInstructionsFMAInstructions, is: MaliEngFMAInstr, per_core: true}
  - {name: MaliCorePUInstructionsCVTInstructions, is: MaliEngCVTInstr, per_core: true}
  - {name: MaliCorePUInstructionsSFUInstructions, is: MaliEngSFUInstr, per_core: true}
  - {name: MaliCorePUInstructionsInstructionCacheMisses, is: MaliEngICacheMiss, per_core: true}
  - {name: MaliCorePUInstructionsBlendShaderCalls, is: MaliEngSWBlendInstr, per_core: true}
  - {name: MaliCoreEEInstructionsDivergedInstructions, is: MaliEngDivergedInstr, per_core: true}
  - {name: MaliCoreStarvationCyclesExecutionEngineStarvationCycles, is: MaliEngStarveCy, per_core: true}
  - {name: MaliTextureBusInputBeats, is: MaliTexInBt, per_core: true}
  - {name: MaliTextureBusOutputBeats, is: MaliTexOutBt, per_core: true}
  - {name: MaliCoreTextureStallsDescriptorStallCycles, is: MaliTexDescStallCy, per_core: true}
  - {name: MaliCoreTextureStallsFetchQueueStallCycles, is: MaliTexDataFetchStallCy, per_core: true}
  - {name: MaliCoreTextureStallsFilteringUnitStallCycles, is: MaliTexFiltStallCy, per_core: true}
  - {name: MaliCoreTextureCyclesTexturingActive, is: MaliTexFiltIssueCy, per_core: true}
  - {name: MaliCoreTextureCycles4xBilinearFilteringActive, is: MaliTexFullBiFiltCy, per_core: true}
  - {name: MaliCoreTextureCycles2xTrilinearFilteringActive, is: MaliTexFullTriFiltCy, per_core: true}
  - {name: MaliCoreTextureQuadsTextureRequests, is: MaliTexOutMsg, per_core: true}
  - {name: MaliCoreLoadStoreCyclesFullReadCycles, is: MaliLSFullRd, per_core: true}
  - {name: MaliCoreLoadStoreCyclesPartialReadCycles, is: MaliLSPartRd, per_core: true}
  - {name: MaliCoreLoadStoreCyclesFullWriteCycles, is: MaliLSFullWr, per_core: true}
  - {name: MaliCoreLoadStoreCyclesPartialWriteCycles, is: MaliLSPartWr, per_core: true}
  - {name: MaliCoreLoadStoreCyclesAtomicAccessCycles, is: MaliLSAtomic, per_core: true}
  - {name: MaliCoreVaryingRequestsInterpolationRequests, is: MaliVarInstr, per_core: true}
  - {name: MaliCoreVaryingCycles32BitInterpolationActive, is: MaliVar32IssueSlot, per_core: true}
  - {name: MaliCoreVaryingCycles16BitInterpolationActive, is: MaliVar16IssueSlot, per_core: true}
  - {name: MaliCoreAttributeRequestsAttributeRequests, is: MaliAttrInstr, per_core: true}
  - {name: MaliCoreL2ReadsFragmentL2ReadBeats, is: MaliSCBusFFEL2RdBt, per_core: true}
  - {name: MaliCoreL2ReadsFragmentExternalReadBeats, is: MaliSCBusFFEExtRdBt, per_core: true}
  - {name: MaliCoreL2ReadsLoadStoreL2ReadBeats, is: MaliSCBusLSL2RdBt, per_core: true}
  - {name: MaliCoreL2ReadsLoadStoreExternalReadBeats, is: MaliSCBusLSExtRdBt, per_core: true}
  - {name: MaliCoreL2ReadsTextureL2ReadBeats, is: MaliSCBusTexL2RdBt, per_core: true}
  - {name: MaliCoreL2ReadsTextureExternalReadBeats, is: MaliSCBusTexExtRdBt, per_core: true}
  - {name: MaliCoreL2ReadsOtherL2ReadBeats, is: MaliSCBusOtherL2RdBt, per_core: true}
  - {name: MaliCoreWritesLoadStoreOtherWriteBeats, is: MaliSCBusLSOtherWrBt, per_core: true}
  - {name: MaliCoreWritesTileBufferWriteBeats, is: MaliSCBusTileWrBt, per_core: true}
  - {name: MaliCoreWritesLoadStoreWritebackWriteBeats, is: MaliSCBusLSWBWrBt, per_core: true}
