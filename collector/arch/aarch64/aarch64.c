#include "collector/arch/aarch64/aarch64.h"

#include "collector/arch/aarch64/frames.h"
#include "collector/arch/aarch64/go_frames.h"
#include "collector/arch/aarch64/instruction.h"
#include "collector/arch/aarch64/landmarks.h"
#include "collector/arch/aarch64/prologue_analysis.h"
#include "collector/arch/aarch64/stubs.h"

#include <capstone/capstone.h>

static uint8_t instruction_length(const uint8_t *code)
{
    (void)code;
    return sizeof(uint32_t);
}

const struct arch ARCH_AARCH64 = {
    .name = "aarch64",
    .elf_machine = EM_AARCH64,
    .pmu_nmi_option = "irqchip.gicv3_pseudo_nmi=1",

    .registers = A64_REGISTERS,
    .register_count = A64_REGISTER_COUNT,
    .result_register = A64_X0,
    .link_register = A64_LINK,
    .preserved = A64_PRESERVED,
    .frame_pointer_registers = REGISTER_BIT(REGISTER_INSTRUCTION) | REGISTER_BIT(REGISTER_STACK) |
                               REGISTER_BIT(REGISTER_FRAME) | REGISTER_BIT(A64_LINK),

    .code_address_mask = (UINT64_C(1) << 48) - 1,
    .follows_call = a64_follows_call,
    .direct_callee = a64_direct_callee,

    .frame_pointer_rule = a64_frame_pointer_rule,
    .keeps_frame_pointer = a64_keeps_frame_pointer,
    .hides_caller = a64_hides_caller,
    .record_address = a64_record_address,

    .landmark_rule = a64_landmark_rule,
    .infer_rule = a64_infer_rule,
    .last_change = a64_last_change,
    .in_process_entry = a64_in_process_entry,
    .result_receiver = a64_result_receiver,

    .go_entry_points = {"_rt0_arm64_linux", "main"},
    .go_rule = a64_go_rule,

    .capstone_arch = CS_ARCH_ARM64,
    .capstone_mode = CS_MODE_LITTLE_ENDIAN,
    .instruction_length = instruction_length,

    .irelative_relocation = R_AARCH64_IRELATIVE,
    .read_plt_stub = a64_read_plt_stub,
    .is_jump_to = a64_is_jump_to,
};
