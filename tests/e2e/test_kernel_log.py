"""Kernel logs, pasted and live, and nvidia-bug-report."""

import gzip
import json
import textwrap
import threading

import pytest
from machines import H100, MIB, Machine, calls_in
from pastes import facts

LOADED = "NVRM: loading NVIDIA UNIX x86_64 Kernel Module  550.54.14  Thu Feb 22 01:44:30 UTC 2024"
HEALTHY = (
    "Device 0: Tesla T4\nDevice to Device Bandwidth, 1 Device(s)\nPINNED Memory Transfers\n"
    "Transfer Size (Bytes) Bandwidth(GB/s)\n32000000 240.0\n"
)


def xid(number, text="pid=1, name=trainer, Ch 00000008", at="0000:41:00"):
    return f"NVRM: Xid (PCI:{at}): {number}, {text}"


LOST = xid(79, "pid='<unknown>', name=<unknown>, GPU has fallen off the bus.")
DRAIN = xid(154, "GPU recovery action changed from 0x0 (None) to 0x4 (Drain and Reset)")
UNDRAIN = xid(154, "GPU recovery action changed from 0x4 (Drain and Reset) to 0x0 (None)")
NO_BAR = "NVRM: BAR1 is 0M @ 0x0 (PCI:0000:41:00.0)"
AMD = "amdgpu 0000:0c:00.0: amdgpu: "
FATAL = (
    "pcieport 0000:40:01.1: PCIe Bus Error: severity=Uncorrected (Fatal), type=Transaction Layer"
)
CORRECTED = "nvidia 0000:41:00.0: PCIe Bus Error: severity=Corrected, type=Physical Layer"
REGISTERS = "nvidia 0000:41:00.0: AER: aer_status: 0x00004000, aer_mask: 0x00000000"
FATAL_BITS = "nvidia 0000:41:00.0: AER: aer_uncor_severity: "
GONE = "NVRM: nvCheckOkFailedNoLog: Check failed: GPU lost from the bus [NV_ERR_GPU_IS_LOST] (0x0F)"
STALLED = "nvidia-modeset: ERROR: GPU:0: Error while waiting for GPU progress: 0x0000c67d:0 2:0:8:4"
CLEAN_UP = xid(45, "pid=1, name=trainer, Ch 00000001 caused by previous Xid 149")
SWITCH = "nvidia-nvswitch0: SXid (PCI:0000:c1:00.0): "


def logged(report):
    return [f for f in report["findings"] if f["summary"].startswith("The kernel log")]


def events(report):
    return [f"{finding['id']} {finding['severity']}" for finding in logged(report)]


def words(report):
    return " ".join(f[key] for f in logged(report) for key in ("summary", "evidence", "advice"))


def check(report):
    (found,) = (check for check in report["checks"] if check["id"] == "kernel-log")
    return found


@pytest.fixture
def explain(gpugauge):
    return lambda *lines: gpugauge.json("explain", "-", input="\n".join(lines) + "\n", code=None)


