"""Writes as much of /sys and /proc as hwloc and the topology probe read, for HWLOC_FSROOT."""

import os
import struct
from dataclasses import dataclass, field

CORES_PER_NODE = 2
GIGATRANSFERS = {1: 2.5, 2: 5.0, 3: 8.0, 4: 16.0, 5: 32.0, 6: 64.0}
NVIDIA, AMD, INTEL, PLX, MELLANOX = 0x10DE, 0x1002, 0x8086, 0x10B5, 0x15B3
BRIDGE = 0x060400


@dataclass
class Function:
    """A card or a switch. `trained` is the (generation, width) of its link, if not its best."""

    vendor: int
    device: int
    pci_class: int
    generation: int = 3
    width: int = 16
    trained: tuple | None = None
    below: list = field(default_factory=list)
    acs: bool = False
    interface: str | None = None
    virtual: bool = False
    address: str = ""


def gpu(device, vendor=NVIDIA, **link):
    return Function(vendor, device, 0x030200, **link)


def nic(interface, **link):
    return Function(MELLANOX, 0x101B, 0x020700, interface=interface, **link)


def nvswitch():
    return Function(NVIDIA, 0x22A3, 0x068000, width=2)


def disk():
    return Function(0x144D, 0xA808, 0x010802, width=4)


def switch(*below, vendor=PLX, **link):
    return Function(vendor, 0x8747, BRIDGE, below=list(below), **link)


@dataclass
class HostBridge:
    """Each of `slots` hangs on a root port of its own. Node -1 is one the firmware leaves out."""

    node: int
    slots: list
    generation: int = 3


class Tree:
    """One NUMA node a socket. Writing it gives each function its `address`."""

    def __init__(self, root, bridges, sockets=1, iommu=None, hypervisor=False, as_root=True):
        self.root, self.sockets, self.iommu, self.as_root = root, sockets, iommu, as_root
        self.last_bus = -1
        self.write_processors(hypervisor)
        for bridge in bridges:
            self.node = bridge.node
            bus = self.next_bus()
            folder = root / f"sys/devices/pci0000:{bus:02x}"
            for slot, function in enumerate(bridge.slots, 1):
                port = Function(INTEL, 0x2030, BRIDGE, bridge.generation, acs=True)
                self.write_port(folder, bus, slot, port, function)

    @property
    def env(self):
        return {"HWLOC_FSROOT": self.root}

    def write(self, folder, **files):
        folder.mkdir(parents=True, exist_ok=True)
        for name, value in files.items():
            (folder / name).write_text(f"{value}\n")

    def link(self, path, target):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(os.path.relpath(target, path.parent))

    def mask(self, node):
        if node < 0:
            return f"{(1 << CORES_PER_NODE * self.sockets) - 1:x}"
        return f"{(1 << CORES_PER_NODE) - 1 << CORES_PER_NODE * node:x}"

    def write_processors(self, hypervisor):
        system, count = self.root / "sys/devices/system", CORES_PER_NODE * self.sockets
        flags = "fpu sse2" + " hypervisor" * hypervisor
        self.write(
            self.root / "proc",
            cpuinfo="\n".join(f"processor\t: {cpu}\nflags\t\t: {flags}\n" for cpu in range(count)),
        )
        self.write(system / "cpu", online=f"0-{count - 1}")
        self.write(system / "node", online=f"0-{self.sockets - 1}")
        for cpu in range(count):
            node = cpu // CORES_PER_NODE
            self.write(
                system / f"cpu/cpu{cpu}/topology",
                core_id=cpu,
                physical_package_id=node,
                core_cpus=f"{1 << cpu:x}",
                package_cpus=self.mask(node),
            )
        for node in range(self.sockets):
            self.write(
                system / f"node/node{node}",
                cpumap=self.mask(node),
                meminfo=f"Node {node} MemTotal: 67108864 kB",
                distance=" ".join("10" if far == node else "21" for far in range(self.sockets)),
            )

    def next_bus(self):
        self.last_bus += 1
        return self.last_bus

    def write_port(self, parent, bus, slot, port, function):
        port.address, below = f"0000:{bus:02x}:{slot:02x}.0", self.next_bus()
        best = min(port.generation, function.generation), min(port.width, function.width)
        port.trained = function.trained = function.trained or best
        function.address = f"0000:{below:02x}:00.0"
        folder = parent / port.address

        inner = self.next_bus() if function.below else 0
        for number, child in enumerate(function.below):
            outlet = Function(function.vendor, 0x8747, BRIDGE, function.generation)
            outlet.acs = function.acs
            self.write_port(folder / function.address, inner, number, outlet, child)
        self.write_function(folder, function, (below, inner, self.last_bus))
        self.write_function(parent, port, (bus, below, self.last_bus))

    def config_space(self, function, buses):
        config = bytearray(4096)
        struct.pack_into(
            "<HH4xI", config, 0, function.vendor, function.device, function.pci_class << 8
        )
        if function.pci_class == BRIDGE:
            config[0x0E] = 1
            config[0x18:0x1B] = buses
            # Advanced error reporting, and then ACS with source validation always on.
            struct.pack_into("<I", config, 0x100, 0x0001 | 1 << 16 | 0xF24 << 20)
            struct.pack_into(
                "<IHH", config, 0xF24, 0x000D | 1 << 16, 0x5F, 0x1D if function.acs else 1
            )
        return config if self.as_root else config[:64]

    def write_function(self, parent, function, buses):
        folder = parent / function.address
        self.write(
            folder,
            vendor=f"{function.vendor:#06x}",
            device=f"{function.device:#06x}",
            numa_node=self.node,
            local_cpus=self.mask(self.node),
            max_link_speed=f"{GIGATRANSFERS[function.generation]} GT/s PCIe",
            max_link_width=function.width,
            current_link_speed=f"{GIGATRANSFERS[function.trained[0]]} GT/s PCIe",
            current_link_width=function.trained[1],
            **{"class": f"{function.pci_class:#08x}"},
        )
        (folder / "config").write_bytes(self.config_space(function, buses))
        self.link(self.root / "sys/bus/pci/devices" / function.address, folder)
        if self.iommu:
            self.write(folder / "iommu_group", type=self.iommu)
        if function.virtual:
            self.link(folder / "physfn", parent)
        if function.interface:
            interface = folder / "infiniband" / function.interface
            self.write(interface)
            self.link(self.root / "sys/class/infiniband" / function.interface, interface)
