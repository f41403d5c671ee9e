# SPDX-License-Identifier: GPL-2.0-or-later
# Counters go by Arm's machine names, which mean the same on every Mali. Where first() starts with
# one of Arm's own formulas, that is for GPUs that only Arm's database covers.
provider: mali

metrics:
  - name: fragment_queue_util
    group: mali utilisation
    formula: 100 * first(MaliFragQueueActiveCy, MaliFragQueuedCy - MaliFragQueueAssignStallCy,
                         MaliMainQueueActiveCy) / MaliGPUActiveCy
    unit: "%"
    max: 100
    good: high
    meaning: Share of the GPU's active time in which the fragment queue ran work
    advice:
      - when: value >= 90
        level: normal
        say: Fragment work sets the pace, as it does in most content. Savings in resolution,
          overdraw or fragment shaders show in the frame time.
      - when: max(value, first(non_fragment_queue_util, max(vertex_queue_util, compute_queue_util))) < 80
        level: warning
        say: The queues take turns instead of overlapping. Loosen barriers and dependencies between
          passes.

  - name: non_fragment_queue_util
    group: mali utilisation
    formula: 100 * MaliNonFragQueueActiveCy / MaliGPUActiveCy
    unit: "%"
    max: 100
    good: low
    meaning: Share of the GPU's active time in which the vertex and compute queue ran work
    advice:
      - when: value >= 90
        level: warning
        say: Vertex or compute work sets the pace. Unless compute is the job, send less geometry.

  - name: vertex_queue_util
    group: mali utilisation
    formula: 100 * first(MaliVertQueuedCy - MaliVertQueueAssignStallCy, MaliBinningQueueActiveCy)
      / MaliGPUActiveCy
    unit: "%"
    max: 100
    good: low
    meaning: Share of the GPU's active time in which the vertex queue ran work
    advice:
      - {when: value >= 90, level: warning, say: Vertex work sets the pace. Send less geometry.}

  - name: compute_queue_util
    group: mali utilisation
    formula: 100 * (MaliCompQueuedCy - MaliCompQueueAssignStallCy) / MaliGPUActiveCy
    unit: "%"
    max: 100
    good: low
    meaning: Share of the GPU's active time in which the compute queue ran work
    advice:
      - {when: value >= 90, level: normal, say: Compute work sets the pace.}

  - name: execution_core_util
    group: mali utilisation
    formula: 100 * MaliCoreActiveCy / shader_cores / MaliGPUActiveCy
    unit: "%"
    max: 100
    good: high
    meaning: Share of the GPU's active time in which a shader core had a warp to run
    advice:
      - when: value >= 85
        level: good
        say: The shader cores are kept busy, so cheaper shaders would show in the frame time.
      - when: value < 60
        level: warning
        say: The shader cores often have nothing to run. Look for tiny draws, passes that wait for
          each other, and tiles with no geometry. Cores clocked below the GPU also read low.

  - name: fpk_util
    group: mali utilisation
    formula: 100 * MaliFragFPKActiveCy / first(MaliFragActiveCy, MaliMainActiveCy)
    unit: "%"
    max: 100
    good: high
    meaning: Share of fragment time in which the forward pixel kill (FPK) buffer held quads
    advice:
      - when: value >= 85
        level: good
        say: A full FPK buffer is good. The cores always have fragments waiting, and hidden ones
          can be dropped before they are shaded.
      - when: value < 60
        level: warning
        say: The front end does not keep the cores fed. Look for tiny triangles, empty tiles, and
          late depth tests caused by discard or depth writes in shaders.

  - name: total_primitives
    group: mali geometry
    formula: visible_primitives + culled_primitives
    unit: primitives
    good: low
    meaning: Primitives that entered culling
    advice:
      - when: value > shaded_pixels / 4 && shaded_pixels > 0
        level: warning
        say: There is a primitive for every four pixels or fewer. Use levels of detail.

  - name: culled_primitives
    group: mali geometry
    formula: first(MaliGeomFaceXYPlaneCullPrim + MaliGeomZPlaneCullPrim + MaliGeomSampleCullPrim,
                   MaliGeomTotalCullPrim)
    unit: primitives
    good: low
    meaning: Primitives whose positions were shaded, only to be dropped
    advice:
      - when: value > 3 * visible_primitives
        level: warning
        say: Over three quarters of the position shading is wasted. The cull rates tell where.

  - name: visible_primitives
    group: mali geometry
    formula: MaliGeomVisiblePrim
    unit: primitives
    good: low
    meaning: Primitives that survived every culling stage
    advice:
      - when: value > shaded_pixels / 10 && shaded_pixels > 0
        level: warning
        say: Visible triangles average under 10 pixels. Simplify meshes, and use levels of detail.

  - name: visible_rate
    group: mali geometry
    formula: 100 * visible_primitives / total_primitives
    unit: "%"
    good: high
    meaning: Share of the primitives that are visible
    advice:
      - when: value < 40
        level: warning
        say: About half visible is normal, and this is less. The cull rates tell where the rest go.
      - when: value <= 65
        level: normal
        say: About half visible is normal, because half of a closed mesh faces away.
      - level: normal
        say: This is right for 2D content. In 3D about half visible is normal, so check that
          back-face culling is on.

  - name: facing_cull_rate
    group: mali geometry
    formula: first(100 * MaliGeomFaceXYPlaneCullPrim / total_primitives, MaliGeomFaceCullRate)
    unit: "%"
    good: low
    meaning: Share of all primitives dropped for facing away or lying beside the screen (XY planes)
    advice:
      - when: value > 60
        level: warning
        say: More is dropped than back faces explain. Cull objects that are off screen on the CPU.
      - {when: value >= 30, level: normal, say: Up to half of a closed mesh faces away.}

  - name: z_plane_cull_rate
    group: mali geometry
    formula: 100 * MaliGeomZPlaneCullPrim / (total_primitives - MaliGeomFaceXYPlaneCullPrim)
    unit: "%"
    good: low
    meaning: Share of the facing test's survivors dropped by the near and far planes
    advice:
      - when: value > 5
        level: warning
        say: Z-plane culls point to missing CPU-side culling. Test each object's bounds against the
          view frustum, and do not draw what is behind the camera or beyond the far plane.
      - {level: good, say: Little is drawn outside the near and far planes.}

  - name: sample_cull_rate
    group: mali geometry
    formula: 100 * MaliGeomSampleCullPrim / (MaliGeomSampleCullPrim + MaliGeomVisiblePrim)
    unit: "%"
    good: low
    meaning: Share of the Z-plane test's survivors dropped for covering no sample
    advice:
      - when: value > 10
        level: warning
        say: Sample culls point to dense meshes. Simplify them, use levels of detail, and keep
          triangles above 10-15 pixels.
      - {level: good, say: Few triangles are too small to see.}

  - name: shaded_pixels
    hidden: true
    formula: MaliGPUPix
    unit: pixels
    meaning: Pixels of all render passes

  - name: shaded_fragments
    hidden: true
    formula: MaliFragThread

  - name: texture_samples
    hidden: true
    formula: MaliTexSample

  # The sizes of a task, a warp and a texture message, for the GPUs whose catalogs are shipped.
  - name: shaded_pixels
    hidden: true
    gpus: &valhall [G57, G77, G310, G510, G610, G710]
    formula: 32 * 32 * MaliFragQueueTask
    unit: pixels
    meaning: Pixels of all render passes

  - {name: shaded_fragments, hidden: true, gpus: *valhall, formula: 16 * MaliFragWarp}
  - {name: texture_samples, hidden: true, gpus: [G57, G77], formula: 4 * MaliTexOutMsg}
  - {name: texture_samples, hidden: true, gpus: [G310, G510, G610, G710], formula: 8 * MaliTexOutMsg}

  - name: overdraw
    group: mali fragment
    formula: shaded_fragments / shaded_pixels
    unit: fragments/pixel
    good: low
    meaning: Fragments shaded for each pixel of output
    advice:
      - {when: value <= 1.5, level: good, say: Little is shaded more than once.}
      - when: value > 3
        level: warning
        say: Pixels are shaded many times over. Draw opaque objects front to back without blending,
          and trim transparent layers and particles.

  - name: cycles_per_pixel
    group: mali fragment
    formula: MaliGPUActiveCy / shaded_pixels
    unit: cycles/pixel
    good: low
    meaning: GPU cycles for each pixel of output
    advice:
      - when: value > 7
        level: warning
        say: At 900 MHz this is too slow for one 1080p pass at 60 frames a second. Shade fewer
          pixels, or less for each.

  - name: late_zs_rate
    group: mali fragment
    formula: first(MaliFragLZSTestRate, 100 * MaliFragLZSTestQd / MaliFragRastQd)
    unit: "%"
    good: low
    meaning: Share of the quads whose depth and stencil test came only after shading
    advice:
      - when: value > 20
        level: warning
        say: Late tests shade what is then thrown away. Avoid discard, alpha to coverage and depth
          writes in shaders, and clear depth at the start of a pass.

  - name: texture_util
    group: mali texture
    formula: 100 * first(MaliTexIssueCy, MaliTexFiltIssueCy) / MaliCoreActiveCy
    unit: "%"
    max: 100
    good: low
    meaning: Share of the execution cores' active time in which the texture unit worked
    advice:
      - when: value >= 80
        level: warning
        say: Texturing limits the shaders. Take fewer samples, or use bilinear instead of trilinear
          or anisotropic filtering.

  - name: texture_cycles_per_sample
    group: mali texture
    formula: first(MaliTexIssueCy, MaliTexFiltIssueCy) / texture_samples
    unit: cycles/sample
    good: low
    meaning: Texture unit cycles for each sample
    advice:
      - when: value > 1.5
        level: warning
        say: Samples are expensive. Look for anisotropic filtering, 3D textures and wide formats.

  - name: texture_bytes_per_cycle
    group: mali texture bandwidth
    formula: 16 * MaliSCBusTexExtRdBt / MaliTexFiltIssueCy
    unit: bytes/cycle
    good: low
    meaning: Bytes read from external memory for each cycle of texture filtering
    advice:
      - when: value > 4
        level: warning
        say: Textures miss the caches. Use mipmaps and compress with ASTC or ETC2.

  - name: read_bandwidth
    group: mali bandwidth
    formula: MaliExtBusRdBt * bus_bytes / elapsed / 1e6
    unit: MB/s
    good: low
    meaning: Data that the GPU reads from external memory
    advice:
      - when: value > 4000
        level: warning
        say: This much traffic heats a mobile device. Compress textures, pack vertices, and clear
          attachments instead of loading them.

  - name: write_bandwidth
    group: mali bandwidth
    formula: MaliExtBusWrBt * bus_bytes / elapsed / 1e6
    unit: MB/s
    good: low
    meaning: Data that the GPU writes to external memory
    advice:
      - when: value > 2000
        level: warning
        say: This much traffic heats a mobile device. Discard attachments that are not read again,
          and merge passes.

  - name: read_stall_rate
    group: mali bandwidth
    formula: 100 * MaliExtBusRdStallCy / l2_slices / MaliGPUActiveCy
    unit: "%"
    max: 100
    good: low
    meaning: Share of the GPU's active time in which reads waited for the external bus
    advice:
      - when: value > 10
        level: warning
        say: The memory system cannot keep up with the reads, so the GPU is memory-bound. Read less.

  - name: write_stall_rate
    group: mali bandwidth
    formula: 100 * MaliExtBusWrStallCy / l2_slices / MaliGPUActiveCy
    unit: "%"
    max: 100
    good: low
    meaning: Share of the GPU's active time in which writes waited for the external bus
    advice:
      - when: value > 10
        level: warning
        say: The memory system cannot keep up with the writes, so the GPU is memory-bound. Write
          less.