@pytest.mark.parametrize(
    ("lines", "expected", "said"),
    [
        ([xid(48), xid(171), xid(63), DRAIN], "xid fail", "With it: Xid 171, Xid 63, Xid 154"),
        ([xid(45), xid(119), xid(45)], "xid fail", "(Xid 119)"),
        ([xid(13), xid(43)] * 2000, "xid info", "4,000 messages"),
        ([xid(999)], "xid warn", "does not know"),
        (["NVRM: Xid (PCI:0000:41"], "xid warn", "cut off"),
        ([xid(145, "RLW_REMAP Nonfatal XC0 i0 Link 00")], "xid warn", "not fatal"),
        ([xid(149, "NETIR Fatal XC0 i0 Link 00")], "xid fail", "other end"),
        ([SWITCH + "20034, Fatal, Link 3 LTSSM", SWITCH + "20034, Data {0x1}"], "xid fail", "SXid"),
        ([LOST, LOADED], "xid info", "since cleared"),
        ([LOST, "-- Boot 0a1b2c3d --", xid(31)], "xid info", "Xid 79"),
        ([xid(48), DRAIN, UNDRAIN], "xid info", "since cleared"),
        ([LOST, LOADED, LOST, LOADED], "xid warn", "2 separate"),
        ([xid(64), LOADED], "xid warn", "replaced"),
        ([LOADED, LOST], "xid fail", "hardware"),
        (["$ dmesg | grep Xid", LOST, "$ dmesg | grep loading", LOADED], "xid fail", "Xid 79"),
        (["NVRM: GPU 0000:41:00.0: GPU has fallen off the bus."], "device-lost fail", "41:00.0"),
        (
            ["NVRM: The NVIDIA GPU 0000:41:00.0", "NVRM: fallen off the bus and is not", LOADED],
            "device-lost fail",
            "41:00.0",
        ),
        (["NVRM: GPU 0000:41:00.0: RmInitAdapter failed! (0x26:0x56:1)"], "no-driver fail", "0x26"),
        (
            [
                "NVRM: The NVIDIA GPU 0000:41:00.0 (PCI ID: 10de:1db5)",
                "NVRM: installed in this system is not supported by open",
                LOADED,
            ],
            "no-driver fail",
            "does not support, at 0000:41:00.0",
        ),
        (
            ["NVRM: The NVIDIA probe routine was not called for 1 device(s)."],
            "no-driver warn",
            "vfio",
        ),
        (
            [
                "NVRM: GPU 0000:41:00.0: GPU does not have the necessary power cables connected.",
                "NVRM: GPU 0000:41:00.0: RmInitAdapter failed! (0x24:0x1c:1447)",
            ],
            "no-driver fail",
            "connect every power socket",
        ),
        (
            ["nvidia 0000:41:00.0: Unable to change power state to D0, device inaccessible"],
            "device-lost warn",
            "woken",
        ),
        (
            [AMD + "ERROR: GPU over temperature range(SW CTF) detected!"],
            "kernel-event fail",
            "fans",
        ),
        ([AMD + "SMU: I'm not done with your previous command"], "kernel-event warn", "SMU"),
        ([AMD + "qcm fence wait loop timeout expired"], "kernel-event warn", "hung"),
        ([xid(56, "CMDre 00000000")], "xid warn", "display engine"),
        ([CLEAN_UP] * 3, "xid fail", "(Xid 149)"),
        ([xid(149, "NETIR Nonfatal XC0 i0 Link 00"), CLEAN_UP], "xid warn", "not fatal"),
        ([GONE] * 3, "device-lost fail", "off the bus"),
        ([STALLED], "kernel-event warn", "in vain"),
        ([LOST, GONE, STALLED], "xid fail", "Xid 79"),
        ([LOST, LOADED] * 3, "xid warn", "3 messages"),
        (
            [xid(79, "pid='<unknown>', name=<unknown>, GPU has fallen off the bus.")],
            "xid fail",
            "name=<unknown>, GPU",
        ),
        ([REGISTERS] * 2, "link-errors info", "2 messages"),
        ([REGISTERS.replace("0x00004000", "0x00000020")], "link-errors warn", "neither"),
        ([REGISTERS, FATAL_BITS + "0x00462030"], "link-errors warn", "neither"),
        ([REGISTERS, FATAL_BITS + "0x00466030"], "link-errors fail", "fatal"),
        ([REGISTERS, FATAL_BITS + "0x00466030", LOADED], "kernel-event info", "since cleared"),
        (
            [
                "NVRM: API mismatch: the client 'trainer' (pid 7)",
                "NVRM: has the version 570.1, but this kernel module has",
                "NVRM: the version 575.2.  Please make sure that this",
            ]
            * 2,
            "no-driver fail",
            'version 570.1, but this kernel module has the version 575.2."',
        ),
        (
            [AMD + "GPU reset succeeded, trying to resume", AMD + "GPU reset end with ret = -62"],
            "kernel-event fail",
            "could not reset",
        ),
        (
            [
                AMD + "GPU reset(3) succeeded!",
                "amdgpu 0000:95:00.0: amdgpu: GPU reset(3) failed",
                AMD + "GPU reset end with ret = -5",
            ],
            "kernel-event fail",
            "0000:95:00.0",
        ),
        ([f"message repeated 500 times: [ {CORRECTED}]"], "link-errors warn", 'r". That is 500'),
        ([AMD + "poison is consumed by client 12"], "kernel-event fail", "RAS"),
        (["[drm:mes_poll [amdgpu]] *ERROR* MES failed to response"], "kernel-event warn", "hung"),
        (["[ 12.500000] amdgpu: qcm fence wait loop timeout expired"], "kernel-event warn", "hung"),
        ([NO_BAR, LOADED], "bar-unassigned fail", "Above 4G"),
        ([NO_BAR, LOADED, LOADED], "kernel-event info", "since cleared"),
        ([CORRECTED], "link-errors info", "corrected"),
        ([CORRECTED] * 200, "link-errors warn", "many"),
        ([FATAL], "link-errors warn", "whether a GPU"),
        ([FATAL, "nvidia 0000:41:00.0: AER: can't recover"], "link-errors fail", "41:00.0"),
        ([AMD + "2 uncorrectable hardware errors detected in UMC"], "kernel-event fail", "RAS"),
        ([AMD + "GPU reset begin!", AMD + "GPU reset(2) failed"], "kernel-event fail", "Reboot"),
        (
            [
                "[drm:amdgpu_job_timedout [amdgpu]] *ERROR* ring gfx timeout, signaled seq=1",
                AMD + "GPU reset begin!",
                AMD + "GPU reset(1) succeeded!",
            ],
            "kernel-event warn",
            "hung the GPU, at 0000:0c:00.0",
        ),
    ],
)
def test_one_fault_is_one_finding(explain, lines, expected, said):
    report = explain(*lines)
    assert events(report) == [expected] and said in words(report)
    assert report["verdict"] == expected.split()[1].replace("info", "unknown")


