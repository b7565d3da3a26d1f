#include "collector/arch/x86_64/x86_64.h"

#include "collector/arch/x86_64/frames.h"
#include "collector/arch/x86_64/go_frames.h"
#include "collector/arch/x86_64/instruction.h"
#include "collector/arch/x86_64/landmarks.h"
#include "collector/arch/x86_64/prologue_analysis.h"
#include "collector/arch/x86_64/registers.h"
#include "collector/arch/x86_64/stubs.h"

#include <capstone/capstone.h>

static uint8_t instruction_length(const uint8_t *code)
{
    return x86_decode(code).length;
}

const struct arch ARCH_X86_64 = {
    .name = "x86_64",
    .elf_machine = EM_X86_64,

    .registers = X86_REGISTERS,
    .register_count = X86_REGISTER_COUNT,
    .result_register = X86_RAX,
    .link_register = REGISTER_NONE,
    .preserved = X86_PRESERVED,
    .frame_pointer_registers = REGISTER_BIT(REGISTER_INSTRUCTION) | REGISTER_BIT(REGISTER_STACK) |
                               REGISTER_BIT(REGISTER_FRAME),

    .pushed_by_call = ARCH_WORD,
    .code_address_mask = UINT64_MAX,
    .follows_call = x86_follows_call,
    .direct_callee = x86_direct_callee,

    .frame_pointer_rule = x86_frame_pointer_rule,
    .keeps_frame_pointer = x86_keeps_frame_pointer,
    .hides_caller = x86_hides_caller,
    .record_address = x86_record_address,

    .landmark_rule = x86_landmark_rule,
    .infer_rule = prologue_rule,
    .in_process_entry = x86_in_process_entry,
    .follows_exit_jump_setup = x86_follows_exit_jump_setup,
    .result_receiver = x86_result_receiver,

    .go_entry_points = {"_rt0_amd64_linux", "_rt0_amd64"},
    .go_rule = x86_go_rule,

    .capstone_arch = CS_ARCH_X86,
    .capstone_mode = CS_MODE_64,
    .instruction_length = instruction_length,

    .irelative_relocation = R_X86_64_IRELATIVE,
    .read_plt_stub = x86_read_plt_stub,
    .is_jump_to = x86_is_jump_to,
};
