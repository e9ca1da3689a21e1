# shellcheck shell=bash
# Shared by the scripts beside it. All that it prints goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$root/build/tools
build_packages=(gcc libc6-dev make cmake clang pkg-config libjansson-dev libhwloc-dev
    libutf8proc-dev zlib1g-dev opencl-c-headers)

say() {
    printf '%s\n' "$*" >&2
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

have_package() {
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]] ||
        command -v "$1" >/dev/null
}

# Installs the Debian packages that are missing. On other systems it leaves that to the reader.
need_packages() {
    local package missing=()
    for package; do
        have_package "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ! command -v apt-get >/dev/null; then
        say "This needs your system's equivalents of: ${missing[*]}"
        return 0
    fi
    say "Installing with apt-get: ${missing[*]}"
    as_root apt-get update -qq </dev/null >&2 || say "Going on with the package lists as they are."
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" </dev/null >&2
}

need_build_packages() {
    need_packages "${build_packages[@]}"
}

# Installs a pip requirements file into an environment under build/, and puts that on the PATH.
need_python_packages() {
    local requirements=$1 venv=$tools/venv
    local stamp=$venv/installed-${requirements##*/}
    if ! cmp -s "$requirements" "$stamp"; then
        need_packages python3-venv
        say "Installing ${requirements#"$root"/} with pip, into ${venv#"$root"/}"
        [[ -x $venv/bin/pip ]] || python3 -m venv "$venv" >&2
        "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$requirements" >&2
        cp "$requirements" "$stamp"
    fi
    PATH=$venv/bin:$PATH
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) || {
        say "$output"
        return 1
    }
}