@pytest.mark.parametrize(
    "header",
    [
        "[ 1234.567890] ",
        "[Thu Sep 28 19:29:02 2023] ",
        "[Sep28 19:29] ",
        "[  +0.000012] ",
        "[ 12.5 <    0.000012>] ",
        "kern  :warn  : 2024-11-15T12:02:03,561522+00:00 ",
        "<4>[ 12.500000] ",
        "4,812,12500000,-;",
        "Aug  1 15:36:05 node1 kernel: [ 12.500000] ",
        "août 01 15:36:05 node1 kernel: ",
        "2024-05-14T12:05:40.454048+01:00 node1 kernel: ",
    ],
)
def test_every_header(explain, header):
    assert events(explain(header + LOADED, header + LOST)) == ["xid fail"]
    assert events(explain(header + LOST, header + LOADED)) == ["xid info"]


def test_a_boot_in_a_reversed_journal_clears_nothing(explain):
    fault, mark = f"Aug 02 10:00:00 node1 kernel: {LOST}", "-- Boot 0a1b2c3d --"
    assert events(explain(fault, mark, "Aug 01 09:00:00 node1 kernel: usb 1-1: new")) == [
        "xid fail"
    ]
    assert events(explain(fault, mark, "Aug 03 09:00:00 node1 kernel: usb 1-1: new")) == [
        "xid info"
    ]


