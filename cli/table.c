#include "table.h"

#include "gpugauge/gpugauge.h"

const char program_summary[] = "what a GPU is, what it should deliver, and what it does deliver";

/* clang-format off */
const struct command commands[] = {
    {"check", CHECK, "", COMPLETE_NOTHING,
     "Name each GPU, measure it and give a verdict (the default)",
     "Measures memory, the host link, FP32, FP64 and the tensor cores of each GPU, and holds each "
     "figure against what healthy cards of its kind reach. On a machine with no GPU it measures "
     "the CPU.",
     {{"gpugauge", "Check every GPU"},
      {"gpugauge check --why -d cuda:0", "Account for each gap on one GPU"},
      {"gpugauge -o gpu.html", "Save a page to send to a seller or a provider"},
      {"gpugauge --strict --expect-gpus 8", "Fail on a warning or a missing GPU"}}},

    {"info", INFO, "", COMPLETE_NOTHING,
     "List the devices and their peaks, without measuring",
     "Says what is in this machine. With no working driver it finds the GPUs on the PCI bus, "
     "names the driver that each needs, and lists its display connectors.",
     {{"gpugauge info", "Describe every GPU"},
      {"gpugauge info -d all --verbose", "The CPU too, with the formula of each peak"}}},

    {"bench", BENCH, "[ID-PREFIX... | all]", COMPLETE_BENCHMARKS,
     "Run the benchmarks that you name",
     "Runs each benchmark whose id starts with one of the prefixes, or all of them if none is "
     "given.",
     {{"gpugauge bench memory transfer.h2d", "Memory, and copies to the GPU"},
      {"gpugauge bench all -o chip.html", "Everything, with charts"},
      {"gpugauge bench --list", "List the ids"}}},

    {"topo", TOPO, "", COMPLETE_NOTHING,
     "Show how the GPUs are wired",
     "Draws the tree of sockets, switches, boards and GPUs, and the path between each pair.",
     {{"gpugauge topo", "The tree and the pair matrix"},
      {"gpugauge topo --measure", "Also time and check copies between the GPUs"}}},

    {"stress", STRESS, "", COMPLETE_NOTHING,
     "Test the memory, then hold a checked load",
     "Tests the memory of all GPUs at once, then holds FP32, tensor and mixed loads and checks "
     "every result. It changes no setting of the card.",
     {{"gpugauge stress", "Test for a minute"},
      {"gpugauge stress --time 30m --max-temp 83 -o burn-in.html", "Burn in, and keep the timeline"}}},

    {"spec", SPEC, "NAME", COMPLETE_NOTHING,
     "Look up what a card should deliver",
     "Looks a card up in the catalogue. It needs no GPU and no driver, and the name needs no "
     "quotes.",
     {{"gpugauge spec 1070", "The GeForce GTX 1070"},
      {"gpugauge spec h100 sxm --verbose", "With each term explained"},
      {"gpugauge spec --list", "The whole catalogue"}}},

    {"peak", PEAK, "", COMPLETE_NOTHING,
     "Work out a peak from figures that you type",
     "Computes memory bandwidth, FP32 throughput or the rate of a PCIe link, and shows the steps.",
     {{"gpugauge peak --memory-clock 800MHz --bus-width 512", "Bandwidth from the driver's clock"},
      {"gpugauge peak --pin-rate 8Gbps --bus-width 256", "Bandwidth from a datasheet"},
      {"gpugauge peak --cores 1920 --clock 1.683GHz", "FP32"},
      {"gpugauge peak --pcie-gen 4 --pcie-lanes 16", "A host link"}}},

    {"compare", COMPARE, "A B...", COMPLETE_FILES,
     "Put cards, devices, reports or logs side by side",
     "Each argument is a card's name, a device id (which is measured), a saved report or another "
     "tool's log. Ratios are to the first.",
     {{"gpugauge compare 1070 5060", "Two cards"},
      {"gpugauge compare k80 2x k40", "One board against two"},
      {"gpugauge compare cuda:0 h100 sxm", "This GPU against a datasheet"},
      {"gpugauge compare before.json after.json", "What has changed beyond the noise"}}},

    {"explain", EXPLAIN, "FILE... | -", COMPLETE_FILES,
     "Read another tool's output and judge it",
     "Reads the output of deviceQuery, bandwidthTest, nvbandwidth, p2pBandwidthLatencyTest, "
     "STREAM, BabelStream, clpeak or nvidia-smi, also from inside a forum post. It needs no GPU.",
     {{"gpugauge explain post.txt --why", "Judge pasted output, and account for each gap"},
      {"nvidia-smi -q | gpugauge explain -", "Read a pipe"},
      {"gpugauge explain stream.log --card 'a100 sxm 80gb'", "Name a card that the log does not"}}},

    {"fleet", FLEET, "FILE-OR-FOLDER...", COMPLETE_FILES,
     "Find the odd GPU among many machines",
     "Reads saved reports or other tools' logs, one host a file, groups like cards, and names the "
     "outliers and the cards that fail on their own.",
     {{"srun -N 64 --gpus-per-node 8 gpugauge -o 'results/%h.json'", "Collect a report from each node"},
      {"gpugauge fleet results/ --expect-hosts 'gpu[01-64]'", "Judge them, and name silent nodes"},
      {"gpugauge fleet results/ --format nodelist", "The bad nodes, as scontrol takes them"}}},

    {"show", SHOW, "REPORT.json | -", COMPLETE_FILES,
     "Show a saved report again, in any format",
     "Writes a saved JSON report with the verdict that it was saved with.",
     {{"gpugauge show run.json --why", "Read it again"},
      {"gpugauge show run.json --format markdown", "For a forum or a ticket"}}},

    {"bandwidthTest", BANDWIDTH_TEST, "[ITS FLAGS]", COMPLETE_NOTHING,
     "Stand in for the removed CUDA sample",
     "Takes the flags of NVIDIA's bandwidthTest, and gives its layout and exit codes. So does a "
     "link to gpugauge that is named bandwidthTest. Its --help lists the flags.",
     {{"gpugauge bandwidthTest --memory=pinned --mode=shmoo --htod", "A size sweep"}}},
    {0},
};

