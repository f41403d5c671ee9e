# SPDX-License-Identifier: GPL-2.0-or-later
# Metrics of a physical GPU, from whichever of its providers has the counters.
group: gpu drm nvidia amd amdgpu

# Not "*_busy": Intel's engines count nanoseconds under such names.
gauges: [gpu_busy, memory_busy, media_busy, encoder_busy, decoder_busy,
         "*_rate", "*_occupancy", dram_bandwidth, graphics_active, sm_active,
         tensor_active, integer_active, "fp??_active", "?mma_active", dfma_active,
         "graphics_clock*", memory_clock, sm_clock, soc_clock, fabric_clock, video_clock,
         "power*", "*temperature*", "voltage*", "current*", "fan*", "throttle_*[!s]",
         memory_used, memory_total, "*memory_resident", pcie_width, pcie_speed, "*_in_flight",
         cpu_cores, clock_hz]

aliases:
  - {name: elapsed_s, is: elapsed}
  - {name: elapsed_ms, is: elapsed, times: 1e3}
  - {name: elapsed_ns, is: elapsed, times: 1e9}
  - {name: duration_time, is: elapsed, times: 1e9}

metrics:
  - name: gpu_util
    formula: first(nvidia.gpu_busy, nvidia.graphics_active, amdgpu.gpu_busy,
                   100 * first(drm.busy_ns, perf.rcs0_busy_ns, perf.rcs0_busy,
                               fdinfo.engine_gfx_ns, fdinfo.engine_render_ns,
                               fdinfo.engine_rcs_ns, fdinfo.engine_gpu_ns) / elapsed_ns)
    unit: "%"
    max: 100
    good: high
    meaning: Share of the time in which the GPU had work, whoever's and however small
    advice:
      - {when: value >= 90, level: good, say: The GPU is kept fed.}
      - when: value < 70
        level: normal
        say: The GPU often waits, for the CPU, a frame limit or input, so cheaper shaders would not
          speed this run up.

  - name: memory_util
    formula: first(nvidia.memory_busy, nvidia.dram_bandwidth, amdgpu.memory_busy)
    unit: "%"
    max: 100
    good: low
    meaning: Share of the time in which the GPU's memory was being read or written
    advice:
      - {when: value >= 70, level: warning, say: The GPU's memory is near its limit.}

  - name: cpu_load
    group: load
    formula: 100 * cpu_time / elapsed_ns
    unit: "%"
    good: low
    meaning: The target's time on CPUs; 100 is one core kept busy

  - name: cpu_bound
    formula: gpu_util < 70 && cpu_load >= 80
    good: low
    meaning: 1 if the GPU is under 70% busy while the target keeps 80% of a core busy
    advice:
      - when: value
        level: warning
        say: The run is CPU-bound, and the GPU waits. Find the slow code with `xpmu functions`,
          batch draws and launches, and avoid reading results back.

  - name: gpu_bound
    formula: gpu_util >= 90 && !first(memory_bound, 0)
    good: low
    meaning: 1 if the GPU is at least 90% busy, and not known to be memory-bound
    advice:
      - when: value
        level: warning
        say: The run is GPU-bound, so faster CPU code would not help. Find the slow draws with
          `xpmu frames`, and cut resolution, shader work or geometry.

  - name: memory_bound
    formula: gpu_util >= 90 && memory_util >= 70
    good: low
    meaning: 1 if the GPU is at least 90% busy and its memory at least 70%
    advice:
      - when: value
        level: warning
        say: The run is memory-bound. Move fewer bytes, with compressed textures, mipmaps and
          smaller formats, and merge passes that read back what the last one wrote.

  - name: job_latency
    group: drm
    formula: drm.latency_ns / drm.jobs_done / 1e6
    unit: ms
    good: low
    meaning: Mean time from a job's submission to its end, waiting included
    advice:
      - when: value > 50
        level: warning
        say: Jobs take over three frames at 60 Hz. If this is interactive, queue fewer frames ahead
          or split long jobs.