@pytest.mark.parametrize("indent", [None, 8])
def test_the_journal_as_json(explain, indent):
    def entry(message, hour=0, boot="a", host="node1"):
        time = str((1_750_000_000 + 3600 * hour) * 10**6)
        fields = {"__CURSOR": "s=1", "__REALTIME_TIMESTAMP": time, "_BOOT_ID": boot}
        return json.dumps(fields | {"_HOSTNAME": host, "MESSAGE": message}, indent=indent)

    assert events(explain(HEALTHY, entry(LOADED), entry(list(LOST.encode())))) == ["xid fail"]
    assert events(explain(entry(LOST), entry("usb 1-1: new", 1, "b"))) == ["xid info"]
    assert events(explain(entry(LOST) + "\r" + entry("usb 1-1: new", 1, "b"))) == ["xid info"]
    assert events(explain(entry(LOST, 1, "b"), entry("usb 1-1: new"))) == ["xid fail"]
    report = explain(
        entry("NVRM: The NVIDIA GPU 0000:41:00.0\nNVRM: fallen off the bus and is not")
    )
    assert events(report) == ["device-lost fail"] and "41:00.0" in words(report)
    report = explain(entry(LOST), entry(LOADED, 1, "b", "node2"))
    assert [(f["host"], f["severity"]) for f in logged(report)] == [("node1", "fail")]


def test_a_log_without_the_driver_is_refused_for_that(gpugauge):
    text = "[   12.345678] usb 1-1: new device\n[   12.445678] usb 1-1: gone\n"
    assert "no message of NVIDIA's" in gpugauge("explain", "-", input=text, code=2).err


def test_an_older_bug_report_has_only_the_short_form_of_lspci(explain):
    report = explain(
        "Start of NVIDIA bug report log file.",
        "_" * 44,
        '/usr/bin/lspci -d "10de:*" -v -xxx',
        "01:00.0 3D controller: NVIDIA Corporation GK210GL [Tesla K80] (rev a1)",
        "Memory at <unassigned> (64-bit, prefetchable)",
    )
    assert report["verdict"] == "fail"
    assert "bar-unassigned" in [finding["id"] for finding in report["findings"]]


def bug_report(*sections, end="End of NVIDIA bug report log file."):
    return f"\n{'_' * 44}\n".join(["Start of NVIDIA bug report log file.", *sections, end])


def journal(*boots):
    lines = (f"journalctl -b -{ago}:\n{text}" for ago, text in enumerate(boots))
    return "\n".join(["Scanning kernel log files for NVIDIA kernel messages:", *lines])


def on_the_bus(address, maker="NVIDIA Corporation GK210GL [Tesla K80]"):
    return f"/usr/bin/lspci -nnDvvvxxxx\n{address}.0 3D controller: {maker} (rev a1)"


def test_a_harmless_message_that_rsyslog_repeats(explain):
    repeated = "message repeated 2 times: [ nvidia-modeset: ERROR: GPU:0: Failed reading an EDID]"
    header = "Aug  1 15:00:00 node1 kernel: "
    assert not explain(header + LOADED, header + repeated)["findings"]


def test_the_last_hang_tells_whether_amdgpu_recovered(explain):
    hang = AMD + "ring gfx_0.0.0 timeout, signaled seq=1, emitted seq=2"
    cured = [hang, AMD + "Ring gfx_0.0.0 reset succeeded"]
    assert "with success" in words(explain(*cured))
    assert "with success" not in words(explain(*cured, hang))


def test_failures_in_the_journals_earlier_boots_add_up(explain):
    bus, files = on_the_bus("0000:41:00"), "\n".join(["/var/log/kern.log:", *[LOST, LOADED] * 2])
    assert events(explain(bug_report(bus, journal(LOADED, LOST)))) == ["xid info"]
    for text in (journal(LOADED, LOST, LOST), journal(LOADED, LOST, LOST) + "\n" + files):
        report = explain(bug_report(bus, text))
        assert events(report) == ["xid warn"]
        assert "2 separate" in words(report) and "2 messages" in words(report)


@pytest.mark.parametrize(("fault", "expected"), [(LOST, "device-lost warn"), (xid(31), "xid info")])
def test_a_gpu_that_has_left_the_bus_is_not_listed(explain, fault, expected):
    report = explain(bug_report(on_the_bus("0000:17:00"), journal(LOADED, fault)))
    assert events(report) == [expected] and len(report["devices"]) == 1


