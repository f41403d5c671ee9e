# SPDX-License-Identifier: LGPL-2.1-or-later
# First-generation Valhall, with a job manager. docs/mali.md describes the format.
gpus: [Mali-G77, Mali-G57]
include: mali-valhall
counters:
  - {name: gpu_active, block: front_end, index: 6, unit: cycles,
     description: "Cycles in which the GPU had any work, stalled or not",
     machine_name: MaliGPUActiveCy, streamline_name: MaliGPUCyclesGPUActive}
  - {name: irq_active, block: front_end, index: 7, unit: cycles, aliases: [gpu_irq_active],
     description: Cycles in which an interrupt waited for the CPU,
     machine_name: MaliGPUIRQActiveCy, streamline_name: MaliGPUCyclesGPUInterruptActive}
  - {name: js0_jobs, block: front_end, index: 8, unit: jobs,
     description: Jobs that the fragment queue finished,
     machine_name: MaliFragQueueJob, streamline_name: MaliGPUJobsFragmentJobs}
  - {name: js0_tasks, block: front_end, index: 9, unit: tasks,
     description: Tasks that the fragment queue finished,
     machine_name: MaliFragQueueTask, streamline_name: MaliGPUTasksFragmentTasks}
  - {name: js0_active, block: front_end, index: 10, unit: cycles,
     description: Cycles in which the fragment queue had a job,
     machine_name: MaliFragQueueActiveCy, streamline_name: MaliGPUCyclesFragmentQueueActive}
  - {name: js0_wait_flush, block: front_end, index: 11, unit: cycles,
     description: Cycles in which the fragment queue waited for a cache flush,
     machine_name: MaliFragQueueWaitFlushCy, streamline_name: MaliGPUWaitCyclesFragmentQueueCacheFlushStalls}
  - {name: js0_wait_read, block: front_end, index: 12, unit: cycles,
     description: Cycles in which the fragment queue waited to read a job descriptor,
     machine_name: MaliFragQueueWaitRdCy, streamline_name: MaliGPUWaitCyclesFragmentQueueDescriptorReadStalls}
  - {name: js0_wait_issue, block: front_end, index: 13, unit: cycles,
     description: Cycles in which the fragment queue waited for a free core,
     machine_name: MaliFragQueueWaitIssueCy, streamline_name: MaliGPUWaitCyclesFragmentQueueJobIssueStalls}
  - {name: js0_wait_depend, block: front_end, index: 14, unit: cycles,
     description: Cycles in which the fragment queue waited for an earlier job,
     machine_name: MaliFragQueueWaitDepCy, streamline_name: MaliGPUWaitCyclesFragmentQueueJobDependencyStalls}
  - {name: js0_wait_finish, block: front_end, index: 15, unit: cycles,
     description: Cycles in which the fragment queue waited for its last tasks to end,
     machine_name: MaliFragQueueWaitFinishCy, streamline_name: MaliGPUWaitCyclesFragmentQueueJobFinishStalls}
  - {name: js1_jobs, block: front_end, index: 16, unit: jobs,
     description: Jobs that the non-fragment queue finished,
     machine_name: MaliNonFragQueueJob, streamline_name: MaliGPUJobsNonFragmentJobs}
  - {name: js1_tasks, block: front_end, index: 17, unit: tasks,
     description: Tasks that the non-fragment queue finished,
     machine_name: MaliNonFragQueueTask, streamline_name: MaliGPUTasksNonFragmentTasks}
  - {name: js1_active, block: front_end, index: 18, unit: cycles,
     description: Cycles in which the non-fragment queue had a job,
     machine_name: MaliNonFragQueueActiveCy, streamline_name: MaliGPUCyclesNonFragmentQueueActive}
  - {name: js1_wait_flush, block: front_end, index: 19, unit: cycles,
     description: Cycles in which the non-fragment queue waited for a cache flush,
     machine_name: MaliNonFragQueueWaitFlushCy, streamline_name: MaliGPUWaitCyclesNonFragmentQueueCacheFlushStalls}
  - {name: js1_wait_read, block: front_end, index: 20, unit: cycles,
     description: Cycles in which the non-fragment queue waited to read a job descriptor,
     machine_name: MaliNonFragQueueWaitRdCy, streamline_name: MaliGPUWaitCyclesNonFragmentQueueDescriptorReadStalls}
  - {name: js1_wait_issue, block: front_end, index: 21, unit: cycles,
     description: Cycles in which the non-fragment queue waited for a free core,
     machine_name: MaliNonFragQueueWaitIssueCy, streamline_name: MaliGPUWaitCyclesNonFragmentQueueJobIssueStalls}
  - {name: js1_wait_depend, block: front_end, index: 22, unit: cycles,
     description: Cycles in which the non-fragment queue waited for an earlier job,
     machine_name: MaliNonFragQueueWaitDepCy, streamline_name: MaliGPUWaitCyclesNonFragmentQueueJobDependencyStalls}
  - {name: js1_wait_finish, block: front_end, index: 23, unit: cycles,
     description: Cycles in which the non-fragment queue waited for its last tasks to end,
     machine_name: MaliNonFragQueueWaitFinishCy, streamline_name: MaliGPUWaitCyclesNonFragmentQueueJobFinishStalls}
  - {name: js2_jobs, block: front_end, index: 24, unit: jobs,
     description: Jobs that the reserved queue finished,
     machine_name: MaliResQueueJob, streamline_name: MaliGPUJobsReservedJobs}
  - {name: js2_tasks, block: front_end, index: 25, unit: tasks,
     description: Tasks that the reserved queue finished,
     machine_name: MaliResQueueTask, streamline_name: MaliGPUTasksReservedTasks}
  - {name: js2_active, block: front_end, index: 26, unit: cycles,
     description: Cycles in which the reserved queue had a job,
     machine_name: MaliResQueueActiveCy, streamline_name: MaliGPUCyclesReservedQueueActive}
  - {name: js2_wait_flush, block: front_end, index: 27, unit: cycles,
     description: Cycles in which the reserved queue waited for a cache flush,
     machine_name: MaliResQueueWaitFlushCy, streamline_name: MaliGPUWaitCyclesReservedQueueCacheFlushStalls}
  - {name: js2_wait_read, block: front_end, index: 28, unit: cycles,
     description: Cycles in which the reserved queue waited to read a job descriptor,
     machine_name: MaliResQueueWaitRdCy, streamline_name: MaliGPUWaitCyclesReservedQueueDescriptorReadStalls}
  - {name: js2_wait_issue, block: front_end, index: 29, unit: cycles,
     description: Cycles in which the reserved queue waited for a free core,
     machine_name: MaliResQueueWaitIssueCy, streamline_name: MaliGPUWaitCyclesReservedQueueJobIssueStalls}
  - {name: js2_wait_depend, block: front_end, index: 30, unit: cycles,
     description: Cycles in which the reserved queue waited for an earlier job,
     machine_name: MaliResQueueWaitDepCy, streamline_name: MaliGPUWaitCyclesReservedQueueJobDependencyStalls}
  - {name: js2_wait_finish, block: front_end, index: 31, unit: cycles,
     description: Cycles in which the reserved queue waited for its last tasks to end,
     machine_name: MaliResQueueWaitFinishCy, streamline_name: MaliGPUWaitCyclesReservedQueueJobFinishStalls}
  - {name: cache_flush, block: front_end, index: 63, unit: requests,
     description: Flushes of the L2 cache,
     machine_name: MaliL2CacheFlush, streamline_name: MaliGPUCacheFlushesL2CacheFlushes}
  - {name: mmu_s2_requests, block: memory, index: 9, unit: requests,
     description: Stage 2 address translations asked of the main MMU,
     machine_name: MaliMMUS2Lookup, streamline_name: MaliStage2MMUTranslationsMMULookups}
  - {name: mmu_s2_table_reads_l3, block: memory, index: 10, unit: requests,
     description: Reads of level 3 page tables for stage 2,
     machine_name: MaliMMUS2L3Rd, streamline_name: MaliStage2MMUTranslationsL3TableReads}
  - {name: mmu_s2_table_reads_l2, block: memory, index: 11, unit: requests,
     description: Reads of level 2 page tables for stage 2,
     machine_name: MaliMMUS2L2Rd, streamline_name: MaliStage2MMUTranslationsL2TableReads}
  - {name: mmu_s2_hit_l3, block: memory, index: 12, unit: requests,
     description: Stage 2 translations that found their level 3 entry in the TLB,
     machine_name: MaliMMUS2L3Hit, streamline_name: MaliStage2MMUTranslationsL3TableReadHits}
  - {name: mmu_s2_hit_l2, block: memory, index: 13, unit: requests,
     description: Stage 2 translations that found their level 2 entry in the TLB,
     machine_name: MaliMMUS2L2Hit, streamline_name: MaliStage2MMUTranslationsL2TableReadHits}
