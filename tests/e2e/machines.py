"""The machines that the stand-in drivers play. tests/standin/README.md says how to use them."""

import json
from dataclasses import dataclass, field, replace
from typing import NamedTuple

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
LANE_RATES = {1: 0.25e9, 2: 0.5e9, 3: 0.985e9, 4: 1.969e9, 5: 3.938e9, 6: 7.563e9}
IDLE, POWER_CAP, SLOWDOWN, THERMAL, POWER_BRAKE = 0x1, 0x4, 0x8, 0x20, 0x80
BOARD_LIMIT, RELIABILITY = 0x200, 0x400
PASSED_THROUGH, VGPU_GUEST = 1, 2
FABRIC_IN_PROGRESS, FABRIC_COMPLETED = 2, 3

# For one SM and one cycle: multiply-adds, then the tensor cores' operations.
UNITS = ("fp32", "fp64", "fp16", "int32")
TENSORS = ("fp16", "bf16", "tf32", "fp8", "int8", "fp64")
CHIPS = {
    (1, 3): ((8, 1, 0, 2), ()),
    (2, 0): ((32, 16, 0, 16), ()),
    (3, 5): ((192, 64, 0, 32), ()),
    (3, 7): ((192, 64, 0, 32), ()),
    (5, 2): ((128, 4, 0, 32), ()),
    (6, 1): ((128, 4, 2, 32), ()),
    (7, 0): ((64, 32, 128, 64), (1024,)),
    (7, 5): ((64, 2, 128, 64), (1024, 0, 0, 0, 2048)),
    (8, 0): ((64, 32, 256, 64), (2048, 2048, 1024, 0, 4096, 128)),
    (8, 6): ((128, 2, 128, 64), (512, 512, 256, 0, 2048, 4)),
    (8, 9): ((128, 2, 128, 64), (512, 512, 256, 1024, 2048, 4)),
    (9, 0): ((128, 64, 256, 64), (4096, 4096, 2048, 8192, 8192, 256)),
    (10, 0): ((128, 64, 128, 64), (2048, 2048, 1024, 4096, 4096, 128)),
    (10, 3): ((128, 2, 128, 64), (2048, 2048, 1024, 4096, 128, 4)),
    (12, 0): ((128, 2, 128, 64), (512, 512, 256, 1024, 2048, 4)),
}

# A driver, its CUDA and PTX versions, and the last device attribute that it knows.
DRIVERS = {
    340: ("340.108", 6050, 4.1, 85),
    390: ("390.157", 9010, 6.1, 97),
    418: ("418.226.00", 10010, 6.4, 101),
    470: ("470.256.02", 11040, 7.4, 119),
    535: ("535.261.03", 12020, 8.2, 132),
    580: ("580.95.05", 13000, 9.0, 147),
}

# The functions that a driver older than this one lacks.
ADDED_IN = {
    390: """cuDeviceGetP2PAttribute nvmlDeviceGetPciInfo_v3 nvmlDeviceGetFieldValues
            nvmlDeviceGetPcieReplayCounter nvmlDeviceGetNvLinkState nvmlDeviceGetVirtualizationMode
            nvmlDeviceGetTopologyCommonAncestor nvmlDeviceGetNvLinkRemotePciInfo_v2""",
    418: "cuDeviceGetUuid",
    470: """cuDeviceGetUuid_v2 nvmlDeviceGetMigMode nvmlDeviceGetMaxMigDeviceCount
            nvmlDeviceGetMigDeviceHandleByIndex nvmlDeviceGetRemappedRows
            nvmlDeviceGetNvLinkRemoteDeviceType nvmlDeviceGetRowRemapperHistogram""",
    535: """nvmlDeviceGetCurrentClocksEventReasons nvmlDeviceGetMemoryInfo_v2
            nvmlDeviceGetGpuMaxPcieLinkGeneration nvmlDeviceGetComputeRunningProcesses_v3
            nvmlSystemGetConfComputeState nvmlDeviceGetGpuFabricInfo""",
    580: """nvmlDeviceGetMarginTemperature nvmlDeviceGetC2cModeInfoV nvmlDeviceGetRepairStatus
            nvmlDeviceGetSramEccErrorStatus nvmlDeviceGetUnrepairableMemoryFlag_v1""",
}


