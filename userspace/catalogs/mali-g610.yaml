# SPDX-License-Identifier: LGPL-2.1-or-later
# Third-generation Valhall, with a command stream front end. docs/mali.md describes the format.
gpus: [Mali-G610, Mali-G310, Mali-G510, Mali-G710]
include: mali-valhall
counters:
  - {name: gpu_active, block: front_end, index: 4, unit: cycles,
     description: "Cycles in which the GPU had any work, stalled or not",
     machine_name: MaliGPUActiveCy, streamline_name: MaliGPUCyclesGPUActive}
  - {name: mcu_active, block: front_end, index: 5, unit: cycles,
     description: Cycles in which the firmware's microcontroller ran,
     machine_name: MaliCSFMCUActiveCy, streamline_name: MaliCSFCyclesMCUActive}
  - {name: gpu_iter_active, block: front_end, index: 6, unit: cycles,
     description: Cycles in which at least one work queue was running,
     machine_name: MaliGPUAnyQueueActiveCy, streamline_name: MaliGPUCyclesAnyQueueActive}
  - {name: gpu_irq_active, block: front_end, index: 10, unit: cycles, aliases: [irq_active],
     description: Cycles in which an interrupt waited for the CPU,
     machine_name: MaliGPUIRQActiveCy, streamline_name: MaliGPUCyclesGPUInterruptActive}
  - {name: gpu_irq_count, block: front_end, index: 11, unit: interrupts,
     description: Interrupts sent to the CPU,
     machine_name: MaliGPUIRQ, streamline_name: MaliGPUMessagesGPUInterrupts}
  - {name: cache_flush_cycles, block: front_end, index: 12, unit: cycles,
     description: Cycles spent on flushing the L2 cache,
     machine_name: MaliL2CacheFlushCy, streamline_name: MaliGPUCacheFlushCyclesL2CacheFlush}
  - {name: cache_flush, block: front_end, index: 13, unit: requests,
     description: Flushes of the L2 cache,
     machine_name: MaliL2CacheFlush, streamline_name: MaliGPUCacheFlushesL2CacheFlushes}
  - {name: iter_tiler_active, block: front_end, index: 16, unit: cycles,
     description: "Cycles in which the vertex queue held work, running or not",
     machine_name: MaliVertQueuedCy, streamline_name: MaliGPUQueuedCyclesVertexQueued}
  - {name: iter_tiler_job_completed, block: front_end, index: 17, unit: jobs,
     description: Jobs that the vertex queue finished,
     machine_name: MaliVertQueueJob, streamline_name: MaliGPUJobsVertexJobs}
  - {name: iter_tiler_idvs_task_completed, block: front_end, index: 18, unit: tasks,
     description: Vertex tasks finished,
     machine_name: MaliVertQueueTask, streamline_name: MaliGPUTasksVertexTasks}
  - {name: iter_tiler_irq_active, block: front_end, index: 20, unit: cycles,
     description: Cycles in which the vertex queue's interrupt waited for the firmware,
     machine_name: MaliVertQueueIRQActiveCy, streamline_name: MaliCSFInterruptCyclesVertexQueueInterruptActive}
  - {name: iter_tiler_ready_blocked, block: front_end, index: 22, unit: cycles,
     description: Cycles in which the vertex queue had work and no core to run it,
     machine_name: MaliVertQueueAssignStallCy, streamline_name: MaliGPUWaitCyclesVertexQueueEndpointStalls}
  - {name: iter_tiler_ep_drain, block: front_end, index: 23, unit: cycles,
     description: Cycles in which the vertex queue waited for cores to finish other work,
     machine_name: MaliTilerQueueDrainStallCy, streamline_name: MaliGPUWaitCyclesVertexQueueEndpointDrainStalls}
  - {name: iter_comp_active, block: front_end, index: 24, unit: cycles,
     description: "Cycles in which the compute queue held work, running or not",
     machine_name: MaliCompQueuedCy, streamline_name: MaliGPUQueuedCyclesComputeQueued}
  - {name: iter_comp_job_completed, block: front_end, index: 25, unit: jobs,
     description: Jobs that the compute queue finished,
     machine_name: MaliCompQueueJob, streamline_name: MaliGPUJobsComputeJobs}
  - {name: iter_comp_task_completed, block: front_end, index: 26, unit: tasks,
     description: Tasks that the compute queue finished,
     machine_name: MaliCompQueueTask, streamline_name: MaliGPUTasksComputeTasks}
  - {name: iter_comp_irq_active, block: front_end, index: 28, unit: cycles,
     description: Cycles in which the compute queue's interrupt waited for the firmware,
     machine_name: MaliCompQueueIRQActiveCy, streamline_name: MaliCSFInterruptCyclesComputeQueueInterruptActive}
  - {name: iter_comp_ready_blocked, block: front_end, index: 30, unit: cycles,
     description: Cycles in which the compute queue had work and no core to run it,
     machine_name: MaliCompQueueAssignStallCy, streamline_name: MaliGPUWaitCyclesComputeQueueEndpointStalls}
  - {name: iter_comp_ep_drain, block: front_end, index: 31, unit: cycles,
     description: Cycles in which the compute queue waited for cores to finish other work,
     machine_name: MaliCompQueueDrainStallCy, streamline_name: MaliGPUWaitCyclesComputeQueueEndpointDrainStalls}
  - {name: iter_frag_active, block: front_end, index: 32, unit: cycles,
     description: "Cycles in which the fragment queue held work, running or not",
     machine_name: MaliFragQueuedCy, streamline_name: MaliGPUQueuedCyclesFragmentQueued}
  - {name: iter_frag_job_completed, block: front_end, index: 33, unit: jobs,
     description: Jobs that the fragment queue finished,
     machine_name: MaliFragQueueJob, streamline_name: MaliGPUJobsFragmentJobs}
  - {name: iter_frag_task_completed, block: front_end, index: 34, unit: tasks,
     description: Tasks that the fragment queue finished,
     machine_name: MaliFragQueueTask, streamline_name: MaliGPUTasksFragmentTasks}
  - {name: iter_frag_irq_active, block: front_end, index: 36, unit: cycles,
     description: Cycles in which the fragment queue's interrupt waited for the firmware,
     machine_name: MaliFragQueueIRQActiveCy, streamline_name: MaliCSFInterruptCyclesFragmentQueueInterruptActive}
  - {name: iter_frag_ready_blocked, block: front_end, index: 38, unit: cycles,
     description: Cycles in which the fragment queue had work and no core to run it,
     machine_name: MaliFragQueueAssignStallCy, streamline_name: MaliGPUWaitCyclesFragmentQueueEndpointStalls}
  - {name: ceu_active, block: front_end, index: 40, unit: cycles,
     description: Cycles in which the command front end executed commands,
     machine_name: MaliCSFCEUActiveCy, streamline_name: MaliCSFCyclesCEUActive}
  - {name: lsu_active, block: front_end, index: 45, unit: cycles,
     description: Cycles in which the command front end loaded or stored data,
     machine_name: MaliCSFLSUActiveCy, streamline_name: MaliCSFCyclesLSUActive}
  - {name: cshwif0_enabled, block: front_end, index: 48, unit: cycles,
     description: Cycles in which hardware interface 0 held a command stream,
     machine_name: MaliCSFCS0ActiveCy, streamline_name: MaliCSFStreamCyclesCS0Active}
  - {name: cshwif0_wait_blocked, block: front_end, index: 51, unit: cycles,
     description: Cycles in which the stream on interface 0 waited for a dependency,
     machine_name: MaliCS0WaitStallCy, streamline_name: MaliCSFStreamStallCyclesCS0WaitStalls}
  - {name: cshwif1_enabled, block: front_end, index: 52, unit: cycles,
     description: Cycles in which hardware interface 1 held a command stream,
     machine_name: MaliCSFCS1ActiveCy, streamline_name: MaliCSFStreamCyclesCS1Active}
  - {name: cshwif1_wait_blocked, block: front_end, index: 55, unit: cycles,
     description: Cycles in which the stream on interface 1 waited for a dependency,
     machine_name: MaliCS1WaitStallCy, streamline_name: MaliCSFStreamStallCyclesCS1WaitStalls}
  - {name: cshwif2_enabled, block: front_end, index: 56, unit: cycles,
     description: Cycles in which hardware interface 2 held a command stream,
     machine_name: MaliCSFCS2ActiveCy, streamline_name: MaliCSFStreamCyclesCS2Active}
  - {name: cshwif2_wait_blocked, block: front_end, index: 59, unit: cycles,
     description: Cycles in which the stream on interface 2 waited for a dependency,
     machine_name: MaliCS2WaitStallCy, streamline_name: MaliCSFStreamStallCyclesCS2WaitStalls}
  - {name: cshwif3_enabled, block: front_end, index: 60, unit: cycles,
     description: Cycles in which hardware interface 3 held a command stream,
     machine_name: MaliCSFCS3ActiveCy, streamline_name: MaliCSFStreamCyclesCS3Active}
  - {name: cshwif3_wait_blocked, block: front_end, index: 63, unit: cycles,
     description: Cycles in which the stream on interface 3 waited for a dependency,
     machine_name: MaliCS3WaitStallCy, streamline_name: MaliCSFStreamStallCyclesCS3WaitStalls}
  - {name: l2_rd_msg_in_evict, block: memory, index: 12, unit: requests,
     description: Evictions that the GPU's own units announced to the L2 cache,
     machine_name: MaliL2CacheEvict, streamline_name: MaliL2CacheRequestsEvictRequests}
  - {name: l2_rd_msg_in_cu, block: memory, index: 13, unit: requests,
     description: Requests by the GPU's own units for sole ownership of a line,
     machine_name: MaliL2CacheCleanUnique, streamline_name: MaliL2CacheRequestsCleanUniqueRequests}
  - {name: shader_core_active, block: shader_core, index: 53, unit: cycles,
     description: Cycles in which a shader core had work of any kind,
     machine_name: MaliAnyActiveCy, streamline_name: MaliShaderCoreCyclesAnyWorkloadActive}
