"""What happens to a tool's output on its way into a post, and short views of a report."""

import html
import re


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


MANGLINGS = {
    "quoted": each_line(lambda line: f">> > {line}"),
    "commented": each_line(lambda line: f"# {line}"),
    "crlf-bom": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "coloured": each_line(lambda line: f"\x1b[1;32m{line}\x1b[0m\x1b[K"),
    "collapsed": each_line(lambda line: " ".join(line.split())),
    "typeset": lambda text: re.sub(r'"(.*?)"', r"“\1”", text).replace(" ", "\u00a0"),
    "double-spaced": lambda text: text.replace("\n", "\n\n"),
    "escaped": lambda text: f"<pre>{html.escape(re.sub('>+---', ' ', text))}</pre>",
    "time-stamped": each_line(lambda line: f"2025-03-01T10:00:00.1234567Z {line}"),
    "annotated": each_line(lambda line: f"{line}  <-- 2 here" if line.strip("># /") else line),
    "html-breaks": lambda text: text.replace("\n", "<br>"),
    "labelled": each_line(lambda line: f"node7: {line}"),
    "posted": lambda text: (
        "Platform: Ubuntu\nDevice: my new card\nHi, I paid 300 for it and ran this:\n"
        f"[code]{text.rstrip()}[/code]\n\n2 days ago it was fine.\nDevice 0: is it broken?\nThanks!"
    ),
}


def figures(owner):
    """Of a device or a link."""
    return {name: row.get("value") for name, row in owner.get("measurements", {}).items()}


def facts(device):
    return {name: fact["value"] for name, fact in device["facts"].items()}


def findings(report, *severities):
    severities = severities or ("info", "warn", "fail")
    return {finding["id"] for finding in report["findings"] if finding["severity"] in severities}


def substance(report):
    """What must not depend on how the text was pasted."""
    return (
        [(d["id"], d["name"], facts(d), figures(d)) for d in report["devices"]],
        [
            (link["from"], link["to"], link.get("path"), link.get("peer_access"), figures(link))
            for link in report.get("links", [])
        ],
        findings(report),
        report["verdict"],
    )


def before_each(prefix):
    """`prefix` may hold {n}, the number of the line."""
    return lambda text: "".join(
        f"{prefix.format(n=n)}{line}\n" for n, line in enumerate(text.splitlines(), 1)
    )


PREFIXES = {
    "srun": " 3: ",
    "openmpi-4": "[1,0]<stdout>:",
    "openmpi-4-time": "Thu Sep  7 19:29:02 2023[10,12]<stderr>:",
    "openmpi-5-detailed": "[Thu Sep 28 19:29:02 2023][1,0][node7:412]<stdout>: ",
    "mpich": "[0] ",
    "torchrun": "[rank0]: ",
    "pdsh": "node7.example: ",
    "journal-short": "Aug  3 15:36:05 node7 job.sh[412]: ",
    "journal-precise": "Aug 10 15:36:05.123456 node7 job.sh[{n}]: ",
    "journal-iso": "2025-03-01T10:00:00+01:00 node7 job[412]: ",
    "journal-with-unit": "Sat 2025-03-01 10:00:00 CET node7 job@1.service[412]: ",
    "journal-monotonic": "[ {n:4}.123456] node7 job[412]: ",
    "journal-delta": "[ {n:4}.123456 <    1.000000 >] node7 job[412]: ",
    "journal-unix": "1740819600.123456 node7 job[412]: ",
    "journal-no-hostname": "Aug 10 15:36:05 job[412]: ",
    "journal-verbose": "    _PID=412\n    MESSAGE=",
    "syslog": "Aug 10 15:36:05 node7 root: ",
    "kubectl": "[pod/bench-7d9f-x2/main] 2025-03-01T10:00:00.123456789Z ",
    "compose": "\x1b[36mbench-1  | \x1b[0m",
    "compose-named": "gpu  | 2025-03-01T10:00:00.123456789Z ",
    "buildkit": "#12 {n}.345 ",
    "buildkit-summary": "{n}.345 ",
    "github-azure": "2025-03-01T10:00:00.1234567Z ",
    "gitlab": "2025-03-01T10:00:00.123456Z 01O \x1b[0K",
    "jenkins": "[2025-03-01T10:00:00.123Z] ",
    "jenkins-page": "10:00:00  ",
    "cat-n": "{n:6}\t",
    "nested": "{n:6}\t2025-03-01T10:00:00.1Z #8 0.345 node7:  0: ",
    "numbered-inside": "web-1 | [1,0]<stdout>:{n:6}\t",
}