@dataclass(frozen=True)
class Gpu:
    """A healthy card, until `but` makes it another."""

    name: str
    pci_id: int
    capability: tuple
    sms: int
    mhz: float
    memory_gib: float
    memory_mhz: float
    bus_bits: int
    l2_mib: float
    generation: int
    watts: int
    lanes: int = 16
    ecc: bool = False
    memory_share: float = 0.92  # of the peak, for reads and writes together
    gpus_per_board: int = 1

    memory_scale: float = 1
    compute_scale: float = 1
    link_scale: float = 1
    link: tuple = ()  # the generation and lanes that it trains to, if not its own
    running_mhz: float = 0  # under load, if not `mhz`
    neighbour: str = ""  # another program: "busy", "hidden" (busy, and not listed) or "idle"
    keys: dict = field(default_factory=dict)  # straight into its file; None removes one

    def but(self, **changes):
        """A copy with these fields changed. Any other name is a key of its file."""
        fields = {name: changes.pop(name) for name in list(changes) if name in vars(self)}
        return replace(self, **fields, keys=self.keys | changes)

    @property
    def memory_peak(self):
        return self.memory_mhz * 2e6 * self.bus_bits / 8

    @property
    def rates(self):
        mixed = self.memory_peak * self.memory_share * self.memory_scale
        generation, lanes = self.link or (self.generation, self.lanes)
        link = LANE_RATES[generation] * lanes * self.link_scale
        units, tensors = CHIPS.get(self.capability, CHIPS[12, 0])
        per_cycle = {name: 2 * count for name, count in zip(UNITS, units, strict=True)}
        per_cycle["int8"] = 4 * per_cycle["int32"]
        per_cycle |= {f"tensor.{name}": n for name, n in zip(TENSORS, tensors, strict=False)}
        return (
            {"read": 1.04 * mixed, "write": 1.05 * mixed, "mixed": mixed, "l2": 2.5 * mixed}
            | {"to_gpu": 0.8 * link, "to_host": 0.82 * link, "pageable": min(8e9, 0.5 * link)}
            | {name: 0.98 * self.compute_scale * rate for name, rate in per_cycle.items()}
            | {"shared": 0.98 * 128, "l1": 0.95 * 128}
            | self.keys.get("rates", {})
        )

    def described(self, index):
        major, minor = self.capability
        generation, lanes = self.link or (self.generation, self.lanes)
        running_mhz = self.running_mhz or self.mhz
        units = CHIPS.get(self.capability, CHIPS[12, 0])[0]
        counters = ("ecc_corrected", "ecc_uncorrected", "retirement_pending")
        counters += ("remapped_rows" if major >= 8 else "retired_pages",)
        counters += ("repair_pending", "sram_over_threshold") if major >= 8 else ()
        idle = {
            "name": self.name,
            "uuid": f"GPU-{index + 1:08x}-aaaa-bbbb-cccc-0123456789ab",
            "serial": f"13240{index:08}",
            "pci_address": f"0000:{0x1A + 0x10 * index:02X}:00.0",
            "pci_id": self.pci_id << 16 | 0x10DE,
            "major": major,
            "minor": minor,
            "sms": self.sms,
            "working_sms": self.sms,
            "rated_mhz": self.mhz,
            "max_mhz": self.mhz,
            "running_mhz": running_mhz,
            "memory_bytes": int(self.memory_gib * GIB),
            "rated_memory_mhz": self.memory_mhz,
            "bus_bits": self.bus_bits,
            "l2_bytes": int(self.l2_mib * MIB),
            "threads_per_block": 512 if major == 1 else 1024,
            "threads_per_sm": 1024 if self.capability in ((1, 3), (7, 5)) else 2048,
            "grid_width": 65535 if major < 3 else 2**31 - 1,
            "shared_bytes": (228 if major in (9, 10) else 96 if major > 3 else 48) * KIB,
            "registers": 65536,
            "fp32_to_fp64": units[0] // units[1],
            "copy_engines": 2,
            "ecc": self.ecc,
            "watchdog": False,
            "integrated": False,
            "display_active": False,
            "multi_gpu_board": self.gpus_per_board > 1,
            "board": index // self.gpus_per_board,
            "uplink": index // self.gpus_per_board,
            "used_bytes": 0,
            "utilization_percent": 0,
            "listed_processes": 0,
            "performance_state": 8,
            "mhz": 345,
            "memory_mhz": 405,
            "throttle": IDLE,
            "temperature_c": 33,
            "slowdown_c": 89,
            "power_mw": 100 * self.watts,
            "power_limit_mw": 1000 * self.watts,
            "default_power_limit_mw": 1000 * self.watts,
            "link_generation": 1,
            "link_width": lanes,
            "slot_generation": generation,
            "card_generation": self.generation,
            "card_width": self.lanes,
            "pcie_replays": 0,
            "pcie_corrected": 3,
            "pcie_fatal": 0,
            "recovery_action": 0,
            "bar_mib": 131072 if self.ecc and major >= 8 else 256,
        } | dict.fromkeys(counters if self.ecc else (), 0)
        busy = {
            "utilization_percent": 100,
            "performance_state": 0,
            "mhz": running_mhz,
            "memory_mhz": self.memory_mhz,
            "throttle": 0,
            "temperature_c": 55,
            "power_mw": 600 * self.watts,
            "link_generation": generation,
        }
        busy = {key: value for key, value in busy.items() if key not in self.keys}
        under_load = busy | self.keys.get("under_load", {})
        if self.neighbour:
            idle["used_bytes"] = idle["memory_bytes"] // 4
            idle["listed_processes"] = int(self.neighbour != "hidden")
        if self.neighbour in ("busy", "hidden"):
            idle |= under_load | {"time_share": 0.5}
        return idle | self.keys | {"under_load": under_load, "rates": self.rates}


