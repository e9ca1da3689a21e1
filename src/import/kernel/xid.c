/*
 * NVIDIA's Xid numbers. The steps follow its catalogue, as of October 2025
 * (docs.nvidia.com/deploy/xid-errors); the classes and severities are this project's.
 */
#include "import/kernel/log.h"

#define DEBUG_PROGRAM                                                                              \
    "Restart the program, and look for its bug with `compute-sanitizer`. Suspect the card only "   \
    "if "                                                                                          \
    "unrelated programs fault too; then run `gpugauge stress`."
#define RESTART_PROGRAM "Restart the program. If it recurs, try another driver, then ask NVIDIA."
#define RESET "Stop its work, and reset the GPU (`nvidia-smi -r`) or reboot. "
#define RESET_THEN_DRIVER RESET "If it recurs, try another driver, then ask NVIDIA."
#define RESET_THEN_SERVICE RESET "Then run `gpugauge stress`. If it recurs, have the card serviced."
#define ASK_IF_FREQUENT "Nothing needs doing now. If it keeps coming, ask the card's supplier."
#define SEE_NVLINK                                                                                 \
    "The fault may be in the GPU or switch at the link's other end. Reset all the GPUs or "        \
    "reboot, "                                                                                     \
    "then read `nvidia-smi nvlink --errorcounters`. If it recurs, have the board serviced."

#define KIND(severity, class, proof, ...)                                                          \
    {                                                                                              \
        FINDING_XID, SEVERITY_##severity, FAULT_##class, OVER_##proof, .meaning = __VA_ARGS__      \
    }
#define PROGRAM(...) KIND(INFO, OF_PROGRAM, IF_ANSWERING, __VA_ARGS__)
#define DRIVER(severity, ...) KIND(severity, OF_DRIVER, IF_ANSWERING, __VA_ARGS__)
#define HARDWARE(severity, ...) KIND(severity, OF_HARDWARE, IF_NO_RECOVERY, __VA_ARGS__)
#define MEMORY(severity, ...) KIND(severity, OF_HARDWARE, IF_NO_ECC_COUNT, __VA_ARGS__)
#define WEAR(severity, ...) KIND(severity, OF_HARDWARE, NEVER, __VA_ARGS__)
#define NUMBERS(...) ((const unsigned char[]){__VA_ARGS__, 0})

