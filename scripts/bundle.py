"""Packs caromd, carom and the web viewer with their libraries, so that they run wherever they are put.

Usage: bundle.py wheel|tarball BUILD_FOLDER OUTPUT_FOLDER

It prints the file that it has made. The libraries and their licences come from the installed Debian packages.
"""

import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTHON_CLIENT = ROOT / "clients/python"
# glibc and the C++ runtime, which must be those of the machine that runs the programs.
SYSTEM_LIBRARY = re.compile(r"(libc|libm|libdl|librt|libpthread|libresolv|libstdc\+\+|libgcc_s)\.so\.\d+")
# What is compiled into the programs, and so is not among their libraries. Each header stands for its package.
HEADERS = ["CLI/CLI.hpp", "glm/vec3.hpp", "nlohmann/json.hpp"]
BOOST_LICENCE = "usr/share/doc/libboost1.*-dev/copyright"


def run(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def libraries_of(program: Path) -> dict[str, Path]:
    """By the names under which they are loaded."""
    found = re.findall(r"^\t(\S+) => (.+?)(?: \(0x\w+\))?$", run("ldd", program), re.MULTILINE)
    libraries = {name: Path(path) for name, path in found if not SYSTEM_LIBRARY.fullmatch(name)}
    if tbb := libraries.get("libtbb.so.12"):
        # oneTBB opens its allocator as it starts, if that lies beside it.
        libraries["libtbbmalloc.so.2"] = tbb.with_name("libtbbmalloc.so.2")
    return libraries


def packages_of(files: list[Path]) -> list[str]:
    # dpkg knows some files under /lib and others under /usr/lib, which are one folder.
    patterns = ["*" + str(file.resolve()).removeprefix("/usr") for file in files]
    return sorted({line.split(": ")[0] for line in run("dpkg-query", "--search", *patterns).splitlines()})


def write_licences(packages: list[str], folder: Path) -> None:
    # The packages' own notices refer to these for the full texts.
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
    for name in (package.split(":")[0] for package in packages):
        shutil.copyfile(f"/usr/share/doc/{name}/copyright", folder / f"{name}.txt")
    boost = [*(ROOT / "build-boost").glob(BOOST_LICENCE), *Path("/").glob(BOOST_LICENCE)]
    shutil.copyfile(boost[0], folder / "boost.txt")
    sources = run(
        "dpkg-query", "--show", "-f", "${Package}: ${source:Package}=${source:Version}\n", *packages
    )
    (folder / "README.txt").write_text(
        "The libraries in lib/carom are unchanged copies from Debian's packages, and you may replace them.\n"
        "`apt-get source NAME=VERSION` fetches the source of each. The web viewer's libraries are named in\n"
        f"share/carom/web/licences.txt.\n\n{sources}"
    )


def lay_out(build: Path, top: Path) -> None:
    for component in ("server", "cli"):
        run("cmake", "--install", build, "--component", component, "--strip", "--prefix", top)
    if not (top / "share/carom/web/index.html").exists():
        sys.exit(f"{build} has no web viewer")
    # The unit is for programs in the system's own folders.
    shutil.rmtree(top / "lib/systemd")
    libraries: dict[str, Path] = {}
    for program in (top / "bin").iterdir():
        libraries |= libraries_of(program)
        # Unlike a RUNPATH, an RPATH also serves the libraries' own needs, and wins over LD_LIBRARY_PATH.
        run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib/carom", program)
    (top / "lib/carom").mkdir()
    for name, path in libraries.items():
        shutil.copyfile(path, top / "lib/carom" / name)
    headers = [Path("/usr/include", header) for header in HEADERS]
    write_licences(packages_of([*libraries.values(), *headers]), top / "licences")


def make_tarball(build: Path, work: Path) -> Path:
    version = run(build / "bin/caromd", "--version").split()[-1]
    name = f"carom-{version}-linux-{platform.machine()}"
    lay_out(build, work / name)
    tarball = work / f"{name}.tar.gz"
    run("tar", "-czf", tarball, "--owner=0", "--group=0", "--mode=u+w,go=u-w", "-C", work, name)
    return tarball


def copy_python_source(copy: Path) -> None:
    """Copies what the client's wheel is built from, without what earlier builds have left there."""
    leftovers = shutil.ignore_patterns("*_pb2*", "build", "*.egg-info", "__pycache__")
    for folder in ("proto/carom", "clients/python"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=leftovers)


def make_wheel(build: Path, work: Path) -> Path:
    """Adds the programs to the client's own wheel, which is all that an install from the repository gets."""
    copy_python_source(work / "source")
    offline = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    run(sys.executable, "-m", "pip", "wheel", *offline, "-w", work / "plain", work / "source/clients/python")
    run(sys.executable, "-m", "wheel", "unpack", "-d", work / "open", *(work / "plain").iterdir())
    (top,) = (work / "open").iterdir()
    (info,) = top.glob("*.dist-info")

    lay_out(build, top / "carom_programs")
    shutil.copyfile(PYTHON_CLIENT / "launcher.py", top / "carom_programs/__init__.py")
    commands = "".join(f"{name} = carom_programs:{name}\n" for name in ("carom", "caromd"))
    (info / "entry_points.txt").write_text(f"[console_scripts]\n{commands}")
    (info / "top_level.txt").write_text("carom\ncarom_programs\n")
    # It needs this machine's glibc or a later one, and the C++ runtime that distributions ship with that.
    glibc = platform.libc_ver()[1].replace(".", "_")
    tag = f"py3-none-manylinux_{glibc}_{platform.machine()}"
    (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: carom\nRoot-Is-Purelib: false\nTag: {tag}\n")
    run(sys.executable, "-m", "wheel", "pack", "-d", work, top)
    return next(work.glob("*.whl"))


def main(kind: str, build: Path, output: Path) -> None:
    with tempfile.TemporaryDirectory() as work:
        made = {"wheel": make_wheel, "tarball": make_tarball}[kind](build, Path(work))
        output.mkdir(parents=True, exist_ok=True)
        print(shutil.move(made, output / made.name))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve())