def to_switch(up, of=18):
    """A value for `nvlinks`."""
    return [{"end": "switch"}] * up + [None] * (of - up)


# fmt: off
C1060 = Gpu("Tesla C1060", 0x05E7, (1, 3), 30, 1296, 4, 800, 512, 0, 2, 188, memory_share=0.76)
C2075 = Gpu("Tesla C2075", 0x1096, (2, 0), 14, 1147, 5.25, 1566, 384, 0.75, 2, 225, ecc=True,
            memory_share=0.7)
K40 = Gpu("Tesla K40m", 0x1023, (3, 5), 15, 745, 11.17, 3004, 384, 1.5, 3, 235, ecc=True,
          memory_share=0.7, compute_scale=0.75)
K80 = Gpu("Tesla K80", 0x102D, (3, 7), 13, 824, 11.17, 2505, 384, 1.5, 3, 149, ecc=True,
          memory_share=0.7, compute_scale=0.75, gpus_per_board=2)
TITAN_Z = Gpu("GeForce GTX TITAN Z", 0x1001, (3, 5), 15, 876, 5.94, 3505, 384, 1.5, 3, 189,
              memory_share=0.78, compute_scale=0.75, gpus_per_board=2)
GTX_1070 = Gpu("NVIDIA GeForce GTX 1070", 0x1B81, (6, 1), 15, 1683, 7.92, 4004, 256, 2, 3, 150,
               memory_share=0.78, running_mhz=1860)
V100 = Gpu("Tesla V100-SXM2-16GB", 0x1DB1, (7, 0), 80, 1530, 15.77, 877, 4096, 6, 3, 300, ecc=True)
T4 = Gpu("Tesla T4", 0x1EB8, (7, 5), 40, 1590, 14.56, 5001, 256, 4, 3, 70, ecc=True,
         memory_share=0.76, running_mhz=1110,
         keys={"under_load": {"throttle": POWER_CAP, "power_mw": 68_500}})
GTX_1660_TI = Gpu("NVIDIA GeForce GTX 1660 Ti", 0x2182, (7, 5), 24, 1770, 5.8, 6001, 192, 1.5, 3,
                  120, memory_share=0.87)
