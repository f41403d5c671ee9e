# SPDX-License-Identifier: GPL-2.0-or-later
# The defaults, variants and verdicts of `xpmu frames`. A user's file has the same form, and
# replaces what has the same name. docs/frames.md describes it.
repeat: 5
seed: 1
clock: auto
override: baseline

define:
  - name: baseline
    meaning: The frame as the program draws it
  - name: viewport-1x1
    effects: [viewport-1x1]
    meaning: Draws cover one pixel. A gain is the cost of all pixel work.
  - name: msaa-0x
    effects: [msaa-0x]
    meaning: No multisampling. A gain is the cost of the program's MSAA.
  - name: msaa-2x
    effects: [msaa-2x]
    meaning: Two samples a pixel
  - name: msaa-4x
    effects: [msaa-4x]
    meaning: Four samples a pixel
  - name: filter-point
    effects: [filter-point]
    meaning: Textures take the nearest texel. A gain is the cost of filtering.
  - name: filter-bilinear
    effects: [filter-bilinear]
    meaning: Textures are filtered within the nearest mip level
  - name: filter-trilinear
    effects: [filter-trilinear]
    meaning: Textures are filtered within and between mip levels
  - name: filter-anisotropic
    effects: [filter-anisotropic]
    meaning: 16x anisotropic filtering. If it costs nothing, it is free quality.
  - name: targets-16bit
    effects: [targets-16bit]
    meaning: Render targets have 16 bits a pixel. A gain points to memory bandwidth.
  - name: mipmaps
    effects: [mipmaps]
    meaning: Textures get mip chains. A gain points to misses in the texture cache.
  - name: textures-half
    effects: [textures-half]
    meaning: Textures are half as wide and high
  - name: textures-quarter
    effects: [textures-quarter]
    meaning: Textures are a quarter as wide and high
  - name: textures-bc
    effects: [textures-bc]
    meaning: Textures are compressed as BC1 or BC3
  - name: simple-shader
    effects: [simple-shader]
    meaning: Pixel shaders write one colour. A gain is the cost of shading and texturing.
  - name: textures-2x2
    effects: [textures-2x2]
    meaning: Textures are tiny. A gain is the cost of fetching texels from memory.
  - name: scissor-1x1
    effects: [scissor-1x1]
    meaning: Draws are cut to one pixel, and keep all their geometry work
  - name: no-draws
    effects: [no-draws]
    meaning: Draws are dropped. What is left is clears, copies and the other calls.
  - name: no-blending
    effects: [no-blending]
    meaning: Blending is off
  - name: control
    meaning: Nothing changes. A difference here shows how far noise can mislead.

# saves_NAME is the part of the frame's time that a variant really saves, from 0 to 1.
terms:
  # The simple shader also spares the driver the binding of textures, and the vertex shader some
  # outputs. What it saves beyond these two is no pixel work.
  - name: pixel_part
    formula: >-
      if(has_viewport_1x1 || has_scissor_1x1, max(saves_viewport_1x1, saves_scissor_1x1),
         saves_simple_shader)
  - name: shader_part
    formula: min(saves_simple_shader, pixel_part)
  - name: draw_part
    formula: max(saves_no_draws, saves_simple_shader, pixel_part)
  - name: texture_part
    formula: >-
      max(saves_textures_2x2, saves_textures_quarter, saves_textures_half, saves_textures_bc,
          saves_mipmaps, saves_filter_point, saves_filter_bilinear)
  - name: target_part
    formula: max(saves_targets_16bit, saves_msaa_0x)
  - name: plain_pixel_part
    formula: max(pixel_part - max(shader_part, texture_part) - target_part, 0)
  - name: untold_part
    formula: min(plain_pixel_part, unsimplified_part)
  - name: other_part
    formula: min(1 - draw_part, time_without_draws)
  - name: call_part
    formula: min(other_part, submit_without_draws)
  # So few vertices take less time than the call that draws them, unless their shader is slow.
  # OpenGL ES does not count them, but a software renderer gets through few in that time.
  - name: has_tiny_draws
    formula: >-
      if(vertex_count > 0, vertex_count < 100 * draw_count, is_software) &&
      geometry_part * baseline_time < 20e3 * draw_count
  - name: geometry_part
    formula: draw_part - pixel_part
  # Tracing the calls that go with a draw takes up to this long.
  - name: own_time
    formula: program_time - 10e3 * draw_count

verdicts:
  - name: cpu
    bound_by: the CPU, in the program's own code
    share: 0
    when: own_time > 3 * frame_time && own_time > frame_time + 2e6
    advice: >-
      The program took far more CPU time for this frame than drawing it takes. The tracer adds to
      that, as does a driver that spins until the screen refreshes. So turn vsync off and confirm it
      with `xpmu frames --override no-draws`: if frames get no faster, find the slow code with
      `xpmu functions`.
  - name: cpu-calls
    bound_by: the CPU, in making graphics calls
    needs: [no-draws, viewport-1x1]
    share: call_part + if(has_tiny_draws, geometry_part, 0)
    when: '!is_software && submit_part > 0.9 && pixel_part < 0.1 && draw_count >= 100'
    advice: >-
      Make fewer calls: merge or instance draws, sort them by state, and upload less in each frame.
  - name: vertices
    bound_by: vertices
    needs: [no-draws, viewport-1x1]
    share: if(has_tiny_draws, 0, geometry_part)
    advice: >-
      Draw fewer vertices, by culling and by simpler meshes in the distance; index the meshes; and
      move work out of the vertex shaders.
  - name: fill-rate
    bound_by: fill rate
    needs: [viewport-1x1, simple-shader]
    share: plain_pixel_part - untold_part + other_part - call_part
    advice: >-
      Touch fewer pixels: draw opaque things front to back, trim large blended layers, drop clears
      and copies that are not needed, or lower the resolution.
  - name: shading
    bound_by: shading
    needs: [simple-shader]
    share: max(shader_part - texture_part, 0)
    advice: >-
      Simplify the pixel shaders of the hot draws: move work to the vertex shader or into a table,
      use lower precision, or fill the depth buffer first so that hidden pixels are not shaded.
  - name: pixels
    bound_by: fill rate or shading
    needs: [viewport-1x1, simple-shader]
    share: untold_part
    advice: >-
      The slow draws' pixel shaders could not be replaced, so the two cannot be told apart. Make those
      shaders trivial yourself: if frames get faster it is shading, and otherwise touch fewer pixels.
  - name: texturing
    bound_by: texturing
    needs: [textures-2x2]
    remedies: [filter-trilinear, filter-bilinear, filter-point, mipmaps, textures-bc, textures-half,
               textures-quarter]
    share: texture_part
    # The variants leave every look-up in place, so they show only part of what textures cost.
    when: texture_part > 0.3 && texture_part > 0.4 * pixel_part
    advice: >-
      Change the textures or their filters as a variant that saves time does, or look them up less
      often.
  - name: bandwidth
    bound_by: memory bandwidth
    needs: [targets-16bit]
    remedies: [targets-16bit, msaa-2x, msaa-0x]
    share: target_part
    advice: >-
      Use smaller formats for render targets, fewer samples, and fewer passes over the whole screen.