const struct cli_option options[] = {
    {"device", "ID", LIVE,
     .help = "Use cuda:0, opencl:1, cpu:0 and so on; gpu for every GPU, or all for the CPU too. Repeatable",
     .letter = 'd', .hints = "gpu all cuda:0 opencl:0 cpu:0"},
    {"expect-gpus", "N", LIVE | EXPLAIN | FLEET,
     .help = "Fail with gpu-missing if a machine has fewer"},
    {"timeout", "TIME", LIVE | COMPARE,
     .help = "Give up after this long, keeping what was measured (default: when one step takes 60s)"},

    {"list", NULL, BENCH | SPEC, .help = "List what can be named", .action = ACTION_LIST},
    {"sustained", NULL, BENCH, .help = "Add a sustained figure for every tensor type"},
    {"measure", NULL, TOPO,
     .help = "Time and check copies between each pair", .action = ACTION_MEASURE},

    {"time", "TIME", STRESS, .help = "How long to run: 90s, 10m, 1h30m (default: 60s)"},
    {"memory", "SIZE", STRESS,
     .help = "How much memory to test: 512MiB, 8GiB (default: what is free)"},
    {"max-temp", "CELSIUS", STRESS,
     .help = "Stop at this temperature (default: where the card slows down)"},

    {"memory-clock", "CLOCK", PEAK,
     .help = "The memory clock as the driver gives it: 800MHz, 4.004GHz"},
    {"memory-type", "TYPE", PEAK,
     .help = "Read the memory clock as spec sites quote it for this type",
     .hints = "gddr3 gddr5 gddr5x gddr6 gddr6x gddr7 hbm2 hbm2e hbm3 hbm3e"},
    {"pin-rate", "RATE", PEAK, .help = "The data rate of one pin, in place of the clock: 8Gbps"},
    {"bus-width", "BITS", PEAK, .help = "The width of the memory bus"},
    {"cores", "N", PEAK, .help = "The number of FP32 cores"},
    {"clock", "CLOCK", PEAK, .help = "The clock of the cores"},
    {"pcie-gen", "N", PEAK, .help = "The generation of a PCIe link"},
    {"pcie-lanes", "N", PEAK, .help = "The width of a PCIe link"},

    {"card", "NAME", READS_LOGS, .help = "The card, where a log does not name it"},
    {"encoding", "NAME", READS_LOGS,
     .help = "The encoding of the logs, as iconv names it (default: UTF-8)",
     .hints = "UTF-16 WINDOWS-1252"},
    {"expect-hosts", "LIST", FLEET,
     .help = "Name those of these nodes that left no report: gpu[01-64],dev1"},

    {"format", "FORMAT", EVERY, .help = "The format of standard output (default: text)",
     .action = ACTION_FORMAT, .choices = "text json csv markdown prometheus html nodelist"},
    {"json", NULL, EVERY, .help = "The same as --format json", .action = ACTION_JSON},
    {"output", "FILE", EVERY,
     .help = "Also write this file, in the format of its extension: .txt, .json, .csv, .md, .prom or "
     ".html. %h is the node's name. Repeatable",
     .action = ACTION_OUTPUT, .letter = 'o', .completion = COMPLETE_FILES},
    {"why", NULL, EVERY, .help = "Account for the gap between each peak and what was measured",
     .action = ACTION_WRITE_FLAG, .write_flag = GG_WRITE_WHY},
    {"units", "SYSTEM", EVERY, .help = "Rates in GB/s (the default) or GiB/s",
     .action = ACTION_UNITS, .choices = "si iec"},
    {"anonymous", NULL, EVERY, .help = "Leave out host names, paths, UUIDs and serial numbers, in every format",
     .action = ACTION_WRITE_FLAG, .write_flag = GG_WRITE_ANONYMOUS},
    {"identify", NULL, EVERY,
     .help = "Put serial numbers, UUIDs, paths and a lone machine's name into HTML and Markdown",
     .action = ACTION_WRITE_FLAG, .write_flag = GG_WRITE_IDENTIFY},
    {"strict", NULL, EVERY, .help = "Exit 1 on a warning too, and 3 if a needed check was not made",
     .action = ACTION_STRICT},
    {"quiet", NULL, EVERY, .help = "Show only the verdict and what is wrong, and no progress",
     .action = ACTION_WRITE_FLAG, .letter = 'q', .write_flag = GG_WRITE_QUIET},
    {"verbose", NULL, EVERY, .help = "Show formulas, conditions and the meaning of each term",
     .action = ACTION_WRITE_FLAG, .letter = 'v', .write_flag = GG_WRITE_VERBOSE},
    {"color", "WHEN", EVERY, .help = "When to use colour (default: on a terminal)",
     .action = ACTION_COLOR, .choices = "auto always never", .implied = "always"},
    {"help", NULL, EVERY, .help = "Show the options of a command, with examples",
     .action = ACTION_HELP, .letter = 'h'},
    {"version", NULL, EVERY, .help = "Show the version", .action = ACTION_VERSION, .letter = 'V'},
    {0},
};

const struct definition exit_codes[] = {
    {"0", "Done, and no finding has severity fail. The commands that only describe (info, spec, "
          "peak, compare, show, and topo without --measure) exit 0 whatever they find, unless "
          "--strict is given."},
    {"1", "A finding has severity fail or, with --strict, warn."},
    {"2", "Bad usage or bad input."},
    {"3", "What was asked for could not be measured or written: no such device, no working driver, "
          "a time-out, an interruption. This goes before 1. With --strict, also no verdict "
          "because a needed check was not made."},
    {0},
};

const struct definition environment_variables[] = {
    {"CUDA_VISIBLE_DEVICES", "Selects and orders the CUDA devices, as for any CUDA program."},
    {"NO_COLOR", "Turns colour off, unless --color is given."},
    {"GPUGAUGE_HOST", "The node's name in reports and for %h, as in a Kubernetes pod."},
    {"SLURMD_NODENAME", "The same, where GPUGAUGE_HOST is not set. The host name comes last."},
    {"SLURM_LOCALID", "Added to %h from a node's second task on, as in node7.1, so that tasks do "
                      "not share a file. OMPI_COMM_WORLD_LOCAL_RANK does the same."},
    {0},
};
/* clang-format on */
