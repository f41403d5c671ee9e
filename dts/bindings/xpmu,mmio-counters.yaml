# SPDX-License-Identifier: (GPL-2.0-only OR BSD-2-Clause)
%YAML 1.2
---
$id: http://devicetree.org/schemas/xpmu,mmio-counters.yaml#
$schema: http://devicetree.org/meta-schemas/core.yaml#

title: Block of memory-mapped performance counters

# The format demands an address, and the project has none.
maintainers:
  - The xpmu project <xpmu@example.invalid>

description: |
  A block of counters in an FPGA or SoC. A counter-NAME node is a register that
  always counts one thing. A bank-NAME node is a set of registers, or slots,
  that can each count any of its event-NAME nodes.

  Offsets are in bytes from the start of reg. A node without reg-io-width,
  xpmu,width, xpmu,overflow or xpmu,max-rate takes that of its parent.

select:
  properties:
    compatible:
      contains:
        const: xpmu,mmio-counters
  required:
    - compatible

$defs:
  width:
    description: How many bits a value has. By default it fills its registers.
    $ref: /schemas/types.yaml#/definitions/uint32
    minimum: 1
    maximum: 64

  overflow:
    description:
      A value goes on from zero after its maximum, stays there, also restarts
      from zero at each read, or is a level and no count.
    $ref: /schemas/types.yaml#/definitions/string
    enum: [wrapping, saturating, clear-on-read, gauge]
    default: wrapping

  max-rate:
    description:
      The most that a counter can count in a second, as one cell or, high part
      first, two. A counter of under 64 bits needs it.
    $ref: /schemas/types.yaml#/definitions/uint32-array
    minItems: 1
    maxItems: 2

properties:
  compatible:
    description: The block's own name may come first.
    oneOf:
      - const: xpmu,mmio-counters
      - items:
          - {}
          - const: xpmu,mmio-counters

  reg:
    maxItems: 1

  clocks:
    minItems: 1
    maxItems: 16

  clock-names:
    minItems: 1
    maxItems: 16

  power-domains:
    maxItems: 1

  big-endian: true

  reg-io-width:
    description: The size of a register in bytes. 8 needs a 64-bit kernel.
    enum: [1, 2, 4, 8]
    default: 4

  xpmu,enable:
    description:
      Triples of offset, mask and value, written in order before counting. A
      register is read first unless the mask covers all of it.
    $ref: /schemas/types.yaml#/definitions/uint32-array
    minItems: 3
    maxItems: 192

  xpmu,disable:
    description: The same, written after counting.
    $ref: /schemas/types.yaml#/definitions/uint32-array
    minItems: 3
    maxItems: 192

  xpmu,width:
    $ref: "#/$defs/width"

  xpmu,overflow:
    $ref: "#/$defs/overflow"

  xpmu,max-rate:
    $ref: "#/$defs/max-rate"

patternProperties:
  "^(counter|bank)-[a-z][a-z0-9-]*$":
    type: object

    properties:
      reg-io-width:
        enum: [1, 2, 4, 8]

      xpmu,width:
        $ref: "#/$defs/width"

      xpmu,overflow:
        $ref: "#/$defs/overflow"

      xpmu,max-rate:
        $ref: "#/$defs/max-rate"

      xpmu,offset:
        description: The value's register or low half. A bank has one for each slot.
        $ref: /schemas/types.yaml#/definitions/uint32-array
        minItems: 1
        maxItems: 32

      xpmu,high-offset:
        description: Likewise the high half.
        $ref: /schemas/types.yaml#/definitions/uint32-array
        minItems: 1
        maxItems: 32

      xpmu,latch:
        description: Reading this half makes the block hold the other until that is read.
        $ref: /schemas/types.yaml#/definitions/string
        enum: [low, high]

      xpmu,shift:
        description: The value's lowest bit in its one register.
        $ref: /schemas/types.yaml#/definitions/uint32
        maximum: 63

      xpmu,select:
        description: For each slot, the offset and mask of the bits that take an event's number.
        $ref: /schemas/types.yaml#/definitions/uint32-array
        minItems: 2
        maxItems: 64

      xpmu,idle-event:
        description: The number that a free slot is given. Without it the slot is left as it is.
        $ref: /schemas/types.yaml#/definitions/uint32

      xpmu,unit:
        description: Such as bytes. A plain count has none.
        $ref: /schemas/types.yaml#/definitions/string

      xpmu,description:
        description: One line for users.
        $ref: /schemas/types.yaml#/definitions/string

    patternProperties:
      "^event-[a-z][a-z0-9-]*$":
        type: object

        properties:
          xpmu,event:
            description: The number that selects it.
            $ref: /schemas/types.yaml#/definitions/uint32

          xpmu,max-rate:
            $ref: "#/$defs/max-rate"

          xpmu,unit:
            description: As of a counter.
            $ref: /schemas/types.yaml#/definitions/string

          xpmu,description:
            description: As of a counter.
            $ref: /schemas/types.yaml#/definitions/string

        required:
          - xpmu,event

        additionalProperties: false

    required:
      - xpmu,offset

    dependencies:
      xpmu,latch: ["xpmu,high-offset"]

    additionalProperties: false

  "^bank-":
    type: object
    required:
      - xpmu,select
    additionalProperties: true

required:
  - compatible
  - reg

dependencies:
  xpmu,enable: ["xpmu,disable"]
  xpmu,disable: ["xpmu,enable"]

additionalProperties: false

examples:
  - |
    counters@a0000000 {
        compatible = "xpmu,mmio-counters";
        reg = <0xa0000000 0x100>;

        counter-cycles {
            xpmu,offset = <0x10>;
            xpmu,max-rate = <200000000>;
        };
    };