A100 = Gpu("NVIDIA A100-SXM4-80GB", 0x20B2, (8, 0), 108, 1410, 79.15, 1593, 5120, 40, 4, 400,
           ecc=True, memory_share=0.87)
RTX_3090 = Gpu("NVIDIA GeForce RTX 3090", 0x2204, (8, 6), 82, 1695, 23.68, 9751, 384, 6, 4, 350,
               memory_share=0.9, running_mhz=1905)
RTX_4090 = Gpu("NVIDIA GeForce RTX 4090", 0x2684, (8, 9), 128, 2520, 23.64, 10501, 384, 72, 4, 450,
               running_mhz=2730)
H100 = Gpu("NVIDIA H100 80GB HBM3", 0x2330, (9, 0), 132, 1980, 79.19, 2619, 5120, 50, 5, 700,
           ecc=True)
B200 = Gpu("NVIDIA B200", 0x2901, (10, 0), 148, 1965, 178.35, 3996, 7680, 126, 5, 1000, ecc=True,
           memory_share=0.9)
RTX_5060 = Gpu("NVIDIA GeForce RTX 5060", 0x2D05, (12, 0), 30, 2497, 7.52, 14001, 128, 24, 5, 145,
               lanes=8, memory_share=0.87)
GTX_970 = Gpu("NVIDIA GeForce GTX 970", 0x13C2, (5, 2), 13, 1178, 3.94, 3505, 256, 1.75, 3, 148,
              memory_share=0.67, running_mhz=1240)
GV100 = Gpu("Quadro GV100", 0x1DBA, (7, 0), 80, 1627, 31.74, 850, 4096, 6, 3, 250,
            memory_share=0.64)
A10G = Gpu("NVIDIA A10G", 0x2237, (8, 6), 80, 1710, 22.06, 6251, 384, 6, 4, 300, ecc=True,
           memory_share=0.8)
L40S = Gpu("NVIDIA L40S", 0x26B9, (8, 9), 142, 2520, 44.39, 9001, 384, 96, 4, 350, ecc=True,
           memory_share=0.78,
           keys={"rates": {"tensor.fp16": 1000, "tensor.bf16": 1000,
                           "tensor.tf32": 500, "tensor.fp8": 2000}})
B300 = Gpu("NVIDIA B300 SXM6 AC", 0x3182, (10, 3), 148, 2032, 267.69, 3996, 7680, 126, 6, 1100,
           ecc=True, memory_share=0.9)
GB200 = Gpu("NVIDIA GB200", 0x2941, (10, 0), 152, 2062, 184, 3996, 7936, 129, 4, 1200, lanes=1,
            ecc=True, memory_share=0.9,
            keys={"c2c": True, "c2c_links": 5, "c2c_mbps": 44712,
                  "rates": {"to_gpu": 200e9, "to_host": 193e9, "pageable": 100e9}})
# fmt: on

NV = H100.but(
    nvlinks=to_switch(18),
    nvlink_mbps=26562,
    fabric_state=FABRIC_COMPLETED,
    **dict.fromkeys(("nvlink_replays", "nvlink_recoveries", "nvlink_crc_errors"), 0),
)

# A quarter of an A100's time and memory. A guest is shown no sensors, counters or link.
VGPU = A100.but(
    name="GRID A100D-20C",
    memory_gib=20,
    time_share=0.25,
    virtualization=VGPU_GUEST,
    **dict.fromkeys(("temperature_c", "slowdown_c", "throttle", "pcie_replays", "serial")),
    **dict.fromkeys(("power_mw", "power_limit_mw", "default_power_limit_mw")),
    **dict.fromkeys(("link_generation", "link_width", "slot_generation")),
    **dict.fromkeys(("card_generation", "card_width", "pcie_corrected", "pcie_fatal")),
)

H100_SLICE = H100.but(
    name=f"{H100.name} MIG 1g.10gb",
    uuid="MIG-00000042-dddd-eeee-ffff-0123456789ab",
    whole_name=H100.name,
    whole_uuid="GPU-00000001-aaaa-bbbb-cccc-0123456789ab",
    sms=16,
    memory_gib=9.75,
    bus_bits=640,
    l2_mib=6.25,
    utilization_percent=None,
)