/* clang-format off */
static const struct {
    const unsigned char *numbers;
    struct fault_kind kind;
} xids[] = {
    {NUMBERS(13), PROGRAM("an exception in a program's kernel", DEBUG_PROGRAM)},
    {NUMBERS(31), PROGRAM("a page fault, from an address that a program may not use", DEBUG_PROGRAM)},
    {NUMBERS(11, 25, 32, 69, 80), PROGRAM("an invalid stream of commands", DEBUG_PROGRAM)},
    {NUMBERS(43), PROGRAM("a program stopped after its own fault", DEBUG_PROGRAM, .follows = true)},
    {NUMBERS(45), PROGRAM("the clean-up after a program was killed",
        "Nothing, unless programs die by themselves; then restart any fabric manager.", .follows = true)},
    {NUMBERS(137), PROGRAM("a forbidden access to a peer's memory over NVLink", DEBUG_PROGRAM)},

    {NUMBERS(8), DRIVER(WARN, "work that stopped making progress", RESTART_PROGRAM)},
    {NUMBERS(39, 40, 41, 70, 71, 72, 75, 76, 77, 85, 126, 127, 128, 129, 130, 131, 132, 133, 134, 135),
        DRIVER(WARN, "an error in a copy engine", RESTART_PROGRAM)},
    {NUMBERS(60, 68, 82, 83, 84, 86, 88, 89, 96, 97, 98, 99, 100, 101, 102, 103, 104, 105, 139, 142),
        DRIVER(WARN, "an error in a video or image engine", RESTART_PROGRAM)},
    {NUMBERS(56), DRIVER(WARN, "an error in the display engine",
        "Reboot if the screen has frozen. If it recurs, undo any overclock, and try another driver.")},
    {NUMBERS(37, 38, 44, 66, 67, 141, 152, 153),
        DRIVER(INFO, "an error that the driver handled", ASK_IF_FREQUENT)},
    {NUMBERS(106, 107), DRIVER(INFO, "a test message of the management controller", "Nothing.")},
    {NUMBERS(78), DRIVER(FAIL, "a vGPU that could not start",
        "Install guest and host drivers that support each other.")},
    {NUMBERS(109), DRIVER(WARN, "a time-out in a switch between programs", RESET_THEN_DRIVER)},
    {NUMBERS(46, 158), DRIVER(FAIL, "a time-out that stopped the GPU", RESET_THEN_DRIVER)},
    {NUMBERS(61, 62, 169), DRIVER(FAIL, "a halt of one of the GPU's microcontrollers", RESET_THEN_SERVICE)},
    {NUMBERS(110), DRIVER(FAIL, "a security fault in the firmware", RESET_THEN_DRIVER)},
    {NUMBERS(119), DRIVER(FAIL, "a time-out of the GPU's firmware (GSP)", RESET_THEN_DRIVER)},
    {NUMBERS(120), DRIVER(FAIL, "an error in the GPU's firmware (GSP)", RESET_THEN_DRIVER)},
    {NUMBERS(151), DRIVER(FAIL, "a failed change of encryption keys", "Restart the virtual machine.")},
    {NUMBERS(155), DRIVER(FAIL, "an NVLink that software took down", RESET_THEN_DRIVER)},
    {NUMBERS(154), KIND(FAIL, UNCLASSED, IF_NO_RECOVERY, "a fault after which the driver asks for recovery",
        RESET_THEN_SERVICE, .follows = true)},

    {NUMBERS(48), MEMORY(FAIL, "an uncorrectable memory error", RESET_THEN_SERVICE)},
    {NUMBERS(171, 172), MEMORY(FAIL, "an uncorrectable memory error", RESET_THEN_SERVICE, .follows = true)},
    {NUMBERS(95), MEMORY(FAIL, "a memory error that could not be contained", RESET_THEN_SERVICE)},
    {NUMBERS(140), MEMORY(FAIL, "a memory error that the driver could not handle", RESET_THEN_SERVICE)},
    {NUMBERS(94), MEMORY(WARN, "a memory error that was contained in one program",
        "Restart that program, and reset the GPU (`nvidia-smi -r`) when it is free.")},
    {NUMBERS(63), MEMORY(WARN, "a bad row or page of memory, marked to be taken out of use",
        "Reset the GPU (`nvidia-smi -r`) when it is free, which completes the repair.", .follows = true)},
    {NUMBERS(92), HARDWARE(WARN, "a high rate of corrected memory errors", ASK_IF_FREQUENT)},
    {NUMBERS(64), WEAR(FAIL, "bad memory that could not be taken out of use",
        RESET "Then have the card replaced.")},
    {NUMBERS(156, 160), HARDWARE(WARN, "a faulty unit or memory channel, marked to be taken out of use",
        RESET_THEN_SERVICE)},
    {NUMBERS(157, 161), WEAR(WARN, "a faulty unit or memory channel that has no spare",
        "Ask the card's supplier.")},
    {NUMBERS(54), KIND(FAIL, OF_HARDWARE, IF_ANSWERING, "a power cable that is not connected",
        "Switch the machine off, and check the card's power cables.")},
    {NUMBERS(79), KIND(FAIL, OF_HARDWARE, IF_ANSWERING, "a GPU that has fallen off the bus",
        "Restart the machine. If it recurs, check the card's power supply, cables, seating and "
        "cooling, then have it serviced.")},
    {NUMBERS(143), KIND(FAIL, OF_HARDWARE, IF_ANSWERING, "a GPU that failed to start", RESET_THEN_SERVICE)},
    {NUMBERS(167), HARDWARE(FAIL, "a fatal time-out on PCIe", RESET_THEN_SERVICE)},
    {NUMBERS(74, 144, 145, 146, 147, 148, 149, 150), HARDWARE(FAIL, "a fatal NVLink error", SEE_NVLINK)},
    {NUMBERS(136), HARDWARE(FAIL, "an NVLink that failed to train", SEE_NVLINK)},
    {NUMBERS(121), HARDWARE(INFO, "corrected errors on the link to the CPU", ASK_IF_FREQUENT)},
    {NUMBERS(93), HARDWARE(INFO, "too many writes to the card's InfoROM", ASK_IF_FREQUENT)},
    {NUMBERS(162, 163, 164, 165), HARDWARE(INFO, "a change in the power smoothing circuit", ASK_IF_FREQUENT)},
};

static const struct fault_kind survived_nvlink_error =
    HARDWARE(WARN, "an NVLink error that was not fatal", SEE_NVLINK);
static const struct fault_kind unknown =
    KIND(WARN, UNCLASSED, IF_NO_RECOVERY, "an error that gpugauge does not know",
         "Look it up at docs.nvidia.com/deploy/xid-errors, and run `gpugauge stress`.");
/* clang-format on */

const struct fault_kind *xid_kind(size_t number, const char *text)
{
    if (number >= 144 && number <= 150 && strcasestr(text, "Nonfatal"))
        return &survived_nvlink_error;
    for (size_t i = 0; i < ARRAY_SIZE(xids); i++)
        for (const unsigned char *listed = xids[i].numbers; *listed; listed++)
            if (*listed == number)
                return &xids[i].kind;
    return &unknown;
}
