# SPDX-License-Identifier: GPL-2.0-or-later
# docs/metrics.md describes the format.
group: cpu
provider: cpu

aliases:
  - {name: cpi, is: clocks_per_instruction}
  - {name: ipc, is: instructions_per_clock}
  - {name: data_misses, is: l1d_load_misses}
  - {name: l1d_misses, is: l1d_load_misses}
  - {name: l1_dcache_misses, is: l1d_load_misses}
  - {name: l1_data_misses, is: l1d_load_misses}
  - {name: mispredicts, is: branch_misses}
  - {name: branch_mispredicts, is: branch_misses}
  - {name: clock_ticks, is: duration_ticks}
  - {name: ticks, is: duration_ticks}

metrics:
  - name: cpu_clocks
    hidden: true
    formula: first(cycles, duration_ticks, ref_cycles,
                   estimate(cpu_time * clock_hz / 1e9), estimate(elapsed * clock_hz))
    unit: cycles
    meaning: Cycles, or else the duration in clock ticks

  - name: clocks_per_instruction
    formula: cpu_clocks / instructions
    unit: clocks
    good: low
    meaning: Clocks that an instruction takes on average
    advice:
      # No core is this wide. A hypervisor that hides the cycles gives 0.
      - {when: value < 0.05, level: silent}
      - {when: value <= 0.7, level: good, say: "The core rarely waits. To go faster, run fewer instructions."}
      - when: value > 2
        level: warning
        say: The core mostly waits. The miss and mispredict metrics tell whether it is for data or
          for branches.
      - {level: normal, say: This is usual for general code.}

  - name: instructions_per_clock
    hidden: true
    formula: instructions / cpu_clocks
    unit: instructions
    good: high
    meaning: Instructions finished in a clock on average

  - name: instructions_per_data_miss
    formula: instructions / l1d_load_misses
    unit: instructions
    good: high
    meaning: Instructions between two loads that miss the L1 data cache
    advice:
      - {when: value >= 200, level: good, say: Nearly all data is in the L1 cache.}
      - when: value < 20
        level: warning
        say: Loads often miss the L1 cache. Keep hot fields together, walk memory in order, and
          prefer arrays to linked nodes.
      - {level: normal, say: This is usual for general code.}

  - name: data_miss_weighted
    formula: l1d_load_misses ^ 2 / instructions
    unit: misses
    good: low
    meaning: L1 data misses times their rate; ranks code by how much a better layout would gain
    advice:
      - when: instructions < 20 * l1d_load_misses && value >= 1e4
        level: warning
        say: Misses are both many and dense. Start with the code where this figure is highest.

  - name: instructions_per_mispredict
    formula: instructions / branch_misses
    unit: instructions
    good: high
    meaning: Instructions between two mispredicted branches
    advice:
      - {when: value >= 1000, level: good, say: Mispredicts cost next to nothing.}
      - when: value < 100
        level: warning
        say: Each mispredict throws away some 15 clocks of work. Sort the data by the branch that it
          takes, or select with arithmetic instead of branching.
      - {level: normal, say: This is usual for general code.}

  - name: branches_per_mispredict
    formula: branches / branch_misses
    unit: branches
    good: high
    meaning: Branches for each one that is mispredicted
    advice:
      - {when: value < 1, level: silent}
      - {when: value >= 100, level: good, say: Branches are predicted well.}
      - when: value < 20
        level: warning
        say: Over one branch in twenty is mispredicted. Look for conditions and indirect calls that
          depend on unordered data.
      - {level: normal, say: This is usual for general code.}

  - name: mispredict_weighted
    formula: branch_misses ^ 2 / instructions
    unit: mispredicts
    good: low
    meaning: Mispredicts times their rate; ranks code by how much fewer branches would gain
    advice:
      - when: instructions < 100 * branch_misses && value >= 1e4
        level: warning
        say: Mispredicts are both many and dense. Start with the code where this figure is highest.
