# SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
%YAML 1.2
---
$id: http://devicetree.org/schemas/nintendo,flipper-cp.yaml#
$schema: http://devicetree.org/meta-schemas/core.yaml#

title: Command processor of the Nintendo GameCube and Wii GPU

# The format demands an address, and the project has none.
maintainers:
  - The xpmu project <xpmu@example.invalid>

description:
  The command processor reads the GPU's command FIFO. Its registers include the
  GPU's four performance counters.

properties:
  compatible:
    oneOf:
      - const: nintendo,flipper-cp
      - items:
          - const: nintendo,hollywood-cp
          - const: nintendo,flipper-cp

  reg:
    maxItems: 1

required:
  - compatible
  - reg

additionalProperties: false

examples:
  - |
    command-processor@c000000 {
        compatible = "nintendo,flipper-cp";
        reg = <0x0c000000 0x80>;
    };
