"""Installing locked packages with uv, under the host's index, proxy and CA settings."""

import configparser
import os
import re
import subprocess
from pathlib import Path

from uv import find_uv_bin

from harness import paths
from harness.errors import CellFailure

# uv reads its own settings and the proxy variables itself, but none of pip's.
_UV_VARIABLES = {
    "index-url": ("UV_DEFAULT_INDEX", " "),
    "extra-index-url": ("UV_INDEX", " "),
    "find-links": ("UV_FIND_LINKS", ","),
    "trusted-host": ("UV_INSECURE_HOST", " "),
    "proxy": ("ALL_PROXY", " "),
    "cert": ("SSL_CERT_FILE", " "),
    "client-cert": ("SSL_CLIENT_CERT", " "),
}


def _pip_settings() -> dict[str, str]:
    user_config = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    files = ["/etc/pip.conf", "~/.pip/pip.conf", f"{user_config}/pip/pip.conf"]
    config = configparser.RawConfigParser()
    # Unlike pathlib's, this expansion does not raise where there is no home folder.
    config.read([*map(os.path.expanduser, files), os.environ.get("PIP_CONFIG_FILE", os.devnull)])
    sections = (config[name] for name in ("global", "install") if name in config)
    given = [pair for section in sections for pair in section.items()]
    given += [(key[4:], value) for key, value in os.environ.items() if key.startswith("PIP_")]
    return {key.lower().replace("_", "-"): value for key, value in given if value}


def run_uv(*arguments: str | Path) -> None:
    pip = _pip_settings()
    inherited = {
        variable: separator.join(pip[key].split())
        for key, (variable, separator) in _UV_VARIABLES.items()
        if key in pip
    }
    if "UV_INDEX_URL" in os.environ:
        inherited.pop("UV_DEFAULT_INDEX", None)
    if paths.user_caches() is None:
        inherited["UV_CACHE_DIR"] = str(paths.cache("uv"))
        inherited["UV_PYTHON_INSTALL_DIR"] = str(paths.cache("pythons"))
    offline = pip.get("no-index", "").lower() in ("1", "true", "yes", "on")
    result = subprocess.run(
        [find_uv_bin(), *arguments, *(["--no-index"] if offline and arguments[0] == "pip" else [])],
        env={"UV_SYSTEM_CERTS": "1", **inherited, **os.environ},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode:
        raise CellFailure(
            f"uv could not set up the packages ({' '.join(result.stderr.split())[-600:]})",
            "Check the requirements, the free disk space, and the index, proxy and CA settings",
        )


def install(lock: Path, *options: str | Path) -> None:
    # The hashes decide what is accepted, so any configured index may supply a file.
    strategy = "--index-strategy=unsafe-first-match"
    run_uv("pip", "install", "--require-hashes", "--no-deps", strategy, "-r", lock, *options)


def pins(lock: Path) -> dict[str, str]:
    """A lock's requirements, each with its hashes, by `name==version`."""
    blocks = re.split(r"\n(?=\w)", "\n" + lock.read_text())[1:]
    return {block.split()[0]: block.rstrip() for block in blocks}