def test_a_bug_report_that_breaks_off_says_so(explain):
    report = explain(bug_report("/proc/version", end=""))
    assert [finding["id"] for finding in report["findings"]] == ["not-measured"]
    assert check(report)["status"] == "not-checked"
    assert events(explain(bug_report(journal(LOST), end=""))) == ["xid fail"]


@pytest.mark.parametrize(
    ("ring", "status"), [("", "not-checked"), ("[    1.000000] usb 1-1: new", "passed")]
)
def test_a_bug_report_without_kernel_lines_passes_no_log(explain, ring, status):
    report = explain(bug_report(on_the_bus("0000:17:00"), f"dmesg:\n{ring}"))
    assert check(report)["status"] == status


def test_another_makers_gpu_does_not_get_nvidias_driver(explain):
    radeon = on_the_bus("0000:6c:00", "Advanced Micro Devices, Inc. [AMD/ATI] Raphael")
    (device,) = explain(bug_report(radeon, journal(LOADED)))["devices"]
    assert "driver_version" not in facts(device) and device["id"] == "opencl:0"


def test_a_card_newer_than_lspci_goes_by_its_id(explain):
    line = "1a:00.0 VGA compatible controller: NVIDIA Corporation Device 1e04 (rev a1)"
    (device,) = explain(line + " (prog-if 00 [VGA controller])")["devices"]
    assert device["name"] == "NVIDIA GeForce RTX 2080 Ti"


def test_a_whole_journal_makes_up_no_gpu_and_no_host(explain):
    report = explain(
        "Jan 06 14:17:18 archlinux kernel: [drm] amdgpu kernel modesetting enabled.",
        'Jan 06 14:17:29 desk mtp-probe[951]: checking bus 5, device 2: "/sys/devices/usb5/5-1"',
        f"Jan 06 14:20:00 desk kernel: {AMD}ring gfx_0.0.0 timeout, signaled seq=1, emitted seq=2",
    )
    assert [finding["id"] for finding in report["findings"]] == ["kernel-event"]
    assert len(report["devices"]) == 1


def test_a_missing_library_in_a_bug_report_is_a_missing_driver(explain):
    smi = "/usr/bin/nvidia-smi --query\nNVIDIA-SMI couldn't find libnvidia-ml.so library in your"
    report = explain(bug_report(on_the_bus("0000:17:00"), smi))
    assert (report["verdict"], report["findings"][0]["id"]) == ("fail", "no-driver")


def test_a_comparison_names_the_side_that_fails(gpugauge, tmp_path):
    (tmp_path / "good.log").write_text(HEALTHY)
    (tmp_path / "bad.log").write_text(HEALTHY + LOST)
    out = " ".join(gpugauge("compare", tmp_path / "good.log", tmp_path / "bad.log").out.split())
    assert "bad.log fails on its own: xid." in out and "good.log fails" not in out


@pytest.mark.parametrize("width", [30, 41, 44, 60])
def test_wrapped_lines(explain, width):
    line = f"[ 1234.567890] {LOST}"
    for pieces in (textwrap.wrap(line, width), [line[:width], line[width:]]):
        assert "(Xid 79), at 0000:41:00.0" in words(explain(*pieces))


def test_hosts_of_a_syslog_stay_apart(explain):
    report = explain(
        f"Aug  1 15:00:00 node1 kernel: {LOST}",
        f"Aug  1 15:00:01 node2 kernel: {LOADED}",
        f"Aug  1 15:00:02 node2 kernel: {xid(31)}",
    )
    assert [(f["host"], f["severity"]) for f in logged(report)] == [
        ("node1", "fail"),
        ("node2", "info"),
    ]


