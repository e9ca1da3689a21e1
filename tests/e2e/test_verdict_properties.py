"""Every card, crossed with every fault and pair of faults, in every setting.

CI draws a seeded sample. GPUGAUGE_TRIALS sets its size, or is "all", and GPUGAUGE_SEED its seed.
"""

import itertools
import json
import os
import random
import shutil

import machines as m
import pytest
from machines import MIB, Machine, fault, to_switch

CARDS = {
    name: card
    for name, card in vars(m).items()
    if isinstance(card, m.Gpu) and card.capability >= (2, 0)  # older ones run no CUDA kernel
}
SETTINGS = ("alone", "one of eight", "one node of a fleet")


def loaded(card, **keys):
    return card.but(under_load=card.keys.get("under_load", {}) | keys)


def slowed(card, share):
    return card.but(running_mhz=min(card.running_mhz or card.mhz, round(share * card.mhz)))


def throttled(card, bit):
    return loaded(card, throttle=card.keys.get("under_load", {}).get("throttle", 0) | bit)


def whole(card):
    return card not in (m.VGPU, m.H100_SLICE)


def listed(card):
    return whole(card) and card is not m.GB200


def anywhere(card):
    return True


# Each fault: the cards that can show it, and what it makes of a card, or a driver call that fails.
FAULTS = {
    "slow memory": (whole, lambda card: card.but(memory_scale=0.4 * card.memory_scale)),
    "stuck memory clock": (
        whole,
        lambda card: loaded(
            card.but(memory_scale=0.2 * card.memory_scale), memory_mhz=0.2 * card.memory_mhz
        ),
    ),
    "dead SMs": (whole, lambda card: card.but(working_sms=card.sms // 3)),
    "very low clock": (whole, lambda card: slowed(card, 0.17)),
    "low clock": (listed, lambda card: slowed(card, 0.27)),
    "power brake": (whole, lambda card: throttled(slowed(card, 0.25), m.POWER_BRAKE)),
    "heat": (whole, lambda card: loaded(throttled(card, m.THERMAL), temperature_c=92)),
    "lowered limit": (whole, lambda card: card.but(power_limit_mw=900 * card.watts)),
    "narrow link": (listed, lambda card: card.but(link=(card.generation, 2))),
    "slow host": (listed, lambda card: card.but(link_scale=0.2)),
    "uncorrected errors": (lambda card: card.ecc, lambda card: card.but(ecc_uncorrected=2)),
    "NVLinks down": (lambda card: card is m.NV, lambda card: card.but(nvlinks=to_switch(12))),
    "reset wanted": (whole, lambda card: card.but(recovery_action=1)),
    "repair pending": (lambda card: card.ecc, lambda card: card.but(repair_pending=1)),
    "SRAM errors": (lambda card: card.ecc, lambda card: card.but(sram_over_threshold=1)),
    "fatal PCIe error": (listed, lambda card: card.but(pcie_fatal=1)),
    "noisy link": (
        lambda card: listed(card) and card.generation < 6,
        lambda card: card.but(rises={"pcie_corrected": 5000}),
    ),
    "no fabric": (lambda card: card is m.NV, lambda card: card.but(fabric_state=1)),
    "hot memory": (whole, lambda card: card.but(memory_c=99, memory_limit_c=95)),
    "wrong results": (anywhere, ("memory_triad*", "corrupt")),
    "refused launch": (anywhere, ("cuLaunchKernel", 1)),
    "lost": (anywhere, ("compute_fp32", "lose")),
}


def trials():
    for name, card in CARDS.items():
        possible = [each for each, (applies, _) in FAULTS.items() if applies(card)]
        for faults in itertools.combinations(possible, 2):
            for busy, setting in itertools.product((False, True), SETTINGS):
                yield name, faults, busy, setting


def drawn():
    """Trials by card and setting, so that the runs which they have in common are made once."""
    size = os.environ.get("GPUGAUGE_TRIALS", "16")
    chosen = list(trials())
    if size != "all":
        chosen = random.Random(os.environ.get("GPUGAUGE_SEED", "1")).sample(chosen, int(size))
    groups = {}
    for name, faults, busy, setting in sorted(chosen):
        groups.setdefault((name, busy, setting), []).append(faults)
    return [pytest.param(*key, pairs, id="-".join(map(str, key))) for key, pairs in groups.items()]


def gravity(report):
    """A run that could not finish exits 3, which goes before the 1 of a failure."""
    return (
        3 if "incomplete" in report else ("ok", "unknown", "warn", "fail").index(report["verdict"])
    )


class Trial:
    def __init__(self, gpugauge, build_dir, card, busy, setting):
        self.gpugauge, self.build_dir = gpugauge, build_dir
        self.card, self.busy, self.setting = card, busy, setting
        self.results = {}
        if setting == "one node of a fleet":
            (gpugauge.folder / "fleet").mkdir()
            healthy = self.check([card], [])
            for host in ("a", "b", "c"):
                self.save(json.loads(json.dumps(healthy).replace('"tried"', f'"{host}"')))

    def check(self, cards, calls):
        folder = self.gpugauge.folder / "machine"
        shutil.rmtree(folder, ignore_errors=True)
        played = Machine(cards, faults=calls, host_bytes=100 * MIB)
        env = played.install(folder, self.build_dir) | {"GPUGAUGE_HOST": "tried"}
        return json.loads(self.gpugauge("--json", env=env, code=None).out)

    def save(self, report):
        (self.gpugauge.folder / "fleet" / f"{report['host']}.json").write_text(json.dumps(report))

    def run(self, faults):
        card, calls = self.card, []
        for name in faults:
            change = FAULTS[name][1]
            if callable(change):
                card = change(card)
            else:
                calls.append(fault(*change, gpu=0))
        others = [self.card] * 7 if self.setting == "one of eight" else []
        report = self.check([card.but(neighbour="busy") if self.busy else card, *others], calls)
        self.assert_checks_agree(report)
        if self.setting != "one node of a fleet":
            return gravity(report)

        self.save(report)
        result = self.gpugauge("fleet", "fleet", "--json", "-o", "bad.nodelist", code=None)
        among, named = gravity(json.loads(result.out)), (self.gpugauge.folder / "bad.nodelist")
        assert among >= gravity(report), f"better in a fleet than alone: {faults}"
        assert named.read_text() == ("tried\n" if gravity(report) >= 2 else ""), faults
        return among

    @staticmethod
    def assert_checks_agree(report):
        statuses = {check["status"] for check in report["checks"]}
        assert ("failed" in statuses) == (report["verdict"] == "fail")
        assert report["verdict"] != "warn" or "warned" in statuses

    def __call__(self, *faults):
        if faults not in self.results:
            self.results[faults] = self.run(faults)
        return self.results[faults]


@pytest.mark.parametrize(("name", "busy", "setting", "pairs"), drawn())
def test_faults_only_ever_worsen_a_verdict(gpugauge, build_dir, name, busy, setting, pairs):
    judge = Trial(gpugauge, build_dir, CARDS[name], busy, setting)
    if not busy:
        assert judge() == (1 if name == "VGPU" else 0), "a healthy machine is accused"
    assert judge() < 3, "another program is no failure"
    for first, second in pairs:
        for one in (first, second):
            assert judge(one) >= max(judge(), 2), f"{one} passes"
            assert judge(first, second) >= judge(one), f"{first} and {second} is better than {one}"
