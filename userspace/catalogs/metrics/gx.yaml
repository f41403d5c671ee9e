# SPDX-License-Identifier: GPL-2.0-or-later
group: gx
provider: gx
# The hardware counts one of these thirteen counters at a time.
min_counted: 5

# The names that the GX library gives them.
aliases:
  - {name: GX_PERF1_TX_IDLE, is: tx_idle}
  - {name: GX_PERF1_TX_MEMSTALL, is: tx_memstall}
  - {name: GX_PERF1_TC_CHECK1_2, is: tc_check1_2}
  - {name: GX_PERF1_TC_CHECK3_4, is: tc_check3_4}
  - {name: GX_PERF1_TC_CHECK5_6, is: tc_check5_6}
  - {name: GX_PERF1_TC_CHECK7_8, is: tc_check7_8}
  - {name: GX_PERF1_TC_MISS, is: tc_miss}
  - {name: GX_PERF1_VC_ALL_STALLS, is: vc_all_stalls}
  - {name: GX_PERF1_FIFO_REQ, is: fifo_req}
  - {name: GX_PERF1_CALL_REQ, is: call_req}
  - {name: GX_PERF1_VC_MISS_REQ, is: vc_miss_req}
  - {name: GX_PERF1_CP_ALL_REQ, is: cp_all_req}
  - {name: GX_PERF1_CLOCKS, is: clocks}

metrics:
  - name: texture_cache_miss_rate
    formula: 100 * tc_miss / (tc_check1_2 + tc_check3_4 + tc_check5_6 + tc_check7_8)
    unit: "%"
    max: 100
    good: low
    meaning: Share of the texture cache's checks that missed
    advice:
      - {when: value <= 5, level: good, say: Textures stay in the cache.}
      - when: value > 15
        level: warning
        say: Textures thrash the cache. Use mipmaps and CMPR, and sort draws by texture.

  - name: texture_idle_share
    formula: 100 * tx_idle / clocks
    unit: "%"
    max: 100
    good: high
    meaning: Share of the clocks in which the texture unit had nothing to do
    advice:
      - {when: value >= 50, level: good, say: Texturing is not the limit.}
      - when: value < 10
        level: warning
        say: The texture unit hardly rests. Use fewer texture stages or cheaper filtering.

  - name: texture_stall_share
    formula: 100 * tx_memstall / clocks
    unit: "%"
    max: 100
    good: low
    meaning: Share of the clocks in which the texture unit waited for main memory
    advice:
      - when: value > 10
        level: warning
        say: Texturing waits for memory. Use smaller formats and mipmaps, or preload the most used
          textures into TMEM.

  - name: vertex_cache_stall_share
    formula: 100 * vc_all_stalls / clocks
    unit: "%"
    max: 100
    good: low
    meaning: Share of the clocks in which the vertex cache stalled
    advice:
      - when: value > 20
        level: warning
        say: Vertex fetches stall. Order indices so that neighbours share cache lines, and quantise
          attributes.

  - name: command_bandwidth
    formula: 32 * cp_all_req / elapsed / 1e6
    unit: MB/s
    good: low
    meaning: Memory that the command processor reads, at 32 bytes a request
    advice:
      - when: value > 400
        level: warning
        say: Commands and vertices take memory bandwidth from textures and the CPU. Use strips and
          indexed, quantised attributes.

  - name: command_request_error
    formula: 100 * abs(cp_all_req - (fifo_req + call_req + vc_miss_req)) / cp_all_req
    unit: "%"
    good: low
    meaning: How far CP_ALL_REQ is from the sum of its three parts
    advice:
      - {when: value <= 2, level: good, say: The request counters agree.}
      - level: warning
        say: The request counters disagree, so the load changed between their turns, and the other
          estimates are off too. Measure a steady scene, or for longer.
