# SPDX-License-Identifier: GPL-2.0-only OR MIT
%YAML 1.2
---
$id: http://devicetree.org/schemas/misc/accelq,dpuczdx8g.yaml#
$schema: http://devicetree.org/meta-schemas/core.yaml#

title: AMD DPUCZDX8G, as accelq drives it

maintainers:
  - Accelq maintainers <maintainers@users.noreply.accelq.example>

description: |
  A neural-network accelerator of one to four cores in the fabric of a Zynq UltraScale+. Its
  registers depend on the tool that built it. Vivado gives all cores one window, and AMD's nodes
  for that bind as they are. Vitis makes each core a compute unit with a window of its own, and
  writes no node. The cores of one node must be alike.

  The cores are taken to reach only the RAM below 4 GiB, unless the parent bus has dma-ranges that
  list more, or the memory-region lies above 4 GiB. They cannot be behind an IOMMU.

properties:
  compatible:
    enum:
      - accelq,dpuczdx8g-vitis
      - xlnx,dpuczdx8g-3.4
      - xlnx,dpuczdx8g-4.0
      - xlnx,dpuczdx8g-4.1

  reg:
    description: From Vitis, 4 KiB for each core. From Vivado, the one window.
    minItems: 1
    maxItems: 4

  interrupts:
    description:
      One for each core, in the cores' order, and not shared. From Vivado, that of the softmax
      unit may follow. Without any, the cores are polled.
    minItems: 1
    maxItems: 5

  interrupt-names:
    minItems: 1
    maxItems: 5
    items:
      pattern: '^(dpu[0-3]|sfm)_interrupt$'

  clocks:
    description:
      The clocks that must run for the cores and their registers to work, in any order. The cores
      run at the rate of the one named aclk or m_axi_dpu_aclk, or at half that of ap_clk_2 or
      dpu_2x_clk. A lone clock with no name counts as theirs if its rate is within a half of the
      rate that they were synthesised for.
    minItems: 1
    maxItems: 12

  clock-names:
    minItems: 1
    maxItems: 12

  resets:
    description:
      One for each core, in the cores' order. Without one, a core from Vitis has only its soft
      reset, which not every version has. One from Vivado has a reset register, and needs none.
    minItems: 1
    maxItems: 4

  memory-region:
    description:
      A reusable shared-dma-pool for code and tensors, in place of the default contiguous memory.
    maxItems: 1

required:
  - compatible
  - reg

allOf:
  - if:
      properties:
        compatible:
          contains:
            const: accelq,dpuczdx8g-vitis
    then:
      properties:
        interrupts:
          minItems: 1
          maxItems: 4
    else:
      properties:
        reg:
          maxItems: 1

additionalProperties: false

examples:
  - |
    dpu@a0010000 {
        compatible = "accelq,dpuczdx8g-vitis";
        reg = <0xa0010000 0x1000>, <0xa0020000 0x1000>;
        interrupts = <0 89 4>, <0 90 4>;
        clocks = <&fabric_clock>;
        resets = <&dpu_reset 0>, <&dpu_reset 1>;
        memory-region = <&dpu_pool>;
    };
  - |
    dpu@8f000000 {
        compatible = "xlnx,dpuczdx8g-4.1";
        reg = <0x8f000000 0x1000000>;
        interrupts = <0 104 4>, <0 105 4>;
        interrupt-names = "dpu0_interrupt", "sfm_interrupt";
    };