def fault(call, effect, *, gpu=None, after=0, times=None):
    """`call` is a pattern for the names of driver functions and kernels."""
    return {"call": call, "effect": effect, "gpu": gpu, "after": after, "times": times}


@dataclass
class Machine:
    gpus: list
    driver: int = 580
    faults: list = field(default_factory=list)
    missing: list = field(default_factory=list)  # functions, besides those its driver predates
    every_pair: dict = field(default_factory=dict)
    pairs: dict = field(default_factory=dict)  # by (from, to), over `every_pair`
    pinned_limit_bytes: int | None = None
    host_bytes: int | None = (
        160 * MIB
    )  # what a container leaves free, which bounds the host's buffers
    cuda: bool = True
    nvml: bool = True
    virtual: bool = False
    confidential: bool = False

    def pair(self, source, target):
        gpu = self.gpus[source]
        one_board = source // gpu.gpus_per_board == target // gpu.gpus_per_board
        usual = {"access": True, "rate": gpu.rates["to_host"], "latency_s": 2e-6}
        usual["path"] = "PIX" if one_board else "PHB"
        if {"end": "switch"} in gpu.keys.get("nvlinks", ()):
            usual["rate"] = 0.82 * 25e9 * sum(map(bool, gpu.keys["nvlinks"]))
        return usual | self.every_pair | self.pairs.get((source, target), {})

    def described(self):
        driver, cuda_version, ptx_version, last_attribute = DRIVERS[self.driver]
        newer = " ".join(names for branch, names in ADDED_IN.items() if branch > self.driver)
        indices = range(len(self.gpus))
        guest = {"virtualization": PASSED_THROUGH if self.virtual else 0}
        return {
            "driver": driver,
            "cuda_version": cuda_version,
            "ptx_version": ptx_version,
            "last_attribute": last_attribute,
            "missing": [*self.missing, *newer.split()],
            "pinned_limit_bytes": self.pinned_limit_bytes,
            "confidential": self.confidential,
            "gpus": [guest | gpu.described(index) for index, gpu in enumerate(self.gpus)],
            "pairs": [[self.pair(a, b) if a != b else {} for b in indices] for a in indices],
            "faults": self.faults,
        }

    def install(self, folder, build):
        """Writes the machine into a new folder, and returns the environment that plays it."""
        processor = folder / "root/sys/devices/system/cpu/cpu0/topology"  # all that hwloc needs
        for empty in (processor, folder / "root/proc", folder / "vendors"):
            empty.mkdir(parents=True)
        (processor / "core_cpus").write_text("1\n")
        if self.host_bytes:
            for name, text in {
                "proc/self/cgroup": "0::/",
                "sys/fs/cgroup/memory.max": self.host_bytes,
                "sys/fs/cgroup/memory.current": 0,
            }.items():
                (folder / "root" / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / "root" / name).write_text(f"{text}\n")
        if self.virtual:
            (folder / "root/proc/cpuinfo").write_text("processor\t: 0\nflags\t\t: fpu hypervisor\n")
        (folder / "machine.json").write_text(json.dumps(self.described(), indent=1))
        for name, present in (("cuda", self.cuda), ("nvidia-ml", self.nvml)):
            library = folder / f"lib{name}.so.1"
            if present:
                library.symlink_to((build / "standin" / name / library.name).resolve(strict=True))
            else:
                library.touch()  # hides a real one
        return {
            "GPUGAUGE_STANDIN": folder,
            "LD_LIBRARY_PATH": folder,
            "HWLOC_FSROOT": folder / "root",
            "OCL_ICD_VENDORS": folder / "vendors",
        }


class Call(NamedTuple):
    pid: int
    gpu: int
    name: str


def calls_in(folder):
    """The driver calls and kernel launches so far, and a "fault" after each one that was struck."""
    log = folder / "calls"
    lines = [line.split() for line in log.read_text().splitlines()] if log.exists() else []
    return [Call(int(line[0]), int(line[1]), line[2]) for line in lines if len(line) == 3]