@pytest.mark.parametrize("default", ["localhost", "localhost.localdomain", "archlinux"])
def test_a_default_host_name_is_a_host_only_if_its_gpu_fails(explain, default):
    def log(failing, booting):
        return explain(
            f"Aug  1 15:00:00 {failing} kernel: {LOST}",
            f"Aug  1 15:10:00 {booting} kernel: {LOADED}",
        )

    assert events(log(default, "node2")) == ["xid fail"]
    assert events(log("node2", default)) == events(log(default, default)) == ["xid info"]


def test_a_file_that_is_named_after_one_of_its_hosts(gpugauge, tmp_path):
    lines = [xid(31), *(f"Aug  1 15:00:00 node{n} kernel: {LOST}" for n in (1, 2))]
    (tmp_path / "node1").write_text("\n".join(lines) + "\n")
    report = gpugauge.json("explain", "node1", code=1)
    assert {(f["host"], f["severity"]) for f in logged(report)} == {
        ("node1 (unlabelled)", "info"),
        ("node1", "fail"),
        ("node2", "fail"),
    }


def test_the_order_of_boots_comes_from_the_dates(explain):
    def syslog(*entries):
        return events(explain(*(f"Aug  {day} 15:00:00 n1 kernel: {text}" for day, text in entries)))

    assert syslog((2, LOST), (1, LOADED)) == ["xid fail"]
    assert syslog((1, f"[9000.000000] {LOST}"), (2, f"[  70.000000] {xid(31)}")) == ["xid info"]


def test_a_syslog_with_the_hole_that_a_crash_leaves(explain):
    header = "Aug  1 15:00:00 node1 kernel: "
    assert events(explain(header + LOST, "\0" * 300 + header + LOADED)) == ["xid info"]


def test_beside_a_healthy_benchmark(gpugauge, explain):
    assert explain(HEALTHY, xid(31))["verdict"] == explain(HEALTHY)["verdict"] == "ok"
    for report in (explain(HEALTHY, LOST), explain(LOST, HEALTHY)):
        assert report["verdict"] == "fail" and len(report["devices"]) == 1
    assert explain(HEALTHY, "GPU has fallen off the bus")["verdict"] == "fail"
    (gpugauge.folder / "rates.txt").write_text(HEALTHY)
    (gpugauge.folder / "dmesg.txt").write_text(LOST)
    assert gpugauge.json("explain", "rates.txt", "dmesg.txt", code=None)["verdict"] == "fail"


def test_an_event_goes_to_the_gpu_at_its_address(explain):
    smi = "".join(f"GPU 00000000:{bus}:00.0\nProduct Name : Tesla T4\n" for bus in ("17", "41"))
    report = explain(LOST, "==============NVSMI LOG==============", smi)
    assert [f["device"] for f in logged(report)] == ["cuda:1"] and len(report["devices"]) == 2


def test_errors_of_other_devices_are_no_gpus(explain):
    disk = "nvme 0000:02:00.0: PCIe Bus Error: severity=Uncorrected (Fatal), type=Inaccessible"
    report = explain(LOADED, disk, AMD + "0 uncorrectable hardware errors detected in total")
    assert not events(report) and check(report)["status"] == "passed"


def test_a_bug_report(gpugauge, fixtures):
    text = (fixtures / "logs/bug-report.txt").read_bytes().replace(b"of last year", b"\xff\0")
    report = gpugauge.json("explain", "-", input=gzip.compress(text))
    assert report["verdict"] == "unknown" and events(report) == ["xid info"] * 2
    assert [(d["name"], facts(d)["pci_address"]) for d in report["devices"]] == [
        ("NVIDIA L4", "0000:65:00.0"),
        ("NVIDIA L4", "0000:17:00.0"),
    ]
    assert "messages in all" not in words(report) and "Xid 62" not in words(report)

    for address, expected in (("0000:17:00", "xid fail"), ("0000:65:00", "xid info")):
        now = text.replace(b"dmesg:\n", f"dmesg:\n{xid(79, at=address)}\n".encode())
        assert events(gpugauge.json("explain", "-", input=now, code=None))[-1] == expected


@pytest.mark.parametrize(
    ("name", "expected", "said"),
    [
        ("dmesg-gtx1660ti-xid31-harmless", ["xid info"], ["chrome", "program's fault"]),
        ("dmesg-k40m-aer-xid79", ["xid fail"], ["Xid 79", "02:00.0", "fatal PCIe error"]),
        ("dmesg-rx5700xt-ring-timeout", ["kernel-event warn"], ["28:00.0", "VRAM", "success"]),
        ("dmesg-unnamed-api-mismatch", ["no-driver fail"], ["545.29.06", "550.54.14"]),
        ("dmesg-unnamed-healthy-boot", [], []),
        ("dmesg-unnamed-xid74-nvlink", ["xid fail"], ["0003:00:00", "link 14", "other end"]),
        ("journal-rtxpro6000-xid48-63-154", ["xid fail"], ["(Xid 48)", "Drain and Reset"]),
        ("syslog-rtx4080super-bar-rminit", ["bar-unassigned fail"], ["BAR4", "RmInit", "BIOS"]),
    ],
)
def test_real_logs(gpugauge, corpus, name, expected, said):
    report = gpugauge.json("explain", corpus / f"cases/{name}.log", code=None)
    assert events(report) == expected and len(report["findings"]) == len(expected)
    assert not [phrase for phrase in said if phrase not in words(report)]


@pytest.fixture
def live(gpugauge, play):
    """Plays two GPUs, and returns the kernel's file and their addresses."""

    def install(**state):
        folder = play(Machine([H100.but(**state), H100], host_bytes=100 * MIB))
        report = gpugauge.json("info", code=None)
        assert check(report)["status"] == "not-checked" and "hidden" in check(report)["reason"]
        (folder / "root/dev").mkdir(exist_ok=True)
        return folder, [facts(device)["pci_address"][:-2] for device in report["devices"]]

    return install


def log_lines(folder, *lines):
    with (folder / "root/dev/kmsg").open("a") as ring:
        ring.writelines(f"4,{number},5000000,-;{line}\n" for number, line in enumerate(lines))


def test_live_state_tells_whether_a_fault_stands(gpugauge, live):
    folder, addresses = live(ecc_uncorrected=1)
    log_lines(folder, LOADED, "NVRM: refcntRequestReference_IMPL: Failed to enter state 1")
    assert check(gpugauge.json("info", code=None))["status"] == "passed"

    log_lines(folder, *(xid(48, at=address) for address in addresses))
    report = gpugauge.json("info", code=None)
    assert events(report) == ["xid fail", "xid info"] and check(report)["status"] == "failed"

    report = gpugauge.json("info", "--device", "cuda:1")
    assert events(report) == ["xid info"] and check(report)["status"] == "passed"


def test_a_message_of_several_lines_in_the_ring(gpugauge, live):
    folder, addresses = live()
    log_lines(folder, rf"NVRM: This is invalid:\x0aNVRM: BAR1 is 0M @ 0x0 (PCI:{addresses[1]}.0)")
    (finding,) = logged(gpugauge.json("info"))
    assert finding["device"] == "cuda:1" and "It is over" in finding["summary"]


def test_an_xid_during_the_run(gpugauge, live):
    folder, addresses = live()
    log_lines(folder, LOADED, xid(119, at=addresses[0]))
    calls_before, done = len(calls_in(folder)), threading.Event()

    def strike():
        while len(calls_in(folder)) == calls_before and not done.wait(0.005):
            pass
        log_lines(folder, xid(119, at=addresses[1]))

    thread = threading.Thread(target=strike)
    thread.start()
    try:
        report = gpugauge.json("stress", "--time", "1s", "--memory", "64MiB", code=None)
    finally:
        done.set()
        thread.join()
    assert events(report) == ["xid info", "xid fail"] and "during this run" in words(report)
    assert report["verdict"] == "fail"
